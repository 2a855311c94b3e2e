"""Reconstructed objects from a Delphes tree. Only the leaves that are needed are read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.columns import Rows
from offaxis.events.readers.source import Source, cartesian, combine, listing
from offaxis.events.species import mass_of, signed
from offaxis.events.table import KINDS, NAMED_WEIGHT_PREFIX, Events

BRANCHES = {
    "photon": "Photon",
    "electron": "Electron",
    "muon": "Muon",
    "jet": "Jet",
    "missing": "MissingET",
    "track": "Track",
}
LEAVES = {
    "photon": ("PT", "Eta", "Phi"),
    "electron": ("PT", "Eta", "Phi", "Charge"),
    "muon": ("PT", "Eta", "Phi", "Charge"),
    "jet": ("PT", "Eta", "Phi", "Mass"),
    "missing": ("MET", "Phi"),
    "track": ("PT", "Eta", "Phi", "Charge", "PID"),
}
FOUND_AMONG = {"tau": "jet", "pion": "track", "kaon": "track", "proton": "track"}


@dataclass(frozen=True)
class Branches:
    objects: dict[str, str]  # the branch of each kind
    leaves: list[str]


def is_delphes(tree: Any) -> bool:
    leaves = {branch.name for branch in tree.itervalues()}
    return (tree.name == "Delphes" and any("." in leaf for leaf in leaves)) or (
        {"Event.Number", "Event_size"} <= leaves
    )


def choose_branches(source: Source, tree: Any) -> Branches:
    there = {branch.name for branch in tree.itervalues()}
    tops = list(dict.fromkeys(name.split(".")[0] for name in sorted(there) if "." in name))
    source.metadata.update(format="Delphes ROOT", level="reconstructed", branches=tops)
    if unknown := set(source.columns) - set(BRANCHES):
        raise source.error(
            f"`columns` maps '{unknown.pop()}'. For Delphes it maps {listing(list(BRANCHES))} "
            "to branches, as in {jet: VLCjetR05N2}."
        )
    names = BRANCHES | dict(source.columns)
    objects = {
        kind: name
        for kind, name in names.items()
        if all(f"{name}.{leaf}" in there for leaf in LEAVES[kind])
    }
    wanted = [*(source.needs or filter(None, [source.particle])), *source.columns]
    needed = {FOUND_AMONG.get(kind, kind) for kind in wanted}
    if lacking := [kind for kind in names if kind in needed - set(objects)]:
        raise source.error(
            f"the study needs the branch {names[lacking[0]]}, and this Delphes file has only: "
            f"{listing(tops)}. Add that branch to the TreeWriter of the Delphes card."
        )
    # Tracks include the leptons, so it is one or the other.
    use_tracks = "track" in needed or not (needed or {"electron", "muon"} & set(objects))
    for kind in ("electron", "muon") if use_tracks else ("track",):
        objects.pop(kind, None)
    leaves = [f"{name}.{leaf}" for kind, name in objects.items() for leaf in LEAVES[kind]]
    optional = ["Event.Number", "Event.Weight", "Weight.Weight"]
    if "tau" in wanted:
        optional += [f"{objects['jet']}.TauTag", f"{objects['jet']}.Charge"]
    leaves += [leaf for leaf in optional if leaf in there]
    if not leaves:
        raise source.error(f"this Delphes file has no objects, only: {listing(tops)}.")
    return Branches(objects, leaves)


def to_events(source: Source, branches: Branches, batches: Iterable[Rows]) -> Iterator[Events]:
    start = 0
    for rows in batches:
        size = len(rows.counts[branches.leaves[0]])
        columns = {"event": np.arange(start, start + size), "weight": np.ones(size)}
        for ours, leaf in (("event", "Event.Number"), ("weight", "Event.Weight")):
            if len(rows.values.get(leaf, ())) == size:
                columns[ours] = rows.values[leaf].astype(columns[ours].dtype)
        columns |= _named_weights(source, rows, size)
        start += size
        yield combine([_objects(rows, *item) for item in branches.objects.items()], columns)


def _named_weights(source: Source, rows: Rows, size: int) -> dict[str, Array]:
    """Delphes drops the names of weights, so they are numbered from 1."""
    if "Weight.Weight" not in rows.values:
        return {}
    if np.ptp(rows.counts["Weight.Weight"]):
        raise source.error("the number of weights changes between events. Merge only like files.")
    weights = rows.values["Weight.Weight"].astype(np.float64).reshape(size, -1)
    return {f"{NAMED_WEIGHT_PREFIX}{index}": column for index, column in enumerate(weights.T, 1)}


def _objects(rows: Rows, kind: str, branch: str) -> Events:
    size_leaf = f"{branch}.{LEAVES[kind][0]}"
    pt = rows.values[size_leaf]

    def leaf(name: str, dtype: type = np.float32) -> Array:
        return np.asarray(rows.values.get(f"{branch}.{name}", np.zeros(len(pt), dtype)), dtype)

    codes = leaf("PID", np.int32) if kind == "track" else np.array([KINDS[kind]], np.int32)
    charge, mass_gev = leaf("Charge", np.int8), np.nan_to_num(mass_of(codes))
    if kind == "jet":
        is_tau = leaf("TauTag") != 0
        codes, charge = np.where(is_tau, KINDS["tau"], codes), np.sign(charge) * is_tau
        mass_gev = np.maximum(leaf("Mass"), 0)
    return Events(
        counts=rows.counts[size_leaf],
        pdg_id=signed(codes, charge),
        charge=charge,
        momenta_gev=cartesian(pt, leaf("Eta"), leaf("Phi")),
        mass_gev=np.broadcast_to(mass_gev, len(pt)),
    )
