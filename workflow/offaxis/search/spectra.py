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
from offaxis.stats.spectra.bumps import BIN_WIDTH

ENERGY_RANGE_GEV = (1e-3, 1e5)  # above threshold
BINS = int(np.log(ENERGY_RANGE_GEV[1] / ENERGY_RANGE_GEV[0]) / BIN_WIDTH)


@dataclass(frozen=True)
class Axis:
    """A channel's spectrum. With a tag, its mass is M - m(pair) + the tag state's mass."""

    channel: int
    name: str
    variable: str
    threshold_gev: float
    tag_mass_gev: float

    @classmethod
    def of(cls, channel: int, tags: Mapping[str, Any]) -> "Axis":
        topology, tag = divmod(channel, TAG_CODES)
        name, threshold = channel_name(channel, tags), topo.threshold_gev(topology)
        if not tag:
            return cls(channel, name, "mass", threshold, 0.0)
        _, state_gev, kind = tag_state(tag, tags)
        threshold += state_gev - 2 * topo.KIND_MASSES_GEV[kind]
        return cls(channel, name, "mass_difference", threshold, state_gev)

    @property
    def topology(self) -> int:
        return self.channel // TAG_CODES

    def position(self, mass_gev: Any) -> Any:
        """In bins."""
        energy = np.maximum(mass_gev - self.threshold_gev, 1e-9)
        return np.log(energy / ENERGY_RANGE_GEV[0]) / BIN_WIDTH

    def mass_gev(self, position: Any) -> Any:
        return self.threshold_gev + ENERGY_RANGE_GEV[0] * np.exp(position * BIN_WIDTH)

    def gev_per_bin(self, position: Any) -> Any:
        return (self.mass_gev(position) - self.threshold_gev) * BIN_WIDTH


def entries(events: Described, tags: Mapping[str, Any]) -> Iterator[tuple[Axis, Array, Array]]:
    """Each spectrum, the rows that enter it, and their masses. A tagged event enters two."""
    spectra = [(code * TAG_CODES, rows) for code, rows in groups(events.topology)]
    spectra += [(code, rows) for code, rows in groups(events.channel) if code % TAG_CODES]
    for channel, rows in spectra:
        axis = Axis.of(channel, tags)
        values = events.column(f"{axis.variable}_gev")[rows].astype(np.float64)
        yield axis, rows, values + axis.tag_mass_gev


def fill_spectra(batches: Iterable[Described], tags: Mapping[str, Any]) -> dict[Axis, Array]:
    spectra: dict[Axis, Array] = {}
    for events in batches:
        for axis, _, masses in entries(events, tags):
            # Untouched pages of zeros take no memory, so rare channels cost next to none.
            counts = spectra.setdefault(axis, np.zeros(BINS, np.int32))
            bins = np.floor(axis.position(masses)).astype(np.int64)
            np.add.at(counts, bins[(bins >= 0) & (bins < BINS)], np.int32(1))
    return dict(sorted(spectra.items(), key=lambda item: item[0].channel))
