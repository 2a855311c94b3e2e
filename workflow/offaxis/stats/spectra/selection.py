"""Which features a spectrum has: add them while they pay, take back those that no longer do."""

from collections.abc import Iterable
from functools import reduce

from offaxis.stats.spectra import merit
from offaxis.stats.spectra.features import Feature
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.growth import Growth, alike
from offaxis.stats.spectra.rearrangements import rearrangements
from offaxis.stats.spectra.rivals import rivals
from offaxis.stats.spectra.solver import Solution

ROUNDS = 3
SETTLED_LEAD = 40.0


def best_fit(fitter: Fitter, starts: Iterable[Solution]) -> Solution:
    fit = reduce(fitter.better, (_grown(fitter, start) for start in starts))
    growth = Growth(fitter)
    settled: list[Feature] = []
    for _ in range(ROUNDS):
        if not fit.features:
            return fit
        pruned = _prune(fitter, fit, settled)
        changed = _rearrange(fitter, pruned)
        has_new_edge = _count_edges(pruned) > _count_edges(fit)
        if _signature(changed) == _signature(pruned) and not has_new_edge:
            return changed
        fit = growth.grow(changed)
    return _prune(fitter, fit, settled)


def _grown(fitter: Fitter, start: Solution) -> Solution:
    fit = Growth(fitter).grow(start)
    has_peaks = any(feature.is_peak for feature in fit.features)
    if has_peaks and _count_edges(fit) > _count_edges(start) and len(fit.features) > 2:
        # An edge that came early may have taken the flank of a peak, and misled all after it.
        peaks_first = Growth(fitter, with_edges=False).grow(start, rounds=3)
        fit = fitter.better(fit, Growth(fitter).grow(peaks_first))
    return fit


def _prune(fitter: Fitter, fit: Solution, settled: list[Feature]) -> Solution:
    """Drop each feature that does not pay, and make an edge of each peak that is better so.

    Those that pay by far join the settled ones, which are not doubted again.
    """
    fit = fitter.regrid(fit)
    for suspect in sorted(fit.features, key=lambda feature: (feature.is_peak, feature.strength)):
        if (index := _index(fit, suspect)) is None or any(alike(suspect, f) for f in settled):
            continue
        rest = merit.least_cost(fit.model.without([index]), fitter.bins)
        found = rivals(fitter, fit, [index], within=merit.cost(fit, fitter.bins) - rest)
        rival = max(filter(None, [found.smooth, found.with_edge]), key=fitter.merit)
        lead = fitter.merit(fit) - fitter.merit(rival)
        if lead < 0:
            fit = rival
        elif lead > SETTLED_LEAD and fit.is_good:
            settled.append(suspect)
    return fit


def _rearrange(fitter: Fitter, fit: Solution) -> Solution:
    for suspect in fit.features:
        if (index := _index(fit, suspect)) is None or fitter.is_exhausted:
            continue
        for changed in rearrangements(fitter, fit, index):
            kept = fitter.better(fit, changed)
            if _signature(kept) != _signature(fit):
                fit = kept
                break
    return fitter.regrid(fit)


def _index(fit: Solution, feature: Feature) -> int | None:
    """Where a feature of an earlier fit is in this one."""
    matches = [index for index, other in enumerate(fit.features) if alike(other, feature)]
    return min(matches, key=lambda i: abs(fit.features[i].size - feature.size), default=None)


def _count_edges(fit: Solution) -> int:
    return sum(not feature.is_peak for feature in fit.features)


def _signature(fit: Solution) -> list[tuple[int, int, int]]:
    return sorted((f.kind.value, len(f.tails), f.family) for f in fit.features)
