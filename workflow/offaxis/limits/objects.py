"""The selection on reconstructed objects, and the features: (E, px, py, pz) of each object."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import NEUTRINOS, delta_r_squared, to_collider
from offaxis.events.table import JET, KINDS, MISSING, Events

CODES = {
    **{kind: (code,) for kind, code in KINDS.items()},
    "lepton": (KINDS["electron"], KINDS["muon"]),
    "jet": (JET, 1, 2, 3, 4, 5, 21),  # a parton stands for its jet
}
# Events this far below the pT cut are kept, because a shift of the energy scale may let them in.
LOWEST_MARGIN = 0.97


@dataclass(frozen=True)
class Selection:
    """Every sample needs the `objects`. Those that are counted must also lie in the fit region."""

    objects: Sequence[str]
    min_pt_gev: float
    max_abs_eta: float
    region_min_pt_gev: float
    region_min_delta_r: float

    def apply(self, events: Events, in_region: bool) -> tuple[Array, Array, Array]:
        """The indices, features and margins of the selected events.

        The margin is the lowest pT over the region's cut, or 0 if two objects are too close. So
        an event lies in the region if its margin, times any change of energy scale, exceeds 1.
        """
        min_pt_gev = LOWEST_MARGIN * self.region_min_pt_gev if in_region else self.min_pt_gev
        rows, momenta = self._hardest_objects(events, min_pt_gev)
        visible = [slot for slot, kind in enumerate(self.objects) if kind != "missing"]
        pt, eta, phi = to_collider(momenta[visible, :, 1:])
        margin = pt.min(axis=0) / max(self.region_min_pt_gev, 1e-6)
        for i, j in combinations(range(len(visible)), 2):
            margin *= (
                delta_r_squared(eta[i] - eta[j], phi[i] - phi[j]) >= self.region_min_delta_r**2
            )
        features = momenta.transpose(1, 0, 2).reshape(len(rows), 4 * len(self.objects))
        return rows, features, margin

    def _hardest_objects(self, events: Events, min_pt_gev: float) -> tuple[Array, Array]:
        """The events that have all objects, and their (objects, events, 4) momenta."""
        momenta = events.momenta_gev.astype(np.float32, copy=False)
        pt, eta, _ = to_collider(momenta)
        energy = np.sqrt(pt**2 + momenta[:, 2] ** 2 + events.mass_gev**2).astype(np.float32)
        accepted = (pt > min_pt_gev) & (np.abs(eta) <= self.max_abs_eta)
        complete = np.ones(len(events), bool)
        ranked = {}
        for kind, needed in Counter(self.objects).items():
            if kind != "missing":
                found = np.flatnonzero(accepted & np.isin(np.abs(events.pdg_id), CODES[kind]))
                owner = events.event_index[found]
                # The bits of a positive float sort as it does: one sort by event, then energy.
                order = np.argsort((owner << 32) - energy[found].view(np.int32), kind="stable")
                counts = np.bincount(owner, minlength=len(events))
                complete &= counts >= needed
                ranked[kind] = found[order], np.cumsum(counts) - counts
        rows = np.flatnonzero(complete)
        chosen = np.empty((len(self.objects), len(rows), 4), np.float32)
        for slot, kind in enumerate(self.objects):
            if kind == "missing":
                chosen[slot] = _missing_momentum(events)[rows]
            else:
                particles, first = ranked[kind]
                index = particles[first[rows] + self.objects[:slot].count(kind)]
                chosen[slot, :, 0], chosen[slot, :, 1:] = energy[index], momenta.take(index, 0)
        return rows, chosen


def _missing_momentum(events: Events) -> Array:
    """(|pT|, px, py, 0): the file's own where it has one, else the recoil of all that is seen."""
    is_stated = events.pdg_id == MISSING
    has_stated = np.bincount(events.event_index, is_stated, len(events)) > 0
    code = np.abs(events.pdg_id)
    # Codes of seven digits are new particles, which a file lists as final only if they escape.
    is_seen = ~np.isin(code, NEUTRINOS) & ((code < 1_000_000) | (code >= 10_000_000))
    sign = np.where(has_stated[events.event_index], is_stated, -1.0 * is_seen)
    px, py = (
        np.bincount(events.event_index, sign * events.momenta_gev[:, axis], len(events))
        for axis in (0, 1)
    )
    return np.column_stack([np.hypot(px, py), px, py, np.zeros(len(events))])


def feature_names(objects: int) -> list[str]:
    return [f"{name}{i + 1}" for i in range(objects) for name in ("E", "px", "py", "pz")]
