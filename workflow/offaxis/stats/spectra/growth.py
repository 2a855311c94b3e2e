"""Add peaks, edges and tails to a fit, one at a time, for as long as they pay."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from offaxis.stats.spectra import merit
from offaxis.stats.spectra.features import Feature
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.model import Model
from offaxis.stats.spectra.proposals import Proposal, edge_proposals, peak_proposals, tail_proposals
from offaxis.stats.spectra.solver import Solution

MAX_FEATURES = 40
CLEAR_GAIN = 100.0
WORTH_A_TRY = 0.7  # of a peak's cost: the gain that its proposal must promise
LEAST_WIDE_GAIN = 10.0  # of an edge or a hump, whose score tests promise too little
LEAST_TAIL_GAIN = 2.5
TAIL_SLACK = 8.0  # the merit that an edge may still gain by its tails


@dataclass
class Growth:
    fitter: Fitter
    with_edges: bool = True
    failed: list[Proposal] = field(default_factory=list)

    def grow(self, fit: Solution, rounds: int = 2 * MAX_FEATURES) -> Solution:
        idle_rounds = 0
        for _ in range(rounds):
            if len(fit.features) >= MAX_FEATURES or self.fitter.is_exhausted:
                break
            failures = len(self.failed)
            if grown := self._grow_once(fit):
                fit, idle_rounds = grown, 0
                continue
            # The best proposals may have hidden a real one.
            idle_rounds += 1
            if len(self.failed) == failures or idle_rounds > 1 + len(fit.features) // 3:
                break
        return fit

    def _grow_once(self, fit: Solution) -> Solution | None:
        """The best fit with one more feature or tail, if any is better than this one."""
        fitter = self.fitter
        proposals = self._proposals(fit, self.failed, peaks=2)
        fit = best = fitter.regrid(fit, (proposal.feature for proposal in proposals))
        present = fitter.merit(fit)
        for proposal in proposals:
            best = max(best, self._attempt(fit.model, proposal, fit), key=fitter.merit)
        if (index := _most_in_need_of_a_tail(fit)) is not None:
            feature = tail_proposals(fit, index)[0].feature
            tailed = fitter.challenge(fit, fit.model.with_tails_of(index, feature))
            # A peak's tail goes first, or its flanks fill up with small peaks.
            share = 0.3 if feature.is_peak else 1.0
            if fitter.merit(tailed) - present > max(share * (fitter.merit(best) - present), 0.2):
                return tailed
        if fitter.merit(best) < present + (CLEAR_GAIN if len(fit.features) < 2 else 0.2):
            # A supple continuum hides wide features, so a stiffer one is asked too.
            stiff = fitter.solve(fitter.stiffened(fit.model), fit.grid, 3, smooth=False)
            if fit.evidence - stiff.evidence > 6:
                for proposal in self._proposals(stiff, [*self.failed, *proposals], peaks=1):
                    best = max(best, self._attempt(stiff.model, proposal, fit), key=fitter.merit)
        return best if fitter.merit(best) > present + 0.2 else None

    def _attempt(self, start: Model, proposal: Proposal, fit: Solution) -> Solution:
        fitter, slack = self.fitter, 0 if proposal.feature.is_peak else TAIL_SLACK
        trial = fitter.challenge(fit, start.plus(proposal.feature), slack)
        if -slack < fitter.merit(trial) - fitter.merit(fit) <= 0:
            trial = fitter.add_tails(trial, len(fit.features))
        if fitter.merit(trial) <= fitter.merit(fit):
            self.failed.append(proposal)
        return trial

    def _proposals(self, fit: Solution, tried: Sequence[Proposal], peaks: int) -> list[Proposal]:
        bins = self.fitter.bins

        def worthwhile(proposals: Iterable[Proposal]) -> list[Proposal]:
            kept = []
            for proposal in proposals:
                feature = proposal.feature
                is_wide = not feature.is_peak or merit.is_hump(feature, bins)
                least = (
                    LEAST_WIDE_GAIN if is_wide else WORTH_A_TRY * merit.feature_cost(feature, bins)
                )
                if proposal.gain > least and not any(alike(feature, t.feature) for t in tried):
                    kept.append(proposal)
            return kept

        found = worthwhile(peak_proposals(fit, bins))[:peaks]
        if self.with_edges:
            found += worthwhile(edge_proposals(fit))[:1]
        best = max((proposal.gain for proposal in found), default=0)
        return [p for p in found if p.gain > best * (0.5 if p.feature.is_peak else 0.2)]


def _most_in_need_of_a_tail(fit: Solution) -> int | None:
    best_gain, best_index = LEAST_TAIL_GAIN, None
    for index in range(len(fit.features)):
        if fit.model.relatives(index)[0] == index:
            for proposal in tail_proposals(fit, index)[:1]:
                if proposal.gain > best_gain:
                    best_gain, best_index = proposal.gain, index
    return best_index


def alike(first: Feature, second: Feature) -> bool:
    near = abs(first.centre_gev - second.centre_gev) < 1.5 * max(first.sigma_gev, second.sigma_gev)
    return first.kind is second.kind and near and 0.5 < first.sigma_gev / second.sigma_gev < 2
