"""From the columns of a user's table, whatever its format, to events."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.layout import GEV_PER_UNIT, Group, Layout
from offaxis.events.readers.source import Source, cartesian, combine, vectors
from offaxis.events.species import charge_of, mass_of, signed
from offaxis.events.table import KINDS, Events, concatenate

# Below this share of E^2, the rounding of a printed energy swamps E^2 - p^2.
RESOLVED_MASS_SQUARED = 1e-4
FACTORS = {**GEV_PER_UNIT, "deg": np.pi / 180}


@dataclass(frozen=True)
class Rows:
    """Consecutive rows. A column of lists is flat in `values`, with its lengths in `counts`."""

    values: Mapping[str, Array]
    counts: Mapping[str, Array] = field(default_factory=dict)


def to_events(source: Source, layout: Layout, batches: Iterable[Rows]) -> Iterator[Events]:
    events = _one_event_a_row(source, layout, batches)
    return _join_rows(source, events) if layout.one_row_a_particle else events


def _one_event_a_row(source: Source, layout: Layout, batches: Iterable[Rows]) -> Iterator[Events]:
    start = 0
    for rows in batches:
        collections = [_particles(source, group, rows, start) for group in layout.groups]
        size = len(collections[0])
        columns = {"event": np.arange(start, start + size), "weight": np.ones(size)}
        for ours, name in layout.per_event.items():
            values = rows.values[name]
            if not (finite := np.isfinite(values)).all():
                place = f"row {start + finite.argmin() + 1} of the data"
                raise source.error(f"'{name}' is empty or not finite. Fill it in.", place)
            columns[ours] = values.astype(np.int64 if ours in ("event", "run") else np.float64)
        start += size
        if size:
            yield combine(collections, columns)


def _particles(source: Source, group: Group, rows: Rows, start: int) -> Events:
    first = group.columns[group.coordinates[0]]
    counts = rows.counts.get(first, np.ones(len(rows.values[first]), np.int64))
    values = _in_gev(source, group, rows, first)

    def refuse(bad: Array, problem: str) -> None:
        if bad.any():
            row = start + np.searchsorted(np.cumsum(counts), bad.argmax(), "right") + 1
            raise source.error(f"the particle in '{first}' {problem}", f"row {row} of the data")

    def whole_numbers(quantity: str, dtype: type) -> Array:
        numbers = values[quantity]
        with np.errstate(invalid="ignore"):
            whole: Array = numbers.astype(dtype)
        if (differs := whole != numbers).any():
            problem = f"has a {quantity} that is not a whole number. Fix it, or map `columns`."
            refuse(differs & present & ~np.isnan(numbers), problem)
            whole[differs] = 0
        return whole

    present = ~_is_padding(group, values)
    if "status" in values and "pid" in values and group.kind == "track":
        present &= values["status"] == 1
    momenta = _momenta(group.coordinates, values)
    if not np.isfinite(momenta).all():
        problem = "has an empty or infinite momentum component. Fill in all three, or none."
        refuse(present & ~np.isfinite(momenta).all(axis=1), problem)
    # Without a column of codes, one code stands for all.
    codes = np.array([KINDS.get(group.kind or "", KINDS.get(source.particle or "", 0))], np.int32)
    charge = np.zeros(len(present), np.int8)
    if "pid" in values:
        stated = whole_numbers("pid", np.int32)
        codes, charge = np.where(stated == 0, codes, stated), charge_of(stated)
    if "charge" in values:
        charge = whole_numbers("charge", np.int8)
    if "pid" in values:
        problem = (
            "has a pid that is not a charged particle's PDG code. Use 13 for a muon, and so on."
        )
        refuse(present & (charge != 0) & (stated != 0) & (np.abs(stated) < 11), problem)
    mass_gev = _masses(source, first, mass_of(codes), momenta, values)
    particles = Events(counts, signed(codes, charge), charge, momenta, mass_gev)
    return particles if present.all() else particles.keep_particles(present)


def _in_gev(source: Source, group: Group, rows: Rows, first: str) -> dict[str, Array]:
    """A group's columns by quantity, in GeV and radians."""
    values = {}
    for quantity, name in group.columns.items():
        if first in rows.counts and name not in rows.counts and quantity not in group.coordinates:
            continue  # the event's own mass or charge
        if not np.array_equal(rows.counts.get(name, ()), rows.counts.get(first, ())):
            raise source.error(f"the lists in '{name}' and '{first}' differ in length. Fix them.")
        values[quantity] = rows.values[name]
        if quantity not in ("charge", "pid") and values[quantity].dtype.kind != "f":
            values[quantity] = values[quantity].astype(np.float64)
        if (factor := FACTORS.get(group.units[quantity], 1)) != 1:
            values[quantity] = values[quantity] * factor
    return values


