"""The systems of particles in each event, and their masses.

An event's *objects* are its tracks and photons, and its tag. Its systems are all its tracks, those
with one, two or all of its photons, and every set of objects up to a size that falls as the objects
grow in number. A track with no identity enters under each usual mass hypothesis.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from math import comb
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.config.search import Tags
from offaxis.events.kinematics import invariant_mass
from offaxis.events.table import Events
from offaxis.search import topology as topo
from offaxis.search.axes import OTHER_EVENTS, Axis, Tag
from offaxis.search.particles import BITS, IN_TAG, UNIDENTIFIED, Particles
from offaxis.search.topology import ELECTRON, KAON, MUON, PION, PROTON
from offaxis.search.tracks import TAG_CODES, groups, nearest_tag, tag_state

MAX_OWN_SCOPES, LEAST_IN_OWN_SCOPE = 8, 200  # topologies with sub-systems of their own; events
MAX_SUB_SYSTEMS = 120  # of an event, unless its pairs alone are more
GREATEST_CHARGE = 2  # of a sub-system
ENTRIES_IN_CACHE = 100_000
HYPOTHESES = (PION, KAON, PROTON, MUON, ELECTRON)
# By the number of tracks, with a tag as one: what one or two may be, if the others are pions.
USUAL = {
    2: [(KAON,), (PROTON,), (KAON, KAON), (KAON, PROTON), (PROTON, PROTON)],
    3: [(KAON,), (PROTON,), (KAON, KAON), (KAON, PROTON)],
    4: [(KAON,), (KAON, KAON)],
}
LEPTON_PAIRS = [(MUON, MUON), (ELECTRON, ELECTRON)]  # tried where there is no other track
SYSTEM_CODES = 10**9


class Entries(NamedTuple):
    axis: Axis
    rows: Array  # the event of each
    masses_gev: Array
    members: Array  # which particles, and as what: see Particles.of_members


@dataclass(frozen=True)
class Objects:
    """Of events alike in their numbers of tracks and photons. The last index is the event.

    A track has a row for each hypothesis, in steps of the number of particles. The tag is last.
    """

    momenta_gev: Array  # (4, objects, events)
    digits: Array  # what each adds to a topology
    members: Array
    numbers: Array  # (6, objects, events): charge, electron and muon number, and three marks
    mass_shift_gev: Array  # from the tag's pair to its state


@dataclass(frozen=True)
class Combiner:
    tags: Tags
    own_scopes: tuple[int, ...] = ()
    events: int = 0

    @classmethod
    def for_events(cls, batches: Iterable[Events], tags: Tags) -> Self:
        """The commonest topologies get spectra of their own for their sub-systems."""
        census: Counter[int] = Counter()
        events = 0
        for particles in map(Particles.of, batches):
            events += len(particles.events)
            has_parts = (particles.tracks > 2) | (particles.photons > 0)
            codes, counts = np.unique(particles.topology[has_parts], return_counts=True)
            census.update(dict(zip(codes.tolist(), counts.tolist(), strict=True)))
        common = census.most_common(MAX_OWN_SCOPES)
        return cls(tags, tuple(x for x, count in common if count >= LEAST_IN_OWN_SCOPE), events)

    def entries(self, events: Events, whole_only: bool = False) -> Iterator[Entries]:
        """An axis may come several times."""
        particles = Particles.of(events)
        if len(crowded := np.flatnonzero(particles.topology == topo.CROWDED)):
            masses_gev = particles.mass_of_tracks_gev[crowded]
            yield Entries(Axis(topo.CROWDED, topo.CROWDED), crowded, masses_gev, 0 * crowded)
        for rows, index in particles.alike():
            tag, pair = self._find_tags(particles, index, particles.tracks[rows[0]])
            for is_tagged, chosen in groups(tag > 0):
                order = _pair_first(pair[:, chosen], len(index)) if is_tagged else None
                yield from self._entries_alike(
                    particles, rows[chosen], tag[chosen], order, whole_only
                )

    def _find_tags(self, particles: Particles, index: Array, tracks: int) -> tuple[Array, Array]:
        """Each event's tag, and the places of its two leptons. Unidentified ones count as muons."""
        kinds = particles.kinds[index[:tracks]]
        kinds = np.where(kinds == UNIDENTIFIED, MUON, kinds)
        if tracks < 2 or len(index) < 3 or not (kinds < topo.LEPTON_KINDS).any():
            return np.zeros(index.shape[1], np.int64), index[:2]
        first, second = np.triu_indices(tracks, 1)
        charges = particles.events.charge[index]
        are_leptons = (kinds[first] == kinds[second]) & (kinds[first] < topo.LEPTON_KINDS)
        are_leptons &= charges[first] * charges[second] <= 0
        momenta = particles.four_momenta_gev(index[:tracks], kinds)
        masses = invariant_mass(momenta[:, first] + momenta[:, second])
        tag, pair = nearest_tag(np.where(are_leptons, masses, np.nan), kinds[first], self.tags)
        return tag, np.array([first[pair], second[pair]])

    def _entries_alike(
        self, particles: Particles, rows: Array, tag: Array, order: Array | None, whole_only: bool
    ) -> Iterator[Entries]:
        tracks, photons = int(particles.tracks[rows[0]]), int(particles.photons[rows[0]])
        places = np.arange(tracks + photons)[:, None] + 0 * rows if order is None else order
        is_crowded = bool(particles.topology[rows[0]] == topo.CROWDED)
        has_unidentified = bool(particles.has_unidentified[rows[0]])
        objects = self._objects(particles, rows, places, tag, has_unidentified)
        own_scope = particles.topology[rows]
        shared_scope = np.where(np.isin(own_scope, self.own_scopes), own_scope, OTHER_EVENTS)
        shape = tracks, photons, order is not None, is_crowded, has_unidentified
        for is_whole, has_tag, choices in _systems(*shape):
            if is_whole or not whole_only:
                scope = own_scope if is_whole else shared_scope
                context = 2 * (scope * TAG_CODES + tag * has_tag)
                step = max(ENTRIES_IN_CACHE // len(choices), 1)
                for part in (slice(i, i + step) for i in range(0, len(rows), step)):
                    codes, masses, members = _sum(objects, choices, part, context, is_whole)
                    masses += objects.mass_shift_gev[part] * has_tag
                    yield from self._by_axis(codes, rows[part], masses, members)

    def _objects(
        self, particles: Particles, rows: Array, places: Array, tag: Array, has_unidentified: bool
    ) -> Objects:
        index = particles.events.offsets[rows] + places
        stated = particles.kinds[index]
        is_open = stated == UNIDENTIFIED
        tried = HYPOTHESES if has_unidentified else HYPOTHESES[:1]
        # The last two rows are the tag's leptons, which are then summed.
        leptons = np.where(is_open[:2], MUON, stated[:2])
        kinds = np.vstack([*(np.where(is_open, kind, stated) for kind in tried), leptons])
        is_void = np.vstack([*(~is_open & (kind != PION) for kind in tried), leptons < 0])
        source = np.append(np.tile(np.arange(len(index)), len(tried)), [0, 1])
        charge = particles.events.charge[index][source].clip(-3, 3)
        lacks_charge = (charge == 0) & (kinds != topo.GAMMA)
        lepton_numbers = [charge * (kinds == kind) for kind in (ELECTRON, MUON)]
        numbers = np.array([charge, *lepton_numbers, lacks_charge, is_open[source], is_void], "i1")
        momenta = particles.four_momenta_gev(index[source], kinds)
        digits, members = topo.DIGITS[kinds], (kinds + 1) << (BITS * places[source])
        members[-2:] += IN_TAG << (BITS * places[:2])
        for values in (momenta, digits, members, numbers):
            values[..., -2, :] += values[..., -1, :]
        state_gev = np.append(0, np.repeat([m for _, m in sorted(self.tags.states.items())], 2))
        shift_gev = state_gev[tag] - invariant_mass(momenta[:, -2])
        return Objects(momenta[:, :-1], digits[:-1], members[:-1], numbers[:, :-1], shift_gev)

    def _by_axis(
        self, codes: Array, rows: Array, masses_gev: Array, members: Array
    ) -> Iterator[Entries]:
        labels, distinct = pd.factorize(codes.ravel())
        for label, chosen in groups(labels.astype(np.min_scalar_type(len(distinct)))):
            context, system = divmod(int(distinct[label]), SYSTEM_CODES)
            if system:
                scope, tag = divmod(context // 2, TAG_CODES)
                named = Tag(*tag_state(tag, self.tags)) if tag else None
                axis = Axis(system, scope, named, is_assumed=bool(context % 2))
                values = masses_gev.ravel()[chosen], members.ravel()[chosen]
                yield Entries(axis, rows[chosen % len(rows)], *values)


def _pair_first(pair: Array, count: int) -> Array:
    """(particles, events): the places of an event's particles, with those of the pair first."""
    places = np.arange(count)[:, None]
    return np.argsort((places != pair[0]) & (places != pair[1]), axis=0, kind="stable")


def _sum(
    objects: Objects, choices: Array, part: slice, context: Array, is_whole: bool
) -> tuple[Array, Array, Array]:
    """The code, mass and members of (choices, events). The code is 0 for what is no system."""

    def total(values: Array) -> Array:
        summed = values[..., choices[:, 0], part]
        for column in choices.T[1:]:
            summed += values[..., column, part]
        return summed

    charge, electrons, muons, lacks_charge, assumed, void = total(objects.numbers)
    charge = np.minimum(np.abs(charge), topo.UNKNOWN_CHARGE - 1)
    has_lepton_number = (electrons != 0) | (muons != 0)
    if is_whole:
        is_system = (void == 0) & ~(has_lepton_number & (assumed > 1))
    else:
        is_system = (void == 0) & ~has_lepton_number & (charge <= GREATEST_CHARGE)
    system = total(objects.digits) + np.where(lacks_charge > 0, topo.UNKNOWN_CHARGE, charge)
    codes = ((context[part] + (assumed > 0)) * SYSTEM_CODES + system) * is_system
    return codes, invariant_mass(total(objects.momenta_gev)), total(objects.members)


@cache
def _systems(
    tracks: int, photons: int, is_tagged: bool, is_crowded: bool, has_unidentified: bool
) -> list[tuple[bool, bool, Array]]:
    """In groups: whether of all the tracks, whether with the tag, (systems, rows of Objects)."""
    count, all_tracks = tracks + photons, tuple(range(tracks))
    tag_row = count * (len(HYPOTHESES) if has_unidentified else 1)
    largest, systems = 2, comb(count, 2)
    while largest < count and systems + comb(count, largest + 1) <= MAX_SUB_SYSTEMS:
        largest += 1
        systems += comb(count, largest)
    largest = min(largest, max(USUAL) if count <= 6 else 3)
    complete = {
        (*all_tracks, *extra)
        for size in ({0, 1, 2, photons} if not is_crowded else ())
        for extra in combinations(range(tracks, count), size)
    }
    found: dict[tuple[bool, bool, int], list[tuple[int, ...]]] = {}
    for has_tag in {False, is_tagged}:
        sizes = range(2, largest + 1 + has_tag)
        for places in sorted(complete.union(*(combinations(range(count), n) for n in sizes))):
            is_whole = places == all_tracks and not is_crowded
            if has_tag and not (places[:2] == (0, 1) and places[2:]):
                continue
            free = places[2:] if has_tag else places
            is_tried = has_unidentified and (is_whole or len(free) <= 2)  # or else all are pions
            for rows in _hypotheses(free, tracks, count, has_tag) if is_tried else [free]:
                rows = (tag_row, *rows) if has_tag else rows
                if len(rows) > 1:
                    found.setdefault((is_whole, has_tag, len(rows)), []).append(rows)
    return [(is_whole, has_tag, np.array(rows)) for (is_whole, has_tag, _), rows in found.items()]


def _hypotheses(
    places: tuple[int, ...], tracks: int, count: int, has_tag: bool
) -> list[tuple[int, ...]]:
    """The rows of Objects, for each way to give the usual kinds to the tracks."""
    found = {places}
    own_tracks = [place for place in places if place < tracks]
    usual = USUAL.get(len(own_tracks) + has_tag, [])
    for kinds in [*usual, *LEPTON_PAIRS] if len(own_tracks) == 2 else usual:
        for chosen in permutations(own_tracks, len(kinds)):
            kind_at = dict(zip(chosen, kinds, strict=True))
            found.add(tuple(x + count * HYPOTHESES.index(kind_at.get(x, PION)) for x in places))
    return sorted(found)
