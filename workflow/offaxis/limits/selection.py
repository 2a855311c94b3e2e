"""Which events a channel takes, and their features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from offaxis.arrays import Array
from offaxis.config.study import Selection
from offaxis.errors import InputError
from offaxis.events.cuts import Expression, Particle, Scope, object_names, parse
from offaxis.events.kinematics import NEUTRINOS, delta_r_squared, to_collider
from offaxis.events.table import JET, KINDS, MISSING, Events

CODES = {
    **{kind: (code,) for kind, code in KINDS.items()},
    "lepton": (KINDS["electron"], KINDS["muon"]),
    "jet": (JET, 1, 2, 3, 4, 5, 21),  # a parton stands for its jet
}
SIGNS = {"+": 1, "-": -1}
# Objects this far below the pT cut are kept, because a shift of the energy scale may let them in.
LOWEST_MARGIN = 0.97


@dataclass(frozen=True)
class Candidates:
    """The events that have all of a channel's objects."""

    rows: Array
    momenta_gev: Array  # (objects, events, 4)
    charges: Array  # (objects, events)
    counts: dict[str, Array]
    columns: dict[str, Array]

    @cached_property
    def collider(self) -> tuple[Array, Array, Array]:
        return to_collider(self.momenta_gev[..., 1:])

    def take(self, chosen: Array) -> Candidates:
        counts, columns = (
            {k: x[chosen] for k, x in own.items()} for own in (self.counts, self.columns)
        )
        return Candidates(
            self.rows[chosen], self.momenta_gev[:, chosen], self.charges[:, chosen], counts, columns
        )


@dataclass(frozen=True)
class Selector:
    selection: Selection
    sqrt_s_tev: float
    has_lepton_beams: bool

    @property
    def expressions(self) -> list[Expression]:
        return [parse(text) for text in [*self.selection.cuts, *self.selection.features]]

    @property
    def visible(self) -> list[int]:
        return [slot for slot, kind in enumerate(self.selection.objects) if kind != "missing"]

    @property
    def region_min_pt_gev(self) -> float:
        return self.selection.region_min_pt_gev(self.sqrt_s_tev)

    @property
    def step_names(self) -> list[str]:
        """Of the cut flow: finding the objects, then each of `passes`."""
        selection = self.selection
        objects = f"{' '.join(selection.objects)} with pT > {self.region_min_pt_gev:g} GeV"
        found = f"{objects} and abs(eta) <= {selection.max_abs_eta:g}"
        return [found, f"delta_r >= {selection.min_delta_r:g}", *selection.cuts]

    def candidates(self, events: Events, in_region: bool) -> Candidates:
        """The most energetic objects of each kind. Those of the fit region must be hard enough."""
        objects, floor_gev = self.selection.objects, self.selection.min_pt_gev
        momenta = events.momenta_gev.astype(np.float32, copy=False)
        pt, eta, _ = to_collider(momenta)
        energy = np.sqrt(pt**2 + momenta[:, 2] ** 2 + events.mass_gev**2).astype(np.float32)
        is_central = np.abs(eta) <= self.selection.max_abs_eta
        is_hard = pt > (LOWEST_MARGIN * self.region_min_pt_gev if in_region else floor_gev)
        complete, ranked = np.ones(len(events), bool), {}
        for kind, needed in Counter(objects).items():
            if kind != "missing":
                found = np.flatnonzero(is_central & is_hard & _is_of_kind(events, kind))
                owner = events.event_index[found]
                # The bits of a positive float sort as it does: one sort by event, then energy.
                order = np.argsort((owner << 32) - energy[found].view(np.int32), kind="stable")
                counts = np.bincount(owner, minlength=len(events))
                complete &= counts >= needed
                ranked[kind] = found[order], np.cumsum(counts) - counts
        rows = np.flatnonzero(complete)
        chosen = np.empty((len(objects), len(rows), 4), np.float32)
        charges = np.zeros((len(objects), len(rows)), np.int8)
        for slot, kind in enumerate(objects):
            if kind == "missing":
                chosen[slot] = _missing_momentum(events)[rows]
                continue
            particles, first = ranked[kind]
            index = particles[first[rows] + objects[:slot].count(kind)]
            chosen[slot, :, 0], chosen[slot, :, 1:] = energy[index], momenta.take(index, 0)
            charges[slot] = events.charge[index]
        counted, columns = {}, {}
        for expression in self.expressions:
            for name in expression.counted:
                is_counted = is_central & (pt > floor_gev) & _is_of_kind(events, name)
                counted[name] = np.bincount(events.event_index, is_counted, len(events))[rows]
            for name in expression.columns & set(events.columns):
                columns[name] = events.columns[name][rows]
        return Candidates(rows, chosen, charges, counted, columns)

    def passes(self, found: Candidates, in_region: bool, scale: float = 1) -> Array:
        """(steps, events): who has passed so far, with all momenta times `scale`."""
        pt, eta, phi = found.collider
        is_hard, is_apart = np.ones((2, len(found.rows)), bool)
        if in_region:
            is_hard = pt[self.visible].min(axis=0) * scale > self.region_min_pt_gev
            for i, j in combinations(self.visible, 2) if self.selection.min_delta_r else ():
                distance = delta_r_squared(eta[i] - eta[j], phi[i] - phi[j])
                is_apart &= distance >= self.selection.min_delta_r**2
        cuts = self._evaluate(self.selection.cuts, found, scale)
        return np.logical_and.accumulate([is_hard, is_apart, *cuts], axis=0)

    def features(self, found: Candidates, scale: float = 1) -> Array:
        """(events, features): the user's, or else (E, px, py, pz) of each object."""
        if not self.selection.features:
            width = 4 * len(self.selection.objects)
            return found.momenta_gev.transpose(1, 0, 2).reshape(-1, width) * np.float32(scale)
        values = np.array(self._evaluate(self.selection.features, found, scale), np.float32)
        is_selected = self.passes(found, in_region=False, scale=scale)[-1]
        for text, is_finite in zip(self.selection.features, np.isfinite(values), strict=True):
            if (is_selected & ~is_finite).any():
                raise InputError(
                    f"The feature '{text}' is undefined for some events. Cut them away."
                )
        return np.nan_to_num(values.T, posinf=0, neginf=0)

    def _evaluate(self, texts: Sequence[str], found: Candidates, scale: float) -> list[Array]:
        if not texts:
            return []
        names = object_names(self.selection.objects)
        objects = {
            name: Particle(momenta.T.astype(np.float64) * scale, charge)
            for name, momenta, charge in zip(names, found.momenta_gev, found.charges, strict=True)
        }
        sqrt_s_gev = 1000 * self.sqrt_s_tev if self.has_lepton_beams else None
        scope = Scope(objects, found.counts, found.columns, sqrt_s_gev)
        return [parse(text).evaluate(scope) for text in texts]


def feature_names(selection: Selection) -> list[str]:
    numbers = range(1, len(selection.objects) + 1)
    return selection.features or [f"{x}{i}" for i in numbers for x in ("E", "px", "py", "pz")]


def _is_of_kind(events: Events, kind: str) -> Array:
    matches = np.isin(np.abs(events.pdg_id), CODES[kind.rstrip("+-")])
    if kind[-1] in SIGNS:
        matches &= events.charge == SIGNS[kind[-1]]
    return matches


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
