"""The uncut spectra of a dataset: the mass in each topology, and the mass difference for each tag.

Both are binned in ln(M - threshold). There a threshold's power law is a straight line, and a
tracker's resolution is about the same everywhere.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.search import topology as topo
from offaxis.search.tracks import TAG_CODES, Described, channel_name, groups, tag_state
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.spectrum import Spectrum


@dataclass(frozen=True)
class Axis:
    """A channel's spectrum. With a tag, its mass is M - m(pair) + the tag state's mass."""

    name: str
    variable: str = "mass"
    topology: int | None = None  # None for a user's histogram, whose tracks are not known
    threshold_gev: float = 0.0
    tag_mass_gev: float = 0.0

    @classmethod
    def of(cls, channel: int, tags: Mapping[str, Any]) -> "Axis":
        topology, tag = divmod(channel, TAG_CODES)
        name, threshold = channel_name(channel, tags), topo.threshold_gev(topology)
        if not tag:
            return cls(name, "mass", topology, threshold)
        _, state_gev, kind = tag_state(tag, tags)
        threshold += state_gev - 2 * topo.KIND_MASSES_GEV[kind]
        return cls(name, "mass_difference", topology, threshold, state_gev)


HISTOGRAM = Axis("histogram")


def entries(events: Described, tags: Mapping[str, Any]) -> Iterator[tuple[Axis, Array, Array]]:
    """Each spectrum, the rows that enter it, and their masses. A tagged event enters two."""
    spectra = [(code * TAG_CODES, rows) for code, rows in groups(events.topology)]
    spectra += [(code, rows) for code, rows in groups(events.channel) if code % TAG_CODES]
    for channel, rows in spectra:
        axis = Axis.of(channel, tags)
        values = events.column(f"{axis.variable}_gev")[rows].astype(np.float64)
        yield axis, rows, values + axis.tag_mass_gev


def fill_spectra(
    batches: Iterable[tuple[Described, Array | None]], tags: Mapping[str, Any]
) -> dict[Axis, Spectrum]:
    """From batches of events and their weights, which may be None for unweighted ones."""
    histograms: dict[Axis, LogHistogram] = {}
    for events, weights in batches:
        for axis, rows, masses in entries(events, tags):
            if axis not in histograms:
                histograms[axis] = LogHistogram(axis.threshold_gev)
            histograms[axis].fill(masses, None if weights is None else weights[rows])
    axes = sorted(histograms, key=lambda axis: (axis.topology, axis.tag_mass_gev, axis.name))
    return {axis: histograms[axis].spectrum() for axis in axes}
