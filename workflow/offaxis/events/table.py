"""The event table in memory: particles in flat arrays, and columns with one row an event."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from offaxis.arrays import Array

PHOTON = 22
# Reconstructed objects with no particle code take theirs from the PDG's range for private use.
JET = 81
MISSING = 82
NEUTRAL = 83  # a neutral particle with a mass, of no stated kind
KINDS = {
    "photon": PHOTON,
    "electron": 11,
    "muon": 13,
    "tau": 15,
    "pion": 211,
    "kaon": 321,
    "proton": 2212,
    "jet": JET,
    "missing": MISSING,
}
NAMED_WEIGHT_PREFIX = "weight:"


@dataclass(frozen=True)
class Events:
    """A batch of events. Event i owns `counts[i]` consecutive particles.

    `columns` always holds `weight`. It may hold named weights (`weight:NAME`), `true_momenta_gev`
    (px, py, pz of each true photon, before the detector), `label` (a toy's decay), `run`,
    `event` and any further column of the user's file that a cut names.
    """

    counts: Array
    pdg_id: Array
    charge: Array
    momenta_gev: Array  # (particles, 3): px, py, pz
    mass_gev: Array
    columns: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def offsets(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.counts)])

    @cached_property
    def event_index(self) -> Array:
        """The event of each particle."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def four_momenta_gev(self) -> Array:
        """(E, px, py, pz) in double precision. E always follows from momentum and mass."""
        momenta = self.momenta_gev.astype(np.float64)
        squared = np.einsum("ij,ij->i", momenta, momenta) + self.mass_gev.astype(np.float64) ** 2
        return np.column_stack([np.sqrt(squared), momenta])

    def keep_particles(self, keep: Array) -> Events:
        """The same events, with only the particles of a boolean mask."""
        return replace(
            self,
            counts=np.bincount(self.event_index[keep], minlength=len(self)),
            pdg_id=self.pdg_id[keep],
            charge=self.charge[keep],
            momenta_gev=self.momenta_gev.compress(keep, axis=0),
            mass_gev=self.mass_gev[keep],
        )

    def slice(self, start: int, stop: int) -> Events:
        """A range of events, without a copy."""
        first, last = self.offsets[start], self.offsets[stop]
        return Events(
            self.counts[start:stop],
            self.pdg_id[first:last],
            self.charge[first:last],
            self.momenta_gev[first:last],
            self.mass_gev[first:last],
            {name: column[start:stop] for name, column in self.columns.items()},
        )

    def keep_events(self, keep: Array) -> Events:
        """Only the events of a boolean mask."""
        return replace(
            self.keep_particles(np.repeat(keep, self.counts)),
            counts=self.counts[keep],
            columns={name: column[keep] for name, column in self.columns.items()},
        )


def concatenate(batches: Sequence[Events]) -> Events:
    fields = ("counts", "pdg_id", "charge", "momenta_gev", "mass_gev")
    return Events(
        **{name: np.concatenate([getattr(batch, name) for batch in batches]) for name in fields},
        columns={
            name: np.concatenate([batch.columns[name] for batch in batches])
            for name in batches[0].columns
        },
    )
