"""Peaks that a state makes when a track is taken for another kind, or a particle is lost."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import invariant_mass
from offaxis.search import topology as topo
from offaxis.search.naming import SHARP_STATE_GEV, Catalogue
from offaxis.search.neighbourhood import Neighbourhood, sideband_weights
from offaxis.search.particles import MASSES_GEV, Members, with_masses

TAKEN_FOR = "taken for"
KINDS_OF_TRACKS = range(topo.OTHER)
LEAST_SHARE, LARGEST_MISS = 0.5, 0.5
MOST_ENTRIES = 3000  # enough to see where a peak moves to
TYPICAL_RESOLUTION = 0.03  # FWHM over the energy above threshold
# A lost particle smears a peak. These are least widths, as shares of the range that the rest can
# have: by the number lost from a state that the data shows, and for a state that it does not.
NARROWEST_REMNANT, NARROWEST_UNSEEN_REMNANT = {1: 0.05, 2: 0.12}, 0.12
MOST_REMNANTS = 20  # for each event of the state that is whole
LOST = {"pion": (topo.PION, 1), "kaon": (topo.KAON, 1), "photon": (topo.GAMMA, 1)}
LOST["pi0"] = (topo.GAMMA, 2)


class Source(NamedTuple):
    """A peak of the data."""

    near: Neighbourhood
    is_plainer: bool  # than the one to be explained


class Target(NamedTuple):
    label: str
    mass_gev: float
    width_gev: float


def wrong_identities(
    near: Neighbourhood, sources: Sequence[Source], catalogue: Catalogue | None
) -> Iterator[str]:
    """Give one or two tracks other masses, and see whether the excess becomes a state's peak.

    With a catalogue, that may be a common state which the data does not show.
    """
    axis, found = near.bump.axis, []
    if axis.is_assumed or axis.system is None or axis.counts[topo.OTHER]:
        return
    for before, after in _swaps(axis.counts):
        system = axis.system + int(topo.DIGITS[list(after)].sum() - topo.DIGITS[list(before)].sum())
        counts = topo.counts(system)
        if counts[topo.ELECTRON] % 2 or counts[topo.MUON] % 2:
            continue
        mistakes = " and ".join(
            f"{topo.KIND_NAMES[true]} {TAKEN_FOR} {topo.KIND_NAMES[seen]}"
            for seen, true in dict.fromkeys(zip(before, after, strict=True))
        )
        masses_gev = near.own.masses_gev + _shifts_gev(near.members, before, after)
        for target in _targets(near, system, masses_gev, sources, catalogue):
            if (miss := _miss(near, masses_gev, target)) < LARGEST_MISS:
                text = f"{target.label} -> {topo.content(system)}, with {mistakes}"
                found.append((len(before), miss, text))
    yield from (text for _, _, text in sorted(found))


def _miss(near: Neighbourhood, masses_gev: Array, target: Target) -> float:
    """In the target's widths, how far off the peak lands. Infinite if too little of it does."""
    nearest = np.abs(masses_gev - target.mass_gev).argmin(axis=0)
    moved_gev = masses_gev[nearest, np.arange(len(nearest))]
    weights = sideband_weights(moved_gev, target.mass_gev, target.width_gev)
    peak = near.bump.peak
    in_both = (weights > 0) & (np.abs(near.own.masses_gev - peak.mass_gev) < 2 * peak.sigma_gev)
    if not in_both.any() or near.share(weights) < LEAST_SHARE:
        return np.inf
    return float(abs(np.median(moved_gev[in_both]) - target.mass_gev) / target.width_gev)


