"""Which features a spectrum has: add them while they pay, take back those that no longer do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from offaxis.stats.spectra import merit
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.continuum import Continuum
from offaxis.stats.spectra.features import Box, Feature
from offaxis.stats.spectra.line_shape import Tail
from offaxis.stats.spectra.model import Grid, Model
from offaxis.stats.spectra.proposals import Proposal, edge_proposals, peak_proposals, tail_proposals
from offaxis.stats.spectra.solver import Solution, reseated, solve

MAX_FEATURES, MAX_TAILS = 40, 4
WORK_LIMIT = 40_000  # evaluations of a feature, after which only the necessary fits are made
STIFFER = np.array([6.0, 6.0, 6.0, 6.0, 6.0])
CLEAR_GAIN = 100.0
WORTH_A_TRY = 0.7  # of a feature's cost: the gain that its proposal must promise


@dataclass(frozen=True)
class Rivals:
    """The best fits without a peak."""

    smooth: Solution
    with_edge: Solution | None  # in the peak's place


class Selection:
    def __init__(self, continuum: Continuum) -> None:
        self.bins, self.continuum = continuum.bins, continuum
        self.work = 0.0

    def solve(self, model: Model, grid: Grid, max_steps: int = 40, smooth: bool = True) -> Solution:
        solution = solve(model, grid, self.continuum, max_steps, smooth)
        self.work += solution.steps * (2 + sum(1 + len(f.tails) / 2 for f in model.features))
        return solution

    def merit(self, solution: Solution) -> float:
        return solution.evidence - merit.cost(solution, self.bins)

    def regrid(self, fit: Solution, others: Iterable[Feature] = ()) -> Solution:
        """The same model, on a grid that suits it and these other features."""
        grid = Grid.around(self.continuum, [*fit.features, *others])
        if np.array_equal(grid.bins.edges_gev, fit.grid.bins.edges_gev):
            return fit
        return self.solve(fit.model, grid)

    def better(self, first: Solution, second: Solution) -> Solution:
        """Of two fits that may be on different grids. The first wins a tie."""
        if first is second:
            return first
        if first.grid is not second.grid:
            first = self.regrid(first, second.features)
            second = self.solve(second.model, first.grid)
        return second if self.merit(second) > self.merit(first) + 0.5 else first

    def run(self) -> Solution:
        fit = self.grow(self.start())
        if rims := self.start_with_rims():
            fit = self.better(fit, self.grow(rims))
        for _ in range(3):
            if not fit.features:
                return fit
            fit = self.prune(fit)
            changed = self.rearrange(fit)
            if _signature(changed) == _signature(fit):
                return changed
            fit = self.grow(changed)
        return self.prune(fit)

    def start(self, edges: Sequence[Feature] = ()) -> Solution:
        grid = Grid.around(self.continuum, edges)
        supple = np.clip(
            [np.log(1e-4), 2, 2, 2, 2], self.continuum.roughest, self.continuum.smoothest
        )
        model = Model(np.zeros(len(self.continuum)), supple, tuple(edges))
        events = (np.maximum(grid.bins.counts - grid.bins.pedestal, 0) + 0.5) / grid.bins.exposure
        return self.solve(reseated(model, events, grid, self.continuum), grid)

    def start_with_rims(self) -> Solution | None:
        """A start with the spectrum's turn-on or end as an edge, which small steps do not find."""
        rims = [rim for direction in (1, -1) if (rim := _rim(self.bins, direction))]
        if not rims:
            return None
        best = plain = self.start()
        for rim in rims:
            trial = self.start([*best.features, rim])
            trial = self.add_tails(trial, len(trial.features) - 1)
            best = self.better(best, trial)
        return best if best.features and best is not plain else None

    def add_tails(self, fit: Solution, index: int) -> Solution:
        while len(fit.features[index].tails) < MAX_TAILS:
            proposals = tail_proposals(fit, index)
            promising = [p for p in proposals[:2] if p.gain > max(2, proposals[0].gain / 2)]
            models = [fit.model.with_tails_of(index, proposal.feature) for proposal in promising]
            trials = [self.solve(model, fit.grid, 25) for model in models]
            best = max([fit, *trials], key=self.merit)
            if best is fit:
                break
            fit = best
        return fit

    def grow(self, fit: Solution, edges: bool = True, rounds: int = 2 * MAX_FEATURES) -> Solution:
        failed: list[Feature] = []
        for _ in range(rounds):
            if len(fit.features) >= MAX_FEATURES or self.work > WORK_LIMIT:
                break
            tried = len(failed)
            grown = self._grow_once(fit, failed, edges)
            if (grown is None and len(failed) == tried) or len(failed) > 8 + 2 * len(fit.features):
                return grown or fit
            fit = grown or fit
        return fit

    def _grow_once(self, fit: Solution, failed: list[Feature], edges: bool) -> Solution | None:
        """The best fit with one more feature or tail, if any is better than this one."""
        proposals = self._proposals(fit, failed, edges)
        fit = self.regrid(fit, (proposal.feature for proposal in proposals))
        trials = [self._attempt(fit.model, p.feature, fit, failed) for p in proposals]
        best = max([fit, *trials], key=self.merit)
        if tail := self._best_tail(fit):
            # A tail goes first, or the flanks of a large peak fill up with small peaks.
            tailed = self.solve(tail, fit.grid, 25)
            if self.merit(tailed) - self.merit(fit) > max(
                0.3 * (self.merit(best) - self.merit(fit)), 0.2
            ):
                return tailed
        if self.merit(best) < self.merit(fit) + CLEAR_GAIN:
            # A supple continuum hides wide features, so a stiffer one is asked too.
            stiffer = np.minimum(fit.model.smoothness + STIFFER, self.continuum.smoothest)
            stiff = self.solve(replace(fit.model, smoothness=stiffer), fit.grid, 6, smooth=False)
            if fit.evidence - stiff.evidence > 6:
                tried = [*failed, *(proposal.feature for proposal in proposals)]
                for proposal in self._proposals(stiff, tried, edges, peaks=1):
                    best = max(
                        best,
                        self._attempt(stiff.model, proposal.feature, fit, failed),
                        key=self.merit,
                    )
        return best if self.merit(best) > self.merit(fit) + 0.2 else None

    def _attempt(
        self, start: Model, added: Feature, fit: Solution, failed: list[Feature]
    ) -> Solution:
        trial = self.solve(start.plus(added), fit.grid, 25)
        if -14 < self.merit(trial) - self.merit(fit) <= 0 and not added.is_peak:
            trial = self.add_tails(trial, len(fit.features))
        if self.merit(trial) <= self.merit(fit):
            failed.append(added)
        return trial

    def _proposals(
        self, fit: Solution, tried: Sequence[Feature], edges: bool, peaks: int = 2
    ) -> list[Proposal]:
        def worthwhile(proposals: Iterable[Proposal], least: float) -> list[Proposal]:
            new = [p for p in proposals if not any(_alike(p.feature, old) for old in tried)]
            return [
                p
                for p in new
                if p.gain > least or p.gain > WORTH_A_TRY * merit.feature_cost(p.feature, self.bins)
            ]

        found = worthwhile(peak_proposals(fit, self.bins), 10)[:peaks]
        if edges:
            found += worthwhile(edge_proposals(fit), 7)[:1]
        best = max((proposal.gain for proposal in found), default=0)
        return [p for p in found if p.gain > best * (0.5 if p.feature.is_peak else 0.2)]

    def _best_tail(self, fit: Solution) -> Model | None:
        best, model = 2.5, None
        for index, feature in enumerate(fit.features):
            if len(feature.tails) < MAX_TAILS and fit.model.relatives(index)[0] == index:
                for proposal in tail_proposals(fit, index)[:1]:
                    if proposal.gain > best:
                        best, model = (
                            proposal.gain,
                            fit.model.with_tails_of(index, proposal.feature),
                        )
        return model

    def rivals(self, fit: Solution, dropped: Sequence[int]) -> Rivals:
        """Fits without these features, of which the first is the main one."""
        main, grid = fit.features[dropped[0]], fit.grid
        rest = fit.model.without(dropped)
        if main.is_peak:  # or a lesser peak would just move into its place
            rest = replace(rest, features=tuple(_held(f, main) for f in rest.features))
        events = fit.prediction.background + sum(
            fit.prediction.shapes[i] for i in dropped if fit.features[i].is_peak
        )
        smooth = self.solve(rest, grid, 12)
        if fit.evidence - smooth.evidence < 5:
            return Rivals(_released(smooth), None)
        # The evidence can have one maximum for a stiff continuum and another for a supple one.
        rest = replace(rest, smoothness=np.maximum(rest.smoothness - 4, self.continuum.roughest))
        supple = self.solve(reseated(rest, events, grid, self.continuum), grid, 30)
        smooth = max(smooth, supple, key=lambda solution: solution.evidence)
        for index, other in enumerate(smooth.features):
            reach_gev = 8 * (other.sigma_gev + main.sigma_gev)
            if not other.box and abs(other.centre_gev - main.centre_gev) < reach_gev:
                smooth = self.add_tails(smooth, index)
        with_edge = None
        if main.is_peak and fit.evidence - smooth.evidence > 12:
            starts = (
                reseated(rest.plus(edge), events, grid, self.continuum)
                for edge in _stand_ins(fit, dropped[0])
            )
            with_edge = max((self.solve(model, grid, 20) for model in starts), key=self.merit)
            if fit.evidence - with_edge.evidence < 0.5 * (fit.evidence - smooth.evidence):
                with_edge = max(with_edge, self.solve(with_edge.model, grid), key=self.merit)
                with_edge = self.add_tails(with_edge, len(rest.features))
            with_edge = (
                None
                if merit.edge_is_a_peak(with_edge, len(rest.features))
                else _released(with_edge)
            )
        return Rivals(_released(smooth), with_edge)

    def prune(self, fit: Solution) -> Solution:
        """Drop each feature that does not pay, and make an edge of each peak that is better so."""
        fit = self.regrid(fit)
        for suspect in sorted(fit.features, key=lambda f: (f.is_peak, _strength(f))):
            matches = [i for i, f in enumerate(fit.features) if _alike(f, suspect)]
            if not matches:
                continue
            rivals = self.rivals(fit, matches[:1])
            fit = max([fit, rivals.smooth, *filter(None, [rivals.with_edge])], key=self.merit)
        return fit

    def rearrange(self, fit: Solution) -> Solution:
        """The moves that adding one feature at a time cannot make."""
        for suspect in fit.features:
            matches = [i for i, f in enumerate(fit.features) if _alike(f, suspect)]
            if not matches or self.work > WORK_LIMIT:
                continue
            for changed in self._rearrangements(fit, matches[0]):
                kept = self.better(fit, changed)
                if _signature(kept) != _signature(fit):
                    fit = kept
                    break
        return self.regrid(fit)

    def _rearrangements(self, fit: Solution, index: int) -> Iterator[Solution]:
        feature, rest = fit.features[index], fit.model.without([index])
        for dropped in range(len(feature.tails)):
            yield self.solve(
                fit.model.with_tails_of(index, feature.without_tail(dropped)), fit.grid, 20
            )
        if not feature.is_peak:  # it may be the flank of a peak
            yield self.grow(self.solve(rest, fit.grid, 15), edges=False, rounds=2)
            return
        counts = np.exp(feature.size) * self.bins.exposure[self.bins.index(feature.centre_gev)]
        halves = [
            Feature.peak(
                np.exp(feature.size) / 2,
                feature.centre_gev + side * 0.8 * feature.sigma_gev,
                feature.sigma_gev / 2,
            )
            for side in (-1, 1)
        ]
        grid = Grid.around(self.continuum, [*fit.features, *halves])
        if (lead := _leader(rest.features, feature)) is not None:
            ratio = feature.sigma_gev / rest.features[lead].sigma_gev
            if 1.5 < ratio < 5:
                split = self.solve(_joined(rest, lead, halves), grid, 25)
                if _resolved(split):
                    yield split
            if 0.5 < ratio < 2 and not feature.family:
                yield self.solve(_joined(rest, lead, [feature]), fit.grid, 25)
        if counts > 30:
            split = self.solve(rest.plus(*halves), grid, 20)
            if _resolved(split):
                yield self.add_tails(
                    self.add_tails(split, len(rest.features)), len(rest.features) + 1
                )
            # The continuum may have taken the tails, which no score test then sees.
            stiffer = np.minimum(fit.model.smoothness + STIFFER, self.continuum.smoothest)
            for tail, weight, scale in ((Tail.LORENTZ, 2.0, 1.2), (Tail.LOW, 0.25, 3.0)):
                if tail not in feature.tails and len(feature.tails) < MAX_TAILS:
                    tailed = fit.model.with_tails_of(index, feature.with_tail(tail, weight, scale))
                    yield self.solve(replace(tailed, smoothness=stiffer), fit.grid, 25)


