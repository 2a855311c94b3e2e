"""What a study's channels ask of a generator: the cuts that it may apply, and where to aim."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.config.study import GeneratorCuts as TrainingCuts
from offaxis.config.study import Selection
from offaxis.events.cuts import object_names, parse
from offaxis.events.table import Events
from offaxis.limits.selection import Selector
from offaxis.simulate.detector import Detector
from offaxis.simulate.generator_cuts import CODES, Need, Region

SCALES = (0.97, 0.99, 1, 1.01, 1.03)  # of all momenta; systematics.energy_scale is at most 3%
HADRONIC_SHARE = 0.5  # of the pT cut, down to which jets and taus are generated
HADRONIC_ETA_MARGIN = 0.2


@dataclass(frozen=True)
class Acceptance:
    """Tells a generator which of its events some channel takes."""

    channels: Sequence[Selector]
    detector: Detector | None  # None leaves the true momenta, for Delphes
    keeps_truth: bool  # of three photons

    def __call__(self, events: Events, rng: np.random.Generator) -> tuple[Events, Array]:
        if self.keeps_truth:
            events = replace(
                events, columns={"true_momenta_gev": events.momenta_gev.reshape(-1, 9)}
            )
        if self.detector:
            events = self.detector.reconstruct(events, rng)
        is_wanted = np.zeros(len(events), bool)
        for channel in self.channels:
            found = channel.candidates(events, in_region=True)
            for scale in SCALES:
                is_wanted[found.rows] |= channel.passes(found, True, scale)[-1]
        return events, is_wanted


@dataclass(frozen=True)
class Bound:
    min_pt_gev: float = 0.0
    max_abs_eta: float = math.inf

    def __and__(self, other: Bound) -> Bound:
        return Bound(
            max(self.min_pt_gev, other.min_pt_gev), min(self.max_abs_eta, other.max_abs_eta)
        )


@dataclass(frozen=True)
class Margins:
    """From bounds on measured momenta to bounds on true ones that lose no event."""

    detector: Detector
    is_builtin: bool  # a Delphes card may see further forward than the built-in detector

    def true(self, kind: str, measured: Bound) -> Bound:
        if kind in ("jet", "tau"):
            abs_eta = measured.max_abs_eta + HADRONIC_ETA_MARGIN
            return Bound(HADRONIC_SHARE * measured.min_pt_gev, abs_eta)
        each = [
            self.detector.true_bounds(code, measured.min_pt_gev, measured.max_abs_eta)
            for code in CODES[kind]
        ]
        abs_eta = max(abs_eta for _, abs_eta in each)
        if not self.is_builtin:
            abs_eta = round(measured.max_abs_eta + self.detector.tower_size, 3)
        return Bound(min(pt_gev for pt_gev, _ in each), abs_eta)


def generator_region(
    selection: Selection, sqrt_s_tev: float, margins: Margins, training: TrainingCuts | None = None
) -> Region:
    """For the scan or, given its cuts, for a training sample, which holds the scan's region too."""
    kinds = [kind.rstrip("+-") for kind in selection.objects]
    region_pt_gev = selection.region_min_pt_gev(sqrt_s_tev)
    by_kind: dict[str, list[Bound]] = {}
    for kind, name in zip(kinds, object_names(selection.objects), strict=True):
        if kind == "missing":
            continue
        always = Bound(selection.min_pt_gev, selection.max_abs_eta)
        for text in selection.cuts:
            for bound in _bounds_on(name, parse(text).tree):
                always &= bound
        true = margins.true(kind, always & Bound(region_pt_gev))
        if training:
            softest_gev = min(training.min_pt_gev, true.min_pt_gev)
            widest = max(training.max_abs_eta, selection.max_abs_eta)
            true = margins.true(kind, always) & Bound(softest_gev, widest)
        by_kind.setdefault(kind, []).append(true)

    jets = [bound.min_pt_gev for bound in by_kind.pop("jet", [])]
    needs = []
    for kind, bounds in by_kind.items():
        # The n objects with the hardest cuts all pass the loosest of those n cuts.
        bounds.sort(key=lambda bound: -bound.min_pt_gev)
        for count, bound in enumerate(bounds, start=1):
            abs_eta = max(harder.max_abs_eta for harder in bounds[:count])
            needs.append(Need(kind, count, bound.min_pt_gev, abs_eta))
    delta_r = margins.detector.true_delta_r(selection.min_delta_r)
    if training:
        delta_r = min(training.min_delta_r, selection.min_delta_r)
    return Region(needs, delta_r, min(jets, default=math.inf))


def _bounds_on(name: str, cut: ast.expr) -> Iterator[Bound]:
    """What a cut plainly says of one object, as `muon1.pt > 20` and `abs(muon1.eta) < 2` do."""
    if isinstance(cut, ast.BoolOp) and isinstance(cut.op, ast.And):
        for part in cut.values:
            yield from _bounds_on(name, part)
    if not isinstance(cut, ast.Compare):
        return
    sides = [cut.left, *cut.comparators]
    for smaller, comparison, larger in zip(sides, cut.ops, sides[1:], strict=False):
        if isinstance(comparison, ast.Gt | ast.GtE):
            smaller, larger = larger, smaller
        elif not isinstance(comparison, ast.Lt | ast.LtE):
            continue
        match smaller, larger:
            case ast.Constant(value=int(number) | float(number)), _:
                if ast.unparse(larger) in (f"{name}.pt", f"pt({name})"):
                    yield Bound(min_pt_gev=number)
            case _, ast.Constant(value=int(number) | float(number)):
                if ast.unparse(smaller) == f"abs({name}.eta)":
                    yield Bound(max_abs_eta=number)
