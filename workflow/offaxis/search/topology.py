"""The tracks of an event, and its topology: how many there are of each kind, and their charge.

A topology is one integer, whose digits are the counts of each kind and the size of the net charge.
That of an event counts its tracks alone. That of a system of particles counts photons too.
"""

import re
from collections.abc import Sequence

import numpy as np

from offaxis.arrays import Array
from offaxis.events.species import is_short_lived
from offaxis.events.table import JET, MISSING, PHOTON, Events
from offaxis.events.track_species import SPECIES

KIND_NAMES = (*SPECIES, "trk", "gamma")  # trk is a track of any other or of no known kind
KIND_MASSES_GEV = (*(species.mass_gev for species in SPECIES.values()), 0.0, 0.0)
ELECTRON, MUON, PION, KAON, PROTON, OTHER, GAMMA = range(len(KIND_NAMES))
DIGITS = 10 ** np.array([1, 2, 3, 4, 5, 6, 8])  # what one particle of each kind adds
LEPTON_KINDS = 2
MAX_TRACKS = 8  # busier events share one topology
UNKNOWN_CHARGE = 9
_TRACK_CODES = [0, *(abs(species.positive_pdg_id) for species in SPECIES.values())]
_IS_TRACK = np.isin(np.arange(max(_TRACK_CODES) + 2), _TRACK_CODES)
CROWDED = 10**7


def kinds_of(pdg_id: Array) -> Array:
    """Indices into KIND_NAMES."""
    kinds, magnitude = np.full(len(pdg_id), OTHER), np.abs(pdg_id)
    for kind, species in enumerate(SPECIES.values()):
        kinds[magnitude == abs(species.positive_pdg_id)] = kind
    kinds[magnitude == PHOTON] = GAMMA
    return kinds


def charged_tracks(events: Events) -> Events:
    """The same events with their tracks alone. A track's charge is 0 where the file gives none."""
    return _with_tracks(events, _IS_TRACK.take(np.abs(events.pdg_id), mode="clip"))


def tracks_and_photons(events: Events) -> Events:
    is_track = _IS_TRACK.take(np.abs(events.pdg_id), mode="clip")
    return _with_tracks(events, is_track | (events.pdg_id == PHOTON))


def _with_tracks(events: Events, keep: Array) -> Events:
    others = np.flatnonzero(~keep & (events.charge != 0))
    codes = np.abs(events.pdg_id[others])
    keep[others] = ~np.isin(codes, (JET, MISSING)) & ~is_short_lived(codes)
    keep &= np.einsum("ij,ij->i", events.momenta_gev, events.momenta_gev) > 0
    return events if keep.all() else events.keep_particles(keep)


def topologies(tracks: Events) -> Array:
    return topologies_of(tracks, kinds_of(tracks.pdg_id), np.ones(len(tracks.pdg_id), bool))


def topologies_of(events: Events, kinds: Array, is_track: Array) -> Array:
    def total(values: Array | int) -> Array:
        return np.bincount(events.event_index, values * is_track, len(events)).astype(np.int64)

    charge = np.minimum(np.abs(total(events.charge)), UNKNOWN_CHARGE - 1)
    charge[total(events.charge == 0) > 0] = UNKNOWN_CHARGE
    return np.where(total(1) > MAX_TRACKS, CROWDED, total(DIGITS[kinds]) + charge)


def content(topology: int) -> str:
    """The kinds of tracks, such as `2mu 2pi`."""
    if topology == CROWDED:
        return f"over {MAX_TRACKS} tracks"
    named = zip(counts(topology), KIND_NAMES, strict=True)
    return " ".join(f"{count}{name}" for count, name in named if count)


def net_charge(topology: int) -> int | None:
    return None if topology == CROWDED or topology % 10 == UNKNOWN_CHARGE else topology % 10


def topology_name(topology: int) -> str:
    """Such as `2mu 2pi Q=0`. Opposite net charges are one topology."""
    charge = net_charge(topology)
    if charge is None or not sum(counts(topology)[:GAMMA]):
        return content(topology)
    return f"{content(topology)} Q={charge}"


def threshold_gev(topology: int) -> float:
    """The least mass that the tracks can have together."""
    return float(np.dot(counts(topology), KIND_MASSES_GEV))


def counts(topology: int) -> tuple[int, ...]:
    """Of each of KIND_NAMES."""
    return tuple(topology // digit % 10 for digit in DIGITS.tolist())


def of_counts(kind_counts: Sequence[int], charge: int | None) -> int:
    return int(np.dot(kind_counts, DIGITS)) + (UNKNOWN_CHARGE if charge is None else abs(charge))


def of_name(name: str) -> int:
    """The inverse of `topology_name`.

    >>> topology_name(of_name("2mu 1p Q=1"))
    '2mu 1p Q=1'
    """
    found = {kind: int(count) for count, kind in re.findall(r"(\d)([A-Za-z]+)", name)}
    charge = re.search(r"Q=(\d)", name)
    return of_counts([found.get(kind, 0) for kind in KIND_NAMES], charge and int(charge[1]))
