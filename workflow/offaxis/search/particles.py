"""The tracks and photons that are combined, and a short code for a set of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import invariant_mass
from offaxis.events.table import Events
from offaxis.search import topology as topo
from offaxis.search.tracks import groups

MAX_PHOTONS = 4
UNIDENTIFIED = len(topo.KIND_NAMES)
MASSES_GEV = np.array([*topo.KIND_MASSES_GEV, 0.0])
HEAVIEST_UNIDENTIFIED_GEV = 1.0  # a track with no code and a greater mass keeps it
SAME_MASS = 1e-3
# A set of an event's particles is an integer, with so many bits for each: its kind + 1, and a mark.
BITS, IN_TAG = 4, 8
SHIFTS = BITS * np.arange(topo.MAX_TRACKS + MAX_PHOTONS)
LOWEST_BITS = int(np.sum(1 << SHIFTS))
PARTICLES_IN_CACHE = 60_000


@dataclass(frozen=True)
class Members:
    """The particles of entries of one size, as (particles, entries), in the event's order."""

    momenta_gev: Array  # (4, particles, entries)
    kinds: Array
    charges: Array
    is_in_tag: Array

    def mass_gev(self, chosen: Array | bool = True) -> Array:
        return invariant_mass((self.momenta_gev * chosen).sum(axis=1))


@dataclass(frozen=True)
class Particles:
    """Each event's hardest tracks, then its hardest photons."""

    events: Events
    kinds: Array  # of each particle
    tracks: Array  # in each event
    photons: Array
    has_unidentified: Array
    topology: Array  # of all its tracks
    mass_of_tracks_gev: Array  # of crowded events, with pions for unidentified tracks

    @classmethod
    def of(cls, events: Events) -> Self:
        """`events` hold tracks and photons alone."""
        kinds, owner = _kinds(events), events.event_index
        is_photon = kinds == topo.GAMMA

        def total(values: Array) -> Array:
            return np.bincount(owner, values, len(events))

        photons = total(is_photon).astype(np.int64)
        tracks = events.counts - photons
        listed = np.where(kinds == UNIDENTIFIED, topo.OTHER, kinds)
        topology = topo.topologies_of(events, listed, ~is_photon)
        has_unidentified, mass_gev = total(kinds == UNIDENTIFIED) > 0, np.zeros(len(events))
        if tracks.max(initial=0) > topo.MAX_TRACKS:
            assumed = np.where(kinds == UNIDENTIFIED, topo.PION, kinds)
            momenta = _four_momenta_gev(events, np.arange(len(kinds)), assumed)
            mass_gev = invariant_mass(np.array([total(x * ~is_photon) for x in momenta]))
        if photons.any() or mass_gev.any():
            pt = np.hypot(events.momenta_gev[:, 0], events.momenta_gev[:, 1])
            order = np.lexsort((-pt, is_photon, owner))
            place = np.arange(len(order)) - events.offsets[owner]
            room = np.where(is_photon[order], tracks[owner] + MAX_PHOTONS, topo.MAX_TRACKS)
            kept = order[place < room]
            tracks, photons = np.minimum(tracks, topo.MAX_TRACKS), np.minimum(photons, MAX_PHOTONS)
            codes, charges = events.pdg_id[kept], events.charge[kept]
            momenta, masses = events.momenta_gev[kept], events.mass_gev[kept]
            events, kinds = Events(tracks + photons, codes, charges, momenta, masses), kinds[kept]
        return cls(events, kinds, tracks, photons, has_unidentified, topology, mass_gev)

    def alike(self) -> Iterator[tuple[Array, Array]]:
        """The rows of events of one make-up, and the (particles, events) that they hold."""
        marks = 2 * self.has_unidentified + (self.topology == topo.CROWDED)
        make_up = 4 * (self.tracks * (MAX_PHOTONS + 1) + self.photons) + marks
        for _, members in groups(make_up.astype(np.int16)):
            count = int(self.events.counts[members[0]])
            for rows in np.array_split(members, len(members) * count // PARTICLES_IN_CACHE + 1):
                if count > 1:
                    yield rows, self.events.offsets[rows] + np.arange(count)[:, None]

    def four_momenta_gev(self, index: Array, kinds: Array) -> Array:
        return _four_momenta_gev(self.events, index, kinds)

    def of_members(self, rows: Array, members: Array) -> Members:
        fields = (members[:, None] >> SHIFTS) % 2**BITS
        places = np.nonzero(fields)[1].reshape(len(rows), -1).T
        fields, index = fields[np.arange(len(rows)), places], self.events.offsets[rows] + places
        kinds = fields % IN_TAG - 1
        momenta = self.four_momenta_gev(index, kinds)
        return Members(momenta, kinds, self.events.charge[index], fields >= IN_TAG)


def places_of(members: Array) -> Array:
    """The same sets without their kinds: all bits of each particle in them are set."""
    return ((members | members >> 1 | members >> 2) & LOWEST_BITS) * (2**BITS - 1)


def kinds_in(members: Array) -> Array:
    """The same sets without the marks of the tag."""
    return members & ~(IN_TAG * LOWEST_BITS)


def with_masses(momenta_gev: Array, masses_gev: Array | float) -> Array:
    """Four-momenta from (3, ...) momenta."""
    energy = np.sqrt(np.einsum("i...,i...->...", momenta_gev, momenta_gev) + masses_gev**2)
    return np.concatenate([energy[None], momenta_gev])


def _four_momenta_gev(events: Events, index: Array, kinds: Array) -> Array:
    masses_gev = np.where(kinds == topo.OTHER, events.mass_gev[index], MASSES_GEV[kinds])
    return with_masses(events.momenta_gev.T.take(index, axis=1).astype(np.float64), masses_gev)


def _kinds(events: Events) -> Array:
    """A mass identifies a track too, but for the pion's, which files give to any track."""
    kinds = topo.kinds_of(events.pdg_id)
    unnamed = np.flatnonzero((events.pdg_id == 0) & (events.mass_gev < HEAVIEST_UNIDENTIFIED_GEV))
    kinds[unnamed] = UNIDENTIFIED
    for kind in (topo.ELECTRON, topo.MUON, topo.KAON, topo.PROTON):
        kinds[unnamed[np.abs(events.mass_gev[unnamed] / MASSES_GEV[kind] - 1) < SAME_MASS]] = kind
    return kinds
