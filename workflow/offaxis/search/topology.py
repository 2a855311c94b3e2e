"""The tracks of an event, and its topology: how many there are of each kind, and their charge.

A topology is one integer, whose digits are the counts of each kind and the size of the net charge.
"""

import numpy as np

from offaxis.arrays import Array
from offaxis.events.species import is_short_lived
from offaxis.events.table import JET, MISSING, Events
from offaxis.events.track_species import SPECIES

KIND_NAMES = (*SPECIES, "trk")  # the last is a track of any other or of no known kind
KIND_MASSES_GEV = (*(species.mass_gev for species in SPECIES.values()), 0.0)
LEPTON_KINDS = 2
MAX_TRACKS = 8  # busier events share one topology
UNKNOWN_CHARGE = 9
_TRACK_CODES = [0, *(abs(species.positive_pdg_id) for species in SPECIES.values())]
_IS_TRACK = np.isin(np.arange(max(_TRACK_CODES) + 2), _TRACK_CODES)
CROWDED = 10 ** (len(KIND_NAMES) + 1)


def track_kinds(pdg_id: Array) -> Array:
    """Indices into KIND_NAMES."""
    kinds, magnitude = np.full(len(pdg_id), len(SPECIES)), np.abs(pdg_id)
    for kind, species in enumerate(SPECIES.values()):
        kinds[magnitude == abs(species.positive_pdg_id)] = kind
    return kinds


def charged_tracks(events: Events) -> Events:
    """The same events with their tracks alone. A track's charge is 0 where the file gives none."""
    keep = _IS_TRACK.take(np.abs(events.pdg_id), mode="clip")
    others = np.flatnonzero(~keep & (events.charge != 0))
    codes = np.abs(events.pdg_id[others])
    keep[others] = ~np.isin(codes, (JET, MISSING)) & ~is_short_lived(codes)
    keep &= np.einsum("ij,ij->i", events.momenta_gev, events.momenta_gev) > 0
    return events if keep.all() else events.keep_particles(keep)


def topologies(tracks: Events) -> Array:
    def total(values: Array) -> Array:
        return np.bincount(tracks.event_index, values, len(tracks)).astype(np.int64)

    charge = np.minimum(np.abs(total(tracks.charge)), UNKNOWN_CHARGE - 1)
    charge[total(tracks.charge == 0) > 0] = UNKNOWN_CHARGE
    digits = total((10 ** np.arange(1, len(KIND_NAMES) + 1))[track_kinds(tracks.pdg_id)])
    return np.where(tracks.counts > MAX_TRACKS, CROWDED, digits + charge)


def content(topology: int) -> str:
    """The kinds of tracks, such as `2mu 2pi`."""
    if topology == CROWDED:
        return f"over {MAX_TRACKS} tracks"
    counts = zip(_counts(topology), KIND_NAMES, strict=True)
    return " ".join(f"{count}{name}" for count, name in counts if count)


def net_charge(topology: int) -> int | None:
    return None if topology == CROWDED or topology % 10 == UNKNOWN_CHARGE else topology % 10


def topology_name(topology: int) -> str:
    """Such as `2mu 2pi Q=0`. Opposite net charges are one topology."""
    charge = net_charge(topology)
    return content(topology) + ("" if charge is None else f" Q={charge}")


def threshold_gev(topology: int) -> float:
    """The least mass that the tracks can have together."""
    return float(np.dot(_counts(topology), KIND_MASSES_GEV))


def _counts(topology: int) -> list[int]:
    return [topology // 10 ** (kind + 1) % 10 for kind in range(len(KIND_NAMES))]
