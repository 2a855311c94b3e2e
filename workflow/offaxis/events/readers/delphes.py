"""Reconstructed objects from a Delphes tree. Only the leaves that are needed are read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.columns import kept_values, weight_matrix
from offaxis.events.readers.layout import kept_columns
from offaxis.events.readers.rows import Rows, Table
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


def is_delphes(tree: str, leaves: Sequence[str]) -> bool:
    is_split = any("." in leaf for leaf in leaves)
    return (tree == "Delphes" and is_split) or {"Event.Number", "Event_size"} <= set(leaves)


def _choose_branches(source: Source, there: set[str]) -> Branches:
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
    wanted = [*(source.needs or source.kinds), *source.columns]
    needed = {FOUND_AMONG.get(kind, kind) for kind in wanted}
    if lacking := [kind for kind in names if kind in needed - set(objects)]:
        raise source.error(
            f"the study needs the branch {names[lacking[0]]}, and this Delphes file has only: "
            f"{listing(tops)}. Name another with `columns`, as in {lacking[0]}=NAME, or add it "
            "to the TreeWriter of the Delphes card."
        )
    # Tracks include the leptons, so it is one or the other.
    use_tracks = "track" in needed or not (needed or {"electron", "muon"} & set(objects))
    for kind in ("electron", "muon") if use_tracks else ("track",):
        objects.pop(kind, None)
    leaves = [f"{name}.{leaf}" for kind, name in objects.items() for leaf in LEAVES[kind]]
    for top in tops:
        if f"{top}.PT" in there and top not in objects.values():
            source.ignore(top, "a branch that `particle` or `columns` does not ask for")
    optional = [
        "Event.Number",
        "Event.Weight",
        "Weight.Weight",
        "WeightLHEF.Weight",
        "WeightLHEF.ID",
    ]
    if "tau" in wanted:
        optional += [f"{objects['jet']}.TauTag", f"{objects['jet']}.Charge"]
    leaves += [leaf for leaf in optional if leaf in there]
    if not leaves:
        raise source.error(f"this Delphes file has no objects, only: {listing(tops)}.")
    return Branches(objects, leaves)


def read(source: Source, table: Table) -> Iterator[Events]:
    branches, kept = _choose_branches(source, set(table.names)), kept_columns(source, table)
    batches = table.batches(list(dict.fromkeys([*branches.leaves, *kept.values()])))
    start = 0
    for rows in (piece for batch in batches for piece in batch.in_pieces()):
        size = len(rows)
        columns = {"event": np.arange(start, start + size), "weight": np.ones(size)}
        for ours, leaf in (("event", "Event.Number"), ("weight", "Event.Weight")):
            if len(rows.values.get(leaf, ())) == size:
                columns[ours] = rows.values[leaf].astype(columns[ours].dtype)
        columns = kept_values(source, kept, rows) | columns | _named_weights(source, rows)
        start += size
        yield combine([_objects(rows, *item) for item in branches.objects.items()], columns)


def _named_weights(source: Source, rows: Rows) -> dict[str, Array]:
    """Delphes drops the names of weights, so they are numbered from 1. Those that came from an
    LHE file keep the number in their id: `rwgt_2` is `lhe_2`."""
    named = {}
    if "Weight.Weight" in rows.values:
        for number, column in enumerate(weight_matrix(source, rows, "Weight.Weight"), 1):
            named[f"{NAMED_WEIGHT_PREFIX}{number}"] = column
    if {"WeightLHEF.Weight", "WeightLHEF.ID"} <= set(rows.values):
        ids = weight_matrix(source, rows, "WeightLHEF.ID")[:, 0].astype(int).tolist()
        columns = weight_matrix(source, rows, "WeightLHEF.Weight")
        for number, column in zip(ids, columns, strict=True):
            if ids.count(number) == 1:
                named[f"{NAMED_WEIGHT_PREFIX}lhe_{number}"] = column
    return named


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
