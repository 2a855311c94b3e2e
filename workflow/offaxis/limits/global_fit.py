"""Several coefficients at once: profiled limits, measured directions, and contours."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from contourpy import LineType, contour_generator

from offaxis.limits.energy import Energy
from offaxis.limits.methods.interface import MethodInfo
from offaxis.limits.rows import SYSTEMATICS, UNBOUNDED, Interval
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.intervals import Range, split_ranges
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.pairs import significance_map
from offaxis.stats.eft.profiling import Region
from offaxis.stats.eft.yields import Yields

LEVEL = 2
CONTOUR_METHODS = 2  # the tightest ones, beside the baseline


@dataclass(frozen=True)
class GlobalLimit:
    sqrt_s_tev: float  # NaN for all energies together
    method: str
    operator: str
    others: str
    order: str
    systematics: str
    interval: Interval
    further_ranges: list[Range]


@dataclass(frozen=True)
class Direction:
    """One operator's part in a unit vector of coefficients, and the limits along that vector."""

    sqrt_s_tev: float
    method: str
    rank: int  # 1 is the best measured
    operator: str
    component: float
    interval: Interval


@dataclass(frozen=True)
class ContourPoint:
    sqrt_s_tev: float
    luminosity_per_ab: float
    first_operator: str
    second_operator: str
    method: str
    piece: int
    first_coefficient: float
    second_coefficient: float


@dataclass(frozen=True)
class Combination:
    """One energy or several, each with all its channels at its conservative luminosity."""

    energies: Sequence[Energy]
    is_all: bool = False

    @property
    def sqrt_s_tev(self) -> float:
        return np.nan if self.is_all else self.energies[0].sqrt_s_tev

    @property
    def operators(self) -> list[str]:
        return list(dict.fromkeys(name for energy in self.energies for name in energy.operators))

    @property
    def methods(self) -> list[MethodInfo]:
        shared = [x for x in self.energies[0].methods if all(x in e.methods for e in self.energies)]
        return [method for method in shared if not method.is_bound]

    def likelihood(self, method: str, operators: Sequence[str], systematics: bool) -> Likelihood:
        """Of the energies that have all of these operators."""
        usable = [energy for energy in self.energies if set(operators) <= set(energy.operators)]
        each = [energy.likelihood(method, operators, systematics) for energy in usable]
        return Likelihood([channel for likelihood in each for channel in likelihood.channels])

    def joint(self, method: str, systematics: bool) -> Likelihood | None:
        """In all operators, if the samples give their cross terms."""
        likelihood = self.likelihood(method, self.operators, systematics)
        return likelihood if likelihood.channels and likelihood.has_cross_terms else None

    def limits(self) -> Iterator[GlobalLimit]:
        for method, (name, systematics) in product(self.methods, SYSTEMATICS.items()):
            logging.getLogger("offaxis").info("%s, systematics %s", method.name, name)
            joint = self.joint(method.name, systematics)
            for order in ("quadratic", "linear"):
                region = Region(_at_order(joint, order), LEVEL) if joint else None
                for operator in self.operators:
                    alone = _at_order(self.likelihood(method.name, [operator], systematics), order)
                    intervals = {"fixed": _one_at_a_time(alone)}
                    if len(self.operators) == 1:
                        intervals["profiled"] = intervals["fixed"]
                    elif region:
                        intervals["profiled"] = _split(*region.ranges(operator))
                    for others, interval in intervals.items():
                        key = method.name, operator, others, order, name
                        yield GlobalLimit(self.sqrt_s_tev, *key, *interval)

    def directions(self) -> Iterator[Direction]:
        """The principal axes of the allowed region, without systematics, tightest first."""
        for method in self.methods:
            if len(self.operators) < 2 or not (joint := self.joint(method.name, False)):
                continue
            found = []
            for axis, is_blind in Region(joint, LEVEL).principal_axes():
                along = joint.with_yields(lambda yields: yields.along(axis))  # noqa: B023
                found.append((axis, UNBOUNDED if is_blind else _one_at_a_time(along)[0]))
            found.sort(key=lambda pair: pair[1].upper - pair[1].lower)
            for rank, (axis, interval) in enumerate(found, 1):
                for operator, component in zip(self.operators, axis, strict=True):
                    yield Direction(
                        self.sqrt_s_tev, method.name, rank, operator, component, interval
                    )


def _at_order(likelihood: Likelihood, order: str) -> Likelihood:
    return likelihood.with_yields(Yields.linear) if order == "linear" else likelihood


def _one_at_a_time(likelihood: Likelihood) -> tuple[Interval, list[Range]]:
    if not likelihood.has_signal:
        return UNBOUNDED, []
    curve = Curve(likelihood, LEVEL)
    return _split(curve.ranges(LEVEL), curve.errors(LEVEL))


def _split(ranges: list[Range], errors: Iterable[float]) -> tuple[Interval, list[Range]]:
    ends, others = split_ranges(ranges)
    return Interval.of(ends, errors), others


def contours(energy: Energy, pairs: Sequence[Sequence[str]]) -> Iterator[ContourPoint]:
    """S = 2 without systematics and with the other coefficients at zero."""

    def width(method: MethodInfo) -> float:
        each = [
            _one_at_a_time(energy.likelihood(method.name, [x], False)) for x in energy.operators
        ]
        return float(np.log([min(x.upper - x.lower, 1e30) for x, _ in each]).sum())

    fits = sorted((x for x in energy.methods if not x.is_bound and x != energy.baseline), key=width)
    shown = [x for x in energy.methods if x == energy.baseline] + fits[:CONTOUR_METHODS]
    for pair, method in product(pairs, shown):
        if not set(pair) <= set(energy.operators):
            continue
        likelihood = energy.likelihood(method.name, pair, systematics=False)
        are_seen = (energy.likelihood(method.name, [name], False).has_signal for name in pair)
        if not (likelihood.has_cross_terms and all(are_seen)):
            continue
        mesh = significance_map(likelihood, LEVEL)
        key = energy.sqrt_s_tev, energy.luminosities_per_ab[0], pair[0], pair[1], method.name
        lines = contour_generator(*mesh, line_type=LineType.Separate).lines(LEVEL)
        for piece, line in enumerate(lines):
            for x, y in np.asarray(line):
                yield ContourPoint(*key, piece, x, y)