def _is_padding(group: Group, values: Mapping[str, Array]) -> Array:
    """Tables of fixed width fill unused places with nothing, with zeros or with -999."""
    first, *others = (values[name] for name in group.coordinates)
    empty = np.isnan(first)
    if empty.any():
        empty &= np.isnan(others).all(axis=0)
    if group.coordinates[0] != "px":
        return empty | (first < 0 if group.kind == "missing" else first <= 0)
    if (alike := first == others[0]).any():
        alike &= (first == others[-1]) & np.isin(first, (0, -99, -999, -9999, -99999))
    return empty | alike


def _momenta(coordinates: tuple[str, ...], values: Mapping[str, Array]) -> Array:
    first, second, *rest = (values[name] for name in coordinates)
    third = rest[0] if rest else np.zeros(len(first))
    if coordinates[0] == "px":
        return vectors(first, second, third)
    if coordinates[1] == "eta":
        return cartesian(first, second, third)
    if coordinates[1] == "theta":
        first, second, third = first * np.sin(second), third, first * np.cos(second)
    return vectors(first * np.cos(second), first * np.sin(second), third)


def _masses(
    source: Source, name: str, known_gev: Array, momenta: Array, values: Mapping[str, Array]
) -> Array:
    """The file's mass, else that of the kind, else what the energy resolves."""
    masses = np.broadcast_to(np.nan_to_num(known_gev), len(momenta))
    too_heavy = False
    if "energy" in values:
        energy_squared = np.square(values["energy"], dtype=np.float64)
        squared = energy_squared - np.square(momenta, dtype=np.float64).sum(axis=1)
        implied = np.sqrt(np.where(squared > RESOLVED_MASS_SQUARED * energy_squared, squared, 0))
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


def _join_rows(source: Source, batches: Iterable[Events]) -> Iterator[Events]:
    """Gather consecutive rows of one run and event number into one event."""
    pending: list[Events] = []
    seen = []

    def joined(rows: Events, starts: Array) -> Events:
        columns = {name: column[starts] for name, column in rows.columns.items()}
        seen.append(columns["event"] + (columns.pop("run", 0) << 40))
        return replace(rows, counts=np.add.reduceat(rows.counts, starts), columns=columns)

    for batch in batches:
        rows = concatenate([*pending, batch])
        changes = [
            np.diff(rows.columns[key]) != 0 for key in ("event", "run") if key in rows.columns
        ]
        starts = np.flatnonzero(np.concatenate([[True], np.logical_or.reduce(changes)]))
        closed = np.arange(len(rows)) < starts[-1]
        pending = [rows.keep_events(~closed)]
        if closed.any():
            yield joined(rows.keep_events(closed), starts[:-1])
    if pending:
        yield joined(pending[0], np.array([0]))
        numbers = np.sort(np.concatenate(seen))
        if len(repeated := numbers[1:][np.diff(numbers) == 0]):
            raise source.error(
                f"the rows of event {repeated[0] % (1 << 40)} are not next to each other. "
                "Sort the rows by event, and give each event its own number."
            )