def _swaps(counts: Sequence[int]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """The kinds of one or two of the tracks, and what they may really be."""
    present = [kind for kind in KINDS_OF_TRACKS for _ in range(counts[kind])]
    for before in sorted({x for size in (1, 2) for x in combinations(present, size)}):
        for after in product(KINDS_OF_TRACKS, repeat=len(before)):
            is_alike = len(set(before)) == len(set(after)) == 1
            are_leptons = max(*before, *after) < topo.LEPTON_KINDS  # a state decays to both
            if (
                all(map(int.__ne__, before, after, strict=True))
                and not are_leptons
                and (is_alike or after == before[::-1])
            ):
                yield before, after


def _shifts_gev(members: Members, before: Sequence[int], after: Sequence[int]) -> Array:
    """(choices of the tracks, entries): how far the mass moves."""
    total, entries = members.momenta_gev.sum(axis=1), np.arange(members.kinds.shape[1])
    gains = []
    for seen, true in zip(before, after, strict=True):
        places = np.equal(members.kinds.T, seen).nonzero()[1].reshape(len(entries), -1).T
        momenta = members.momenta_gev[:, places, entries]
        gains.append(with_masses(momenta[1:], MASSES_GEV[true])[0] - momenta[0])
    chosen = combinations(gains[0], 2) if before[1:] == before[:1] else product(*gains)
    energies = total[0] + np.array([sum(gain) for gain in chosen])
    squares = energies**2 - np.einsum("ij,ij->j", total[1:], total[1:])
    return np.sqrt(np.maximum(squares, 0)) - invariant_mass(total)


def _targets(
    near: Neighbourhood,
    system: int,
    masses_gev: Array,
    sources: Sequence[Source],
    catalogue: Catalogue | None,
) -> Iterator[Target]:
    """The data's peaks in that final state, and the known states that it would be common for."""
    peak = near.bump.peak

    def could_be(target: Target, least_width_gev: float) -> bool:
        """A wrong mass hardly narrows a peak."""
        return peak.width_gev > least_width_gev / 2 * min(1, target.mass_gev / peak.mass_gev)

    for source, is_plainer in sources:
        bump = source.bump
        target = Target(bump.label, bump.peak.mass_gev, bump.peak.width_gev)
        is_state = is_plainer or bool(bump.states)
        if near.bump.states:  # a name gives way only to a much larger peak of another state
            is_state = bump.peak.events > 2 * peak.events and bump.states != near.bump.states
        if is_state and bump.axis.system == system and could_be(target, target.width_gev):
            yield target
    if catalogue is None:
        return
    low_gev, high_gev = np.quantile(masses_gev, [0.02, 0.98])
    for state in catalogue.common(system, low_gev, high_gev):
        resolution_gev = TYPICAL_RESOLUTION * (state.mass_gev - topo.threshold_gev(system))
        width_gev = state.greatest_width_gev + min(peak.width_gev, resolution_gev)
        target = Target(state.name, state.mass_gev, width_gev)
        if could_be(target, state.least_width_gev):
            yield target


def lost_particles(
    near: Neighbourhood, sources: Sequence[Source], catalogue: Catalogue
) -> Iterator[str]:
    """What is left of a state is smeared over much of the range that the decay allows."""
    axis, peak = near.bump.axis, near.bump.peak
    if axis.system is None:
        return
    for source, _ in sources:
        bump = source.bump
        lost = np.subtract(bump.axis.counts, axis.counts)
        is_parent = lost.min() >= 0 and lost.sum() in NARROWEST_REMNANT and bump.peak.kind == "peak"
        if not is_parent or peak.events > MOST_REMNANTS * bump.peak.events:
            continue
        masses_gev = _remnants_gev(source, axis.counts, topo.net_charge(axis.system))
        nearby = np.abs(masses_gev - peak.mass_gev) < 1.5 * peak.width_gev
        if nearby.sum() > 0.02 * len(masses_gev):
            range_gev = np.quantile(masses_gev, 0.98) - near.threshold_gev
            if peak.width_gev > NARROWEST_REMNANT[lost.sum()] * range_gev:
                missing = topo.content(topo.of_counts(lost.tolist(), None))
                yield f"{bump.label} -> {bump.axis.decay}, with {missing} lost"
    for name, (kind, count) in LOST.items():
        least_gev = MASSES_GEV[topo.PION if name == "pi0" else kind]
        heaviest_gev = near.threshold_gev + least_gev + peak.width_gev / NARROWEST_UNSEEN_REMNANT
        for system in _with_one_more(axis.system, kind, count):
            for state in catalogue.common(system, peak.mass_gev + least_gev, heaviest_gev):
                if state.greatest_width_gev < SHARP_STATE_GEV:
                    yield f"{state.name} -> {topo.content(system)}, with a {name} lost"


def _remnants_gev(source: Neighbourhood, counts: Sequence[int], charge: int | None) -> Array:
    """The masses of all sets of so many of each kind, among the particles of a peak's events."""
    core = np.flatnonzero(source.weights > 0)[:MOST_ENTRIES]
    if not len(core):
        return np.zeros(0)
    members = source.particles.of_members(source.own.rows[core], source.own.members[core])
    masses_gev = []
    for places in map(list, combinations(range(len(members.kinds)), sum(counts))):
        fits = topo.DIGITS[members.kinds[places]].sum(axis=0) == np.dot(counts, topo.DIGITS)
        if charge is not None:
            fits &= np.abs(members.charges[places].sum(axis=0)) == charge
        masses_gev.append(invariant_mass(members.momenta_gev[:, places].sum(axis=1))[fits])
    return np.concatenate(masses_gev)


def _with_one_more(system: int, kind: int, count: int) -> set[int]:
    counts, charge = list(topo.counts(system)), topo.net_charge(system)
    counts[kind] += count
    if charge is None or kind == topo.GAMMA:
        return {topo.of_counts(counts, charge)}
    return {topo.of_counts(counts, charge + step) for step in (-1, 1)}