def _signature(fit: Solution) -> list[tuple[int, int, int]]:
    return sorted((f.kind.value, len(f.tails), f.family) for f in fit.features)


def _resolved(split: Solution) -> bool:
    return not merit.unresolved(*split.features[-2:])


def _strength(feature: Feature) -> float:
    """ln(events / sqrt(width)), which ranks peaks as their significance does."""
    return feature.size - np.log(feature.sigma_gev) / 2


def _alike(first: Feature, second: Feature) -> bool:
    near = abs(first.centre_gev - second.centre_gev) < 1.5 * max(first.sigma_gev, second.sigma_gev)
    return first.kind is second.kind and near and 0.5 < first.sigma_gev / second.sigma_gev < 2


def _held(other: Feature, dropped: Feature) -> Feature:
    if (
        not other.is_peak
        or merit.unresolved(other, dropped)
        or _strength(other) > _strength(dropped)
    ):
        return other
    centre, sigma = other.centre_gev, other.sigma_gev
    return replace(other, box=Box(centre - sigma, centre + sigma, 1.35 * sigma))


def _released(fit: Solution) -> Solution:
    features = tuple(replace(feature, box=None) for feature in fit.features)
    return replace(fit, model=replace(fit.model, features=features))


def _leader(features: Sequence[Feature], peak: Feature) -> int | None:
    """The tallest peak near enough to have the same resolution, if it is clearly taller."""
    near = [
        index
        for index, other in enumerate(features)
        if other.is_peak
        and abs(other.centre_gev - peak.centre_gev)
        < min(0.2 * abs(peak.centre_gev), 25 * other.sigma_gev)
        and other.log_height > peak.log_height + 0.3
    ]
    return max(near, key=lambda index: features[index].log_height, default=None)


