"""A last test of a peak that lies on the image of a state: is it still there without that state?

An image has edges and horns, on which a fit may put a small peak. The state is taken out by
dropping the events in its core and counting those in its sidebands twice.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from offaxis.search.hunt import Bump, are_at_one_mass
from offaxis.search.neighbourhood import Neighbourhood, Relation
from offaxis.search.reflections import can_cast
from offaxis.search.samples import Reader
from offaxis.search.spectra import Filler
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.fit import fit_spectrum

LEAST_IMAGE = 0.25  # under the peak, over its yield: a fainter one cannot have made it
LEAST_LEFT = 0.5  # of its yield
MAX_TESTS = 12


def without_edges_of_images(
    neighbourhoods: Sequence[Neighbourhood], read: Reader, entries_of: Filler
) -> list[Bump]:
    """`neighbourhoods` hold the interpreted bumps, the plainest first."""
    bumps = [near.bump for near in neighbourhoods]
    sources = {i: _sources(near, bumps[:i]) for i, near in enumerate(neighbourhoods)}
    tested = [index for index in sources if sources[index]][:MAX_TESTS]
    histograms = {index: LogHistogram(bumps[index].axis.threshold_gev) for index in tested}
    axes = {x.axis for index in tested for x in (bumps[index], *sources[index])}
    for events in read() if tested else ():
        whole = Neighbourhood.of(bumps[tested[0]], events, entries_of, axes)
        for index, histogram in histograms.items():
            near = replace(whole, bump=bumps[index], is_whole_spectrum=True)
            pairs = pd.concat([near.pairs(x, Relation.OVERLAPPING) for x in sources[index]])
            weights = events.columns["weight"][near.own.rows] * (1 - near.weights_from(pairs))
            histogram.fill(near.own.masses_gev, weights)
    for index, histogram in histograms.items():
        fit, peak = fit_spectrum(histogram.spectrum()), bumps[index].peak
        left = [x.events for x in fit.peaks if are_at_one_mass(x, peak)] if fit else []
        if sum(left) < LEAST_LEFT * peak.events:
            names = " and ".join(dict.fromkeys(source.label for source in sources[index]))
            bumps[index] = bumps[index].explained(f"a part of the image of {names}")
    return bumps


def _sources(near: Neighbourhood, plainer: Sequence[Bump]) -> list[Bump]:
    """The states whose images lie under the bump, unless it is beyond doubt."""
    bump = near.bump
    if bump.kind != "peak" or bump.has_convincing_name or not len(near.own.rows):
        return []
    in_core, found = near.weights > 0, []
    own_share = max(near.weights.sum(), 0) / max(int(in_core.sum()), 1)
    for state in plainer:
        if state.kind != "reflection" and (state.states or state.kind == "peak"):
            weights = near.weights_from(near.pairs(state, Relation.OVERLAPPING))[in_core]
            stands_out = weights.sum() > 3 * (weights @ weights) ** 0.5
            if can_cast(state, bump) and stands_out and weights.mean() > LEAST_IMAGE * own_share:
                found.append(state)
    return found
