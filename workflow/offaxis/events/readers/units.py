"""The unit of a table's momenta: what is stated, else what the numbers leave no doubt about."""

from collections.abc import Sequence

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.conventions import Convention
from offaxis.events.readers.names import NOT_TRACKS, Group
from offaxis.events.readers.rows import Rows
from offaxis.events.readers.source import Source
from offaxis.events.readers.values import is_padding, momenta_of, values_of
from offaxis.events.species import MASSES_GEV

GEV_PER_UNIT = {"mev": 1e-3, "gev": 1.0, "tev": 1e3}
TRACK_MASSES_GEV = np.array([MASSES_GEV[code] for code in (11, 13, 211, 321, 2212)])
MASS_TOLERANCE = 0.02
# Tracks with a higher median pT are as likely to be pions in MeV as leptons in GeV.
DOUBTFUL_PT = 100.0
# No collider, built or planned, gives any particles this median pT in GeV.
IMPOSSIBLE_PT = 15_000.0
SAMPLED = 2000


def find_unit(
    source: Source, groups: Sequence[Group], conventions: Sequence[Convention], rows: Rows
) -> str | None:
    """The unit of the columns whose names state none; None if these rows hold no particles."""
    if stated := source.columns.get("unit"):
        if stated.lower() not in GEV_PER_UNIT:
            raise source.error(f"`columns.unit` is '{stated}'. Use MeV, GeV or TeV.")
        return stated.lower()
    unstated = [group for group in groups if group.coordinates[0] not in group.units]
    if not unstated:
        return "gev"
    sampled = {group: _pt_and_mass(source, group, rows) for group in unstated}
    tracks = [x for group, x in sampled.items() if group.kind not in NOT_TRACKS and x.size]
    pt, masses = np.concatenate(tracks or list(sampled.values()), axis=1)
    if not len(pt):
        return None
    median_pt = float(np.median(pt))
    for unit in ("MeV", "GeV"):
        ratios = masses[:, None] * GEV_PER_UNIT[unit.lower()] / TRACK_MASSES_GEV
        if tracks and (np.abs(ratios - 1) < MASS_TOLERANCE).any(axis=1).mean() > 0.5:
            return _settled(source, unit, "the tracks' masses show it")
    for convention in conventions:
        if median_pt < convention.gev_below:
            return _settled(source, "GeV", f"the unit of {convention.name}")
        if median_pt > max(convention.mev_above, 0 if tracks else IMPOSSIBLE_PT):
            return _settled(source, "MeV", f"the unit of {convention.name}")
    # A limit study compares the events with its collision energy instead.
    if not source.needs and median_pt > (DOUBTFUL_PT if tracks else IMPOSSIBLE_PT):
        raise source.error(
            f"no unit is stated, and the median pT of {median_pt:.0f} may be in MeV or in GeV. "
            "Set `columns: {unit: MeV}` or `columns: {unit: GeV}`; for `offaxis inspect`, "
            "`--column unit=MeV`."
        )
    source.metadata["unit"] = "GeV (assumed)"
    return "gev"


def _settled(source: Source, unit: str, reason: str) -> str:
    source.metadata["unit"] = f"{unit} ({reason})"
    return unit.lower()


def _pt_and_mass(source: Source, group: Group, rows: Rows) -> Array:
    """(2, particles). The mass is the file's, else what its energy implies, else 0."""
    values = {key: x[:SAMPLED].astype(float) for key, x in values_of(source, group, rows).items()}
    with np.errstate(over="ignore", invalid="ignore"):
        momenta = momenta_of(group.coordinates, values)
        pt, masses = np.hypot(momenta[:, 0], momenta[:, 1]), np.zeros(len(momenta))
        if "mass" in values and "mass" not in group.units:
            masses = values["mass"]
        elif "energy" in values and "energy" not in group.units:
            masses = np.sqrt(values["energy"] ** 2 - (momenta**2).sum(axis=1))
    is_track = ~is_padding(group, values) & np.isfinite(pt)
    if "pid" in values and (is_track & (values["pid"] != 22)).any():
        is_track &= values["pid"] != 22
    return np.array([pt, masses])[:, is_track]
