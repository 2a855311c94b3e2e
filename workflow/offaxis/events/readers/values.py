"""The numbers of one group of columns, by quantity."""

from collections.abc import Mapping

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.names import Group
from offaxis.events.readers.rows import Rows
from offaxis.events.readers.source import Source, cartesian, vectors

WHOLE_NUMBERS = ("charge", "pid", "unsigned_pid", "status", "overlap")


def values_of(source: Source, group: Group, rows: Rows) -> dict[str, Array]:
    """In radians, and in the file's own unit of energy."""
    values, first = {}, group.name
    for quantity, name in group.columns.items():
        if (first in rows.counts) != (name in rows.counts) and quantity not in group.coordinates:
            continue  # the event's own mass or charge
        counts, first_counts = rows.counts.get(name, ()), rows.counts.get(first, ())
        if counts is not first_counts and not np.array_equal(counts, first_counts):
            raise source.error(f"the lists in '{name}' and '{first}' differ in length. Fix them.")
        values[quantity] = rows.values[name]
        if quantity not in WHOLE_NUMBERS and values[quantity].dtype.kind != "f":
            values[quantity] = values[quantity].astype(np.float64)
    return in_radians(group, values)


def in_radians(group: Group, values: dict[str, Array]) -> dict[str, Array]:
    return {key: np.radians(x) if group.units.get(key) == "deg" else x for key, x in values.items()}


def is_padding(group: Group, values: Mapping[str, Array]) -> Array:
    """Tables of fixed width fill unused places with nothing, with zeros or with -999."""
    first, *others = (values[name] for name in group.coordinates)
    empty = np.isnan(first)
    if empty.any():
        empty &= np.isnan(np.array(others)).all(axis=0)
    if group.coordinates[0] != "px":
        return empty | (first < 0 if group.kind == "missing" else first <= 0)
    if (alike := first == others[0]).any():
        alike &= (first == others[-1]) & np.isin(first, (0, -99, -999, -9999, -99999))
    return empty | alike


def momenta_of(coordinates: tuple[str, ...], values: Mapping[str, Array]) -> Array:
    first, second, *rest = (values[name] for name in coordinates)
    third = rest[0] if rest else np.zeros(len(first))
    if coordinates[0] == "px":
        return vectors(first, second, third)
    if coordinates[1] == "eta":
        return cartesian(first, second, third)
    if coordinates[1] == "theta":
        first, second, third = first * np.sin(second), third, first * np.cos(second)
    return vectors(first * np.cos(second), first * np.sin(second), third)
