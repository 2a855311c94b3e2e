"""From the columns of a user's table, whatever its format, to events."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.assumed import assign_kinds, assume_kinds
from offaxis.events.readers.joining import join_rows
from offaxis.events.readers.layout import Layout, find_layout
from offaxis.events.readers.names import IN_ENERGY_UNITS, Group
from offaxis.events.readers.rows import Rows, Table
from offaxis.events.readers.source import Source, combine
from offaxis.events.readers.units import GEV_PER_UNIT, find_unit
from offaxis.events.readers.values import is_padding, momenta_of, values_of
from offaxis.events.species import MASSES_GEV, charge_of, mass_of, signed
from offaxis.events.table import KINDS, NAMED_WEIGHT_PREFIX, NEUTRAL, PHOTON, Events

# Below this share of E^2, the rounding of a printed energy swamps E^2 - p^2.
RESOLVED_MASS_SQUARED = 1e-4
HEAVIEST_PHOTON_GEV = 0.05
TRACK_KINDS = ("electron", "muon", "pion", "kaon", "proton")
LARGEST_EXACT_FLOAT = 2.0**53


@dataclass
class _Found:
    """What the rows so far have shown about the whole file."""

    rows: int = 0
    unit: str | None = None
    states_charges: bool = False  # and so a charge of 0 means a neutral particle
    is_real_data: bool | None = None


def read_table(source: Source, table: Table) -> Iterator[Events]:
    layout = find_layout(source, table)
    by_position = not assign_kinds(source, layout)
    events = _one_event_a_row(source, layout, table.batches(layout.names))
    if layout.one_row_a_particle:
        events = join_rows(source, events, list(layout.kept))
    return assume_kinds(source, events) if by_position else events


def kept_values(source: Source, kept: Mapping[str, str], rows: Rows) -> dict[str, Array]:
    for name in kept.values():
        if name in rows.counts and (rows.counts[name] != 1).any():
            raise source.error(
                f"a cut names '{name}', which holds a list in each event. Cut on a column with "
                "one value an event, or on the objects."
            )
    return {ours: rows.values[name].astype(np.float64) for ours, name in kept.items()}


def weight_matrix(source: Source, rows: Rows, name: str) -> Array:
    """(weights, events), from a column of lists."""
    if np.ptp(rows.counts[name]):
        raise source.error("the number of weights changes between events. Merge only like files.")
    return rows.values[name].astype(np.float64).reshape(len(rows), -1).T


def _one_event_a_row(source: Source, layout: Layout, batches: Iterable[Rows]) -> Iterator[Events]:
    found = _Found()
    for rows in (piece for batch in batches for piece in batch.in_pieces() if len(piece)):
        found.unit = found.unit or find_unit(source, layout.groups, layout.conventions, rows)
        if not found.states_charges:
            charges = [
                rows.values[x.columns["charge"]] for x in layout.groups if "charge" in x.columns
            ]
            found.states_charges = any((np.abs(charge) == 1).any() for charge in charges)
        collections = [_particles(source, group, rows, found) for group in layout.groups]
        columns = _event_columns(source, layout, rows, found)
        found.rows += len(rows)
        yield combine(collections, kept_values(source, layout.kept, rows) | columns)


def _event_columns(source: Source, layout: Layout, rows: Rows, found: _Found) -> dict[str, Array]:
    size = len(rows)
    columns = {"event": np.arange(found.rows, found.rows + size), "weight": np.ones(size)}
    for ours, name in layout.per_event.items():
        values = rows.values[name]
        if len(values) != size:  # a header that was left empty
            continue
        if ours == "run" and values.dtype.kind == "f":
            values = np.nan_to_num(values, posinf=0, neginf=0)
        if not (finite := np.isfinite(values)).all():
            place = f"row {found.rows + finite.argmin() + 1} of the data"
            raise source.error(f"'{name}' is empty or not finite. Fill it in.", place)
        if ours == "event" and values.dtype.kind == "f" and values.max() > LARGEST_EXACT_FLOAT:
            raise source.error(
                f"the numbers in '{name}' are too long to tell events apart. Keep them to 15 "
                "digits, or store them as integers in Parquet."
            )
        if any(name == convention.zero_in_data for convention in layout.conventions):
            found.is_real_data = found.is_real_data is not False and not values.any()
            if found.is_real_data:
                source.ignore(name, "it is 0, as in real data, so each event counts once")
                continue
        columns[ours] = values.astype(np.int64 if ours in ("event", "run") else np.float64)
    if layout.weight_ratios:
        for number, ratio in enumerate(weight_matrix(source, rows, layout.weight_ratios), 1):
            columns[f"{NAMED_WEIGHT_PREFIX}{number}"] = ratio * columns["weight"]
    return columns


def _particles(source: Source, group: Group, rows: Rows, found: _Found) -> Events:
    counts = rows.counts[group.name] if group.is_list else np.ones(len(rows), np.int64)
    values = values_of(source, group, rows)
    present = ~is_padding(group, values)
    for quantity in IN_ENERGY_UNITS:
        factor = GEV_PER_UNIT.get(group.units.get(quantity) or found.unit or "gev", 1)
        if quantity in values and factor != 1:
            values[quantity] = values[quantity] * factor

    def refuse(bad: Array, problem: str) -> None:
        if bad.any():
            row = found.rows + np.searchsorted(np.cumsum(counts), bad.argmax(), "right") + 1
            raise source.error(
                f"the particle in '{group.name}' {problem}", f"row {row} of the data"
            )

    def whole_numbers(quantity: str, dtype: type) -> Array:
        numbers = values[quantity]
        with np.errstate(invalid="ignore"):
            whole: Array = numbers.astype(dtype)
        if (differs := whole != numbers).any():
            problem = f"has a {quantity} that is not a whole number. Fix it, or map `columns`."
            refuse(differs & present & ~np.isnan(numbers), problem)
            whole[differs] = 0
        return whole

    if "status" in values and "pid" in values and group.kind == "track":
        present &= values["status"] == 1
    if "overlap" in values and (repeats := values["overlap"] >= 0).any():
        source.ignore(f"some of {group.name}", "photons that repeat an electron")
        present &= ~repeats
    momenta = momenta_of(group.coordinates, values)
    if not np.isfinite(momenta).all():
        problem = "has an empty or infinite momentum component. Fill in all three, or none."
        refuse(present & ~np.isfinite(momenta).all(axis=1), problem)
    # Without a column of codes, one code stands for all.
    codes = np.array([KINDS.get(group.kind or "", KINDS.get(source.only_kind or "", 0))], np.int32)
    charge: Array = np.full(len(present), group.charge, np.int8)
    stated = np.zeros(1, np.int32)
    if "unsigned_pid" in values:
        stated = whole_numbers("unsigned_pid", np.int32)
    if "pid" in values:
        stated = whole_numbers("pid", np.int32)
        charge = np.where(stated == 0, charge, charge_of(stated))
    if "charge" in values:
        charge = whole_numbers("charge", np.int8)
    if stated.any():
        codes = np.where(stated == 0, codes, stated)
        problem = (
            "has a pid that is not a charged particle's PDG code. Use 13 for a muon, and so on."
        )
        refuse(present & (charge != 0) & (stated != 0) & (np.abs(stated) < 11), problem)
    if "charge" in values and found.states_charges and group.kind == "track" and not charge.all():
        is_neutral = present & (values["charge"] == 0) & (stated == 0)
        codes = np.where(is_neutral, _neutral_codes(momenta, values), codes)
    mass_gev = _masses(source, group.name, mass_of(codes), momenta, values)
    for kind in set(source.kinds) & set(TRACK_KINDS) if "mass" in values else ():
        # A file that cannot tell kinds apart may give every track the pion's mass.
        is_assumed = (stated == 0) & (codes == KINDS[kind])
        mass_gev = np.where(is_assumed, MASSES_GEV[KINDS[kind]], mass_gev)
    particles = Events(counts, signed(codes, charge), charge, momenta, mass_gev)
    return particles if present.all() else particles.keep_particles(present)


def _implied_mass(momenta: Array, energy: Array) -> Array:
    energy_squared = np.square(energy, dtype=np.float64)
    squared = energy_squared - np.square(momenta, dtype=np.float64).sum(axis=1)
    return np.sqrt(np.where(squared > RESOLVED_MASS_SQUARED * energy_squared, squared, 0))


def _neutral_codes(momenta: Array, values: Mapping[str, Array]) -> Array:
    """A neutral particle of no stated kind is a photon, unless it has a mass."""
    masses = values.get("mass", np.zeros(1))
    if "energy" in values and "mass" not in values:
        masses = _implied_mass(momenta, values["energy"])
    return np.where(masses > HEAVIEST_PHOTON_GEV, NEUTRAL, PHOTON).astype(np.int32)


def _masses(
    source: Source, name: str, known_gev: Array, momenta: Array, values: Mapping[str, Array]
) -> Array:
    """The file's mass, else that of the kind, else what the energy resolves."""
    masses = np.broadcast_to(np.nan_to_num(known_gev), len(momenta))
    too_heavy = False
    if "energy" in values:
        implied = _implied_mass(momenta, values["energy"])
        in_mev = (known_gev > 0.1) & (np.abs(implied - 1000 * known_gev) < 20 * known_gev)
        too_heavy = in_mev.sum() > 0.05 * len(masses)
        masses = np.where(np.isnan(known_gev), implied, masses)
    if "mass" in values:
        # A tau's mass is that of its visible products, and may exceed the PDG's.
        too_heavy |= bool((values["mass"] > 2 * known_gev + 2).sum() > 0.05 * len(masses))
        masses = np.where(np.isnan(values["mass"]), masses, np.maximum(values["mass"], 0))
    if too_heavy:
        raise source.error(
            f"the masses of the particles in '{name}' are far above those of their kind. "
            "If the file is in MeV, set `columns: {unit: MeV}`; else check `particle`."
        )
    return masses
