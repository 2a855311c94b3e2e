"""The steps that turn momenta into the quadratic form of the squared amplitude.

With c_0 = 1 and the coefficients c_k, an amplitude is J = sum_k c_k J_k, so

    |M|^2 = sum_kl c_k c_l Q_kl,   Q_kl = sum_h (1 + P1 h1)(1 + P2 h2) Re(J_k^+ C J_l) / D,

with C the colour matrix and D MadGraph's denominator. J_k is computed directly, as the diagrams
with one vertex replaced by its slope in c_k: a difference of squares would lose seven digits.
Each distinct call is made once for all helicities, coefficients and subprocesses.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from offaxis.arrays import Array
from offaxis.simulate.amplitudes.diagrams import Leg, Parameters, Subprocess, Vertex
from offaxis.simulate.amplitudes.kernel import MOST_INPUTS, STEP, Kernel, Tape

ROUNDING = 1e-13  # relative to the sizes of the diagrams, an amplitude below this is zero


class Step(NamedTuple):
    routine: str
    inputs: tuple[int, ...] = ()
    numbers: tuple[float, ...] = ()


class Recorder:
    """Numbers the distinct steps, each after its inputs."""

    def __init__(self) -> None:
        self._numbers: dict[Step, int] = {}

    def add(self, routine: str, inputs: Sequence[int] = (), numbers: Sequence[float] = ()) -> int:
        step = Step(routine, tuple(inputs), tuple(numbers))
        return self._numbers.setdefault(step, len(self._numbers))

    def tape(self, outputs: Sequence[int], kernel: Kernel) -> Tape:
        """The steps that the outputs need, depth first, in as few memory slots as will do."""
        steps = list(self._numbers)
        order = _depth_first(steps, outputs)
        last_use = {number: user for user in order for number in steps[user].inputs}
        last_use |= dict.fromkeys(outputs, -1)
        routines = {name: index for index, name in enumerate(kernel.routines)}
        slot_of: dict[int, int] = {}
        rows, free, slots = [], list[int](), 0
        for number in order:
            routine, inputs, numbers = steps[number]
            slot_of[number] = free.pop() if free else slots
            slots = max(slots, slot_of[number] + 1)
            sources = [slot_of[x] for x in inputs] + [0] * (MOST_INPUTS - len(inputs))
            rows.append((routines[routine], slot_of[number], sources, (*numbers, 0, 0, 0, 0)[:4]))
            free += [slot_of[x] for x in dict.fromkeys(inputs) if last_use[x] == number]
        return Tape(np.array(rows, STEP), slots, np.array([slot_of[x] for x in outputs], np.int32))


def _depth_first(steps: Sequence[Step], outputs: Sequence[int]) -> list[int]:
    done: dict[int, None] = {}
    waiting = list(outputs)
    while waiting:
        if missing := [number for number in steps[waiting[-1]].inputs if number not in done]:
            waiting += reversed(missing)
        else:
            done[waiting.pop()] = None
    return list(done)


@dataclass(frozen=True)
class Current:
    """A wavefunction or an amplitude: recorded steps with unit couplings, and their factors."""

    sm: tuple[int, complex] | None
    slopes: Sequence[tuple[int, Array]] = ()  # a factor for each coefficient


@dataclass(frozen=True)
class _Expansion:
    """Follows one subprocess's calls, for any helicities."""

    subprocess: Subprocess
    parameters: Parameters
    alpha_s: float
    recorder: Recorder

    def colour_amplitudes(self) -> Iterator[tuple[Sequence[int], list[tuple[Array, Current]]]]:
        """For each helicity, every diagram with its factors in an orthonormal basis of colour."""
        subprocess = self.subprocess
        flows: dict[int, Array] = defaultdict(
            lambda: np.zeros(len(subprocess.colour_flows), complex)
        )
        for index, flow in enumerate(subprocess.colour_flows):
            for diagram, factor, is_imaginary in flow:
                flows[diagram][index] += factor * 1j if is_imaginary else factor
        norms, directions = np.linalg.eigh(subprocess.colour_matrix)
        basis = (directions * np.sqrt(np.abs(norms)))[:, norms > 1e-12 * norms.max()]
        colours = {call: factors @ basis for call, factors in flows.items()}

        known: dict[tuple[int, ...], Current] = {}
        for helicities in subprocess.helicities:
            currents: list[Current] = []
            for index, call in enumerate(subprocess.calls):
                key = (index, *(helicities[leg] for leg in subprocess.legs_of[index]))
                if key not in known and isinstance(call, Leg):
                    known[key] = self._leg(call, helicities[call.leg])
                elif key not in known and isinstance(call, Vertex):
                    known[key] = self._vertex(call, [currents[x] for x in call.inputs])
                currents.append(known[key])
            yield helicities, [(colour, currents[call]) for call, colour in colours.items()]

    def _leg(self, call: Leg, helicity: int) -> Current:
        numbers = (call.leg, self.parameters.gev(call.mass), helicity, call.direction)
        return Current((self.recorder.add(call.routine, (), numbers), 1))

    def _vertex(self, call: Vertex, inputs: Sequence[Current]) -> Current:
        couplings = [self.parameters.coupling(name, self.alpha_s) for name in call.couplings]
        sm_inputs = [current.sm for current in inputs]
        slopes = []
        for place, current in enumerate(inputs):
            for step, factors in current.slopes:
                changed = [*sm_inputs[:place], (step, 1), *sm_inputs[place + 1 :]]
                if found := self._sum(call, [x[0] for x in couplings], changed):
                    slopes.append((found[0], found[1] * factors))
        for structure, coupling in enumerate(couplings):
            alone = [float(index == structure) for index in range(len(couplings))]
            if coupling[1:].any() and (found := self._sum(call, alone, sm_inputs)):
                slopes.append((found[0], found[1] * coupling[1:]))
        return Current(self._sum(call, [x[0] for x in couplings], sm_inputs), slopes)

    def _sum(
        self,
        call: Vertex,
        couplings: Sequence[complex],
        inputs: Sequence[tuple[int, complex] | None],
    ) -> tuple[int, complex] | None:
        """The vertex's Lorentz structures added up, with the first coupling taken out."""
        present = [x for x in inputs if x]
        structures = [(name, x) for name, x in zip(call.routines, couplings, strict=True) if x]
        if not structures or len(present) < len(inputs):
            return None
        steps = [step for step, _ in present]
        propagator = [self.parameters.gev(x) for x in (call.mass, call.width)] if call.mass else []
        (name, first), *others = structures
        total = self.recorder.add(name, steps, propagator)
        for name, coupling in others:
            ratio = complex(coupling / first)
            both = (total, self.recorder.add(name, steps, propagator))
            total = self.recorder.add("mix" if call.mass else "add", both, (ratio.real, ratio.imag))
        return total, first * math.prod(factor for _, factor in present)


