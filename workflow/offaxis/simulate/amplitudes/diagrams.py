"""A process as MadGraph writes it: calls of helicity routines, and the couplings that they take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from offaxis.arrays import Array


@dataclass(frozen=True)
class Leg:
    """The wavefunction of an external particle. Legs 0 and 1 are the beams."""

    routine: str
    leg: int
    mass: str
    direction: int


@dataclass(frozen=True)
class Vertex:
    """Joins earlier calls into a propagating wavefunction or, with no `mass`, into an amplitude."""

    routines: Sequence[str]  # one for each Lorentz structure
    couplings: Sequence[str]
    inputs: Sequence[int]
    mass: str | None = None
    width: str = "ZERO"  # zero in the t channel, as in MadEvent
    is_decay: bool = False  # the parent in a decay chain


@dataclass(frozen=True)
class Subprocess:
    """One matrix element, which may serve several lists of PDG codes."""

    flavours: Sequence[Sequence[int]]
    charges: Sequence[Sequence[float]]
    helicities: Sequence[Sequence[int]]
    calls: Sequence[Leg | Vertex]
    colour_flows: Sequence[Sequence[tuple[int, float, bool]]]  # call, factor, whether times i
    colour_matrix: Sequence[Sequence[float]]
    denominator: int  # the beams' spin states, and permutations of identical particles

    @classmethod
    def from_export(cls, fields: Mapping[str, Any]) -> Self:
        calls = [Leg(**call) if "leg" in call else Vertex(**call) for call in fields["calls"]]
        return cls(**{**fields, "calls": calls})

    @cached_property
    def legs_of(self) -> list[frozenset[int]]:
        """The external legs that have gone into each call."""
        legs: list[frozenset[int]] = []
        for call in self.calls:
            if isinstance(call, Leg):
                legs.append(frozenset([call.leg]))
            else:
                legs.append(frozenset().union(*(legs[index] for index in call.inputs)))
        return legs

    @property
    def mass_names(self) -> list[str]:
        masses = {call.leg: call.mass for call in self.calls if isinstance(call, Leg)}
        return [masses[leg] for leg in sorted(masses)]


@dataclass(frozen=True)
class Parameters:
    """Couplings, masses and widths by name: the SM value, then a slope for each coefficient."""

    values: Mapping[str, Array]
    strong_powers: Mapping[str, float]  # of alpha_s
    alpha_s: float  # at the Z mass

    def coupling(self, name: str, alpha_s: float) -> Array:
        plain = name.lstrip("-")
        sign = -1 if name.startswith("-") else 1
        return sign * self.values[plain] * (alpha_s / self.alpha_s) ** self.strong_powers[plain]

    def gev(self, name: str) -> float:
        return float(self.values[name][0].real)

    def varies(self, name: str) -> bool:
        return bool(np.any(self.values[name.lstrip("-")][1:]))


@dataclass(frozen=True)
class Process:
    lines: Sequence[str]
    operators: Sequence[str]
    subprocesses: Sequence[Subprocess]
    parameters: Parameters

    @property
    def has_operators(self) -> bool:
        return any(map(self.parameters.varies, self.parameters.values))
