"""The events around each bump, and how much of its excess another bump shares."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.events.table import Events, concatenate
from offaxis.search.axes import Axis
from offaxis.search.combinations import Entries
from offaxis.search.hunt import Bump
from offaxis.search.particles import Members, Particles, kinds_in, places_of
from offaxis.search.spectra import Filler
from offaxis.stats.spectra.measurement import Peak

CORE_WIDTHS = 1.5  # on each side of a peak. Its sidebands reach twice as far
MAX_EVENTS, MAX_PARTICLES_IN_ALL = 20_000, 10_000_000  # kept of each bump, and of all
LEAST_EXCESS_SIGMA = 3


class Relation(Enum):
    """What the particles of another entry of the same event are to those of a bump's."""

    PARENT = "all of them, and more"
    PART = "some of them"
    OVERLAPPING = "some of them, and others"
    OTHER_KINDS = "some or all of them, under other mass hypotheses"


def sideband_weights(masses_gev: Array, mass_gev: float, width_gev: float) -> Array:
    """1 in the core and -1 in the sidebands, so that a smooth background sums to nothing."""
    distance = np.abs(masses_gev - mass_gev) / (CORE_WIDTHS * width_gev)
    return np.select([distance < 1, distance < 2], [1.0, -1.0])


def gather(bumps: Sequence[Bump], batches: Iterable[Events], entries_of: Filler) -> list[Events]:
    """For each bump, the first events that have an entry in its core or sidebands."""
    kept: list[list[Events]] = [[] for _ in bumps]
    particles_each = MAX_PARTICLES_IN_ALL // max(len(bumps), 1)
    room = [[MAX_EVENTS, particles_each] for _ in bumps]
    for events in batches if bumps else ():
        events = replace(events, columns={name: events.columns[name] for name in ("weight", "row")})
        is_near = np.zeros((len(bumps), len(events)), bool)
        indices = defaultdict(list)
        for index, bump in enumerate(bumps):
            indices[bump.axis].append(index)
        for axis, rows, masses_gev, _ in entries_of(events):
            for index in indices.get(axis, ()):
                peak = bumps[index].peak
                is_near[index, rows[_weights(masses_gev, peak) != 0]] = True
        for near, parts, left in zip(is_near, kept, room, strict=True):
            near &= (np.cumsum(near) <= left[0]) & (np.cumsum(near * events.counts) <= left[1])
            if near.any() or not parts:
                parts.append(events.keep_events(near))
                left[:] = left[0] - len(parts[-1]), left[1] - len(parts[-1].pdg_id)
        if max(min(left) for left in room) <= 0:
            break
    return [concatenate(parts) for parts in kept]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A bump's entries, and all else that their events hold."""

    bump: Bump
    events: Events
    entries: dict[Axis, Entries]
    is_whole_spectrum: bool = False

    @classmethod
    def of(
        cls, bump: Bump, events: Events, entries_of: Filler, axes: Collection[Axis]
    ) -> Neighbourhood:
        parts = defaultdict(list)
        for axis, *values in entries_of(events):
            if axis in axes or axis.plain == bump.axis.plain:
                parts[axis].append(values)
        entries = {
            axis: Entries(axis, *map(np.concatenate, zip(*values, strict=True)))
            for axis, values in parts.items()
        }
        return cls(bump, events, entries)

    @cached_property
    def own(self) -> Entries:
        """Those in the core and the sidebands."""
        none = Entries(self.bump.axis, *np.zeros((3, 0), np.int64))
        axis, rows, masses_gev, members = self.entries.get(self.bump.axis, none)
        near = (_weights(masses_gev, self.bump.peak) != 0) | self.is_whole_spectrum
        return Entries(axis, rows[near], masses_gev[near], members[near])

    @cached_property
    def weights(self) -> Array:
        return _weights(self.own.masses_gev, self.bump.peak)

    @cached_property
    def particles(self) -> Particles:
        return Particles.of(self.events)

    @cached_property
    def members(self) -> Members:
        return self.particles.of_members(self.own.rows, self.own.members)

    @cached_property
    def entries_per_event(self) -> float:
        """Sum n^2 / sum n, over events with n entries under the peak: 1 if none has two."""
        peak = self.bump.peak
        under = np.abs(self.own.masses_gev - peak.mass_gev) < 1.5 * peak.sigma_gev
        counts = np.bincount(self.own.rows[under])
        return float(counts @ counts / counts.sum()) if counts.any() else 1.0

    @cached_property
    def threshold_gev(self) -> float:
        """The least mass of the system: that with a tag, where most of its events have one."""
        own = self.bump.axis
        tagged = [
            axis.threshold_gev
            for axis, entries in self.entries.items()
            if axis.plain == own.plain and np.isin(self.own.rows, entries.rows).mean() > 0.5
        ]
        return max([own.threshold_gev, *tagged])

    def share(self, other_weights: Array) -> float:
        """The share of the excess that is also in the excess that these sideband weights measure.

        Where the sidebands are too crude to show the excess, it is the share of the core.
        """
        event_weights = self.events.columns["weight"][self.own.rows].astype(np.float64)
        weights = event_weights * self.weights
        if weights.sum() < LEAST_EXCESS_SIGMA * np.linalg.norm(weights):
            weights = event_weights * (self.weights > 0)
        joint = weights * other_weights
        if joint.sum() <= 2 * np.linalg.norm(joint) or weights.sum() <= 0:
            return 0.0
        return float(joint.sum() / weights.sum())

    def pairs(self, other: Bump, relation: Relation) -> pd.DataFrame:
        """Each own `entry` with each entry so related that is near the other bump.

        `weight` is the other's sideband weight, and `rest` what only the larger of the two holds.
        """
        none = Entries(other.axis, *np.zeros((3, 0), np.int64))
        _, rows, masses_gev, members = self.entries.get(other.axis, none)
        weights = _weights(masses_gev, other.peak)
        theirs = pd.DataFrame({"row": rows, "members": members, "weight": weights})[weights != 0]
        ours = pd.DataFrame({"row": self.own.rows, "entry": np.arange(len(self.own.rows))})
        pairs = ours.merge(theirs, on="row")
        own_members, members = self.own.members[pairs["entry"]], pairs["members"].to_numpy()
        own, others = places_of(own_members), places_of(members)
        common = own & others
        agree = kinds_in(own_members & common) == kinds_in(members & common)
        is_related = {
            Relation.PARENT: agree & (common == own) & (common != others),
            Relation.PART: agree & (common == others) & (common != own),
            Relation.OVERLAPPING: agree & (common != 0) & (common != own) & (common != others),
            Relation.OTHER_KINDS: ~agree,
        }
        rest = (members & ~own) | (own_members & ~others)
        return pairs.assign(rest=rest)[is_related[relation]]

    def share_of(self, pairs: pd.DataFrame) -> float:
        return self.share(self.weights_from(pairs))

    def weights_from(self, pairs: pd.DataFrame) -> Array:
        """For each own entry: 1 if a partner is in a core, or else -1 if one is in a sideband."""
        weights = np.zeros(len(self.own.rows))
        for value in (-1, 1):
            weights[pairs["entry"][pairs["weight"] == value]] = value
        return weights


def _weights(masses_gev: Array, peak: Peak) -> Array:
    return sideband_weights(masses_gev, peak.mass_gev, peak.width_gev)