def record_form(
    subprocesses: Sequence[tuple[Subprocess, int]],
    parameters: Parameters,
    alpha_s: float,
    polarisations: tuple[float, float],
    operators: int,
    kernel: Kernel,
    probes_gev: Array,
) -> Tape:
    """A tape whose outputs are Q_kl for k <= l, summed over subprocesses with their multiplicities.

    What is zero at each of the momenta `probes_gev` is left out.
    """
    recorder = Recorder()
    rows: list[tuple[float, list[dict[int, complex]]]] = []
    for subprocess, copies in subprocesses:
        expansion = _Expansion(subprocess, parameters, alpha_s, recorder)
        for helicities, diagrams in expansion.colour_amplitudes():
            beams = math.prod(1 + x * h for x, h in zip(polarisations, helicities, strict=False))
            for colour in range(len(diagrams[0][0])):
                weight = copies * beams / subprocess.denominator
                rows.append((weight, _terms(diagrams, colour, operators)))

    needed = sorted({step for _, row in rows for terms in row for step in terms})
    values = dict(zip(needed, kernel.run(recorder.tape(needed, kernel), probes_gev), strict=True))
    pairs = list(combinations_with_replacement(range(operators + 1), 2))
    form = [recorder.add("zero")] * len(pairs)
    for weight, row in rows:
        amplitudes = [_add_up(recorder, terms, values) if weight else None for terms in row]
        for index, (k, m) in enumerate(pairs):
            if (first := amplitudes[k]) and (second := amplitudes[m]):
                form[index] = recorder.add("add_product", (form[index], first, second), [weight])
    return recorder.tape(form, kernel)


def _terms(
    diagrams: Sequence[tuple[Array, Current]], colour: int, operators: int
) -> list[dict[int, complex]]:
    """Each J_k as the factors of recorded steps."""
    terms: list[dict[int, complex]] = [defaultdict(complex) for _ in range(operators + 1)]
    for colours, current in diagrams:
        if current.sm:
            terms[0][current.sm[0]] += colours[colour] * current.sm[1]
        for step, factors in current.slopes:
            for index in np.flatnonzero(factors):
                terms[index + 1][step] += colours[colour] * factors[index]
    return terms


def _add_up(recorder: Recorder, terms: dict[int, complex], values: dict[int, Array]) -> int | None:
    """The step that holds the sum, or None where it vanishes."""
    if not terms:
        return None
    parts = np.array([factor * values[step] for step, factor in terms.items()])
    noise = ROUNDING * np.abs(parts).sum(axis=0)
    if not (np.abs(parts.sum(axis=0)) > noise).any():
        return None
    total = recorder.add("zero")
    for (step, factor), matters in zip(
        terms.items(), (np.abs(parts) > noise / 100).any(axis=1), strict=True
    ):
        if matters:
            total = recorder.add("add", (total, step), (factor.real, factor.imag))
    return total