def _joined(model: Model, lead: int, peaks: Sequence[Feature]) -> Model:
    """The model with these peaks added to the family of one that it has."""
    features = list(model.features)
    family = features[lead].family or 1 + max(feature.family for feature in features)
    leader = features[lead] = replace(features[lead], family=family)
    for peak in peaks:
        features.append(replace(leader, values=np.append(peak.values[:2], leader.values[2])))
    return replace(model, features=tuple(features))


def _stand_ins(fit: Solution, index: int) -> Iterator[Feature]:
    """A rise for the peak's low flank, and a fall for its high one."""
    peak, bins = fit.features[index], fit.grid.bins
    top, density = bins.index(peak.centre_gev), fit.prediction.background / bins.widths_gev
    height = fit.prediction.shapes[index][top] / bins.widths_gev[top]
    for direction in (1, -1):
        foot = bins.index(peak.centre_gev - direction * 3 * peak.sigma_gev)
        log_step = np.clip(
            np.log((density[top] + height) / (density[foot] + 1e-300)),
            np.log1p(height / (density[top] + height)),
            10,
        )
        edge = Feature.edge(
            direction * max(log_step, 1e-3),
            peak.centre_gev - direction * peak.sigma_gev,
            0.7 * peak.sigma_gev,
            bins,
        )
        # Held on the flank: the far foot of an edge, times a steep slope, is itself a Gaussian.
        flank = sorted(peak.centre_gev - direction * z * peak.sigma_gev for z in (0.3, 5))
        yield replace(edge, box=Box(flank[0], flank[1], peak.sigma_gev))


def _rim(bins: Bins, direction: int) -> Feature | None:
    """A deep edge at one end, if the spectrum starts there from less than a tenth of its height."""
    coarse = bins.merged_by(max(len(bins) // 200, 1))
    counts, masses = coarse.counts[::direction], coarse.centres_gev[::direction]
    density = counts / coarse.widths_gev[::direction] / coarse.exposure[::direction]
    t = np.log(masses - bins.origin_gev)
    top = np.argmax(density * (np.abs(t - t[0]) < 0.4))
    tenth, half = (np.argmax(density > share * density[top]) for share in (0.1, 0.5))
    if tenth == 0 or counts[top] < 8:
        return None
    sigma_gev = max(abs(masses[half] - masses[tenth]) / 1.28, coarse.widths_gev[::direction][half])
    return Feature.edge(12.0 * direction, masses[half], sigma_gev, bins)
