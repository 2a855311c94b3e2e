"""The rows of the result tables. `present/` turns them into text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import Range

if TYPE_CHECKING:
    import pandas as pd

SYSTEMATICS = {"none": False, "default": True}


@dataclass(frozen=True)
class Key:
    sqrt_s_tev: float
    luminosity_per_ab: float
    operator: str
    method: str
    systematics: str


@dataclass(frozen=True)
class Interval:
    """Infinite where there is no limit."""

    lower: float
    upper: float
    lower_error: float
    upper_error: float

    @classmethod
    def of(cls, ends: Iterable[float], errors: Iterable[float]) -> Interval:
        return cls(*map(float, [*ends, *errors]))


INFINITY = float("inf")
UNBOUNDED = Interval(-INFINITY, INFINITY, INFINITY, INFINITY)


@dataclass(frozen=True)
class Limit:
    key: Key
    significance: float
    interval: Interval
    further_ranges: list[Range]
    luminosity_gain: float
    luminosity_gain_error: float
    channel: str
    bins: int
    more_events: float


@dataclass(frozen=True)
class Bands:
    lower_tight_2sigma: float
    lower_tight_1sigma: float
    lower_weak_1sigma: float
    lower_weak_2sigma: float
    upper_tight_2sigma: float
    upper_tight_1sigma: float
    upper_weak_1sigma: float
    upper_weak_2sigma: float


@dataclass(frozen=True)
class Exclusion:
    key: Key
    interval: Interval
    bands: Bands


@dataclass(frozen=True)
class Observed:
    key: Key
    observed_events: int
    sm_events: float
    interval: Interval
    gaps: list[Range]
    best_fit: float


@dataclass(frozen=True)
class SmTest:
    sqrt_s_tev: float
    luminosity_per_ab: float
    method: str
    systematics: str
    observed_events: int
    sm_events: float
    p_value: float
    p_value_error: float
    sigma: float
    most_discrepant_bin_count: int
    is_beyond_toys: bool


def to_columns(kind: type, rows: Iterable[object]) -> dict[str, Array]:
    """A column for each field. Those of a nested row, such as its key, stand in its place."""
    rows = list(rows)
    columns: dict[str, Array] = {}
    for field in fields(kind):
        values = [getattr(row, field.name) for row in rows]
        if field.type in (Key, Interval, Bands):
            columns |= to_columns(field.type, values)
        elif field.type == list[Range]:
            columns[field.name] = np.full((len(rows), max(map(len, [[], *values])), 2), np.nan)
            for cell, ranges in zip(columns[field.name], values, strict=True):
                cell[: len(ranges)] = np.reshape(ranges, (-1, 2))
        else:
            columns[field.name] = np.array(values, field.type)
    return columns


def write_rows(path: Path, kind: type, rows: Iterable[object]) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **to_columns(kind, rows))


def read_rows(paths: Sequence[Path]) -> pd.DataFrame:
    """Those of all energies together."""
    return _to_frame([dict(np.load(path)) for path in paths])


def gather(kind: type, groups: Iterable[Iterable[object]]) -> pd.DataFrame:
    return _to_frame([to_columns(kind, rows) for rows in groups])


def _to_frame(parts: Sequence[dict[str, Array]]) -> pd.DataFrame:
    import pandas as pd  # slow to import, and the fits do without it

    def cells(column: Array) -> list[object]:
        if column.ndim == 1:
            return list(column.tolist())
        return [[(a, b) for a, b in ranges.tolist() if not np.isnan(a)] for ranges in column]

    names = parts[0] if parts else ()
    return pd.DataFrame({name: [x for part in parts for x in cells(part[name])] for name in names})
