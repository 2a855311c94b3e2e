"""The limit study's rows as the tables that users open."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from offaxis.config.study import Coefficient
from offaxis.limits.ranking import best_method
from offaxis.limits.rows import read_rows
from offaxis.limits.settings import Presenting
from offaxis.stats.eft.intervals import Range

VALIDITY = ["scale_tev", "scale_over_sqrt_s", "unitarity_guide", "within_unitarity"]


@dataclass(frozen=True)
class Fits:
    """Of all energies. `observed` is empty without an observed sample."""

    study: Presenting
    limits: pd.DataFrame
    exclusion: pd.DataFrame
    observed: pd.DataFrame
    global_fit: pd.DataFrame

    @classmethod
    def read(cls, study: Presenting, *files: Sequence[Path]) -> Fits:
        return cls(study, *map(read_rows, files))

    @cached_property
    def best(self) -> str:
        return best_method(self.limits, self.study)

    @property
    def quoted(self) -> list[str]:
        """The methods that short tables show: the baseline, if it is reported, and the best."""
        names = dict.fromkeys([self.study.baseline.name, self.best])
        return [name for name in names if name in self.study.methods]


def with_note(rows: pd.DataFrame, unbounded: str = "no sensitivity") -> pd.DataFrame:
    is_bounded = np.isfinite(rows["lower"].to_numpy(float) - rows["upper"].to_numpy(float))
    texts = {x: rows[x].map(_ranges_as_text) for x in ("further_ranges", "gaps") if x in rows}
    return rows.assign(**texts, note=np.where(is_bounded, "ok", unbounded))


def interval_table(rows: pd.DataFrame, study: Presenting) -> pd.DataFrame:
    """Each interval with its unit, and with whether the effective theory can be trusted there."""
    table = with_note(rows)
    if "best_fit" in rows:
        table["best_fit"] = [f"{x:.6g}" if np.isfinite(x) else "none" for x in rows["best_fit"]]
        table["best_fit"] = table["best_fit"].astype(object)  # a minus sign is no formula
    table[VALIDITY] = [
        validity(study.coefficients[row.operator], row.sqrt_s_tev, max(-row.lower, row.upper))
        for row in rows.itertuples()
    ]
    return table.assign(unit=[study.coefficients[name].unit or "none" for name in rows["operator"]])


def _ranges_as_text(ranges: Sequence[Range]) -> str:
    return " ".join(f"[{lower:.4g}, {upper:.4g}]" for lower, upper in ranges) or "none"


def validity(coefficient: Coefficient, sqrt_s_tev: float, weakest: float) -> list[float | str]:
    """The columns VALIDITY at the weaker end, if the unit is the dimension's power of TeV."""
    power = (coefficient.dimension or 4) - 4
    if not (power and coefficient.unit == f"TeV^-{power}" and 0 < weakest < np.inf):
        return ["unknown"] * 4
    scale_tev = weakest ** (-1 / power)
    scales = [float(f"{x:.4g}") for x in (scale_tev, scale_tev / sqrt_s_tev)]
    if not coefficient.unitarity:
        return [*scales, "unknown", "unknown"]
    guide = coefficient.unitarity / sqrt_s_tev**power
    return [*scales, float(f"{guide:.4g}"), "yes" if weakest <= guide else "no"]


def global_table(rows: pd.DataFrame, study: Presenting) -> pd.DataFrame:
    energies = ["all" if np.isnan(energy) else f"{energy:g}" for energy in rows["sqrt_s_tev"]]
    return with_note(rows, "not bounded").assign(
        sqrt_s_tev=energies,
        unit=[study.coefficients[name].unit or "none" for name in rows["operator"]],
        calibration="asymptotic",
    )


def sm_test_table(rows: pd.DataFrame) -> pd.DataFrame:
    notes = np.where(rows["is_beyond_toys"], "beyond all toys: sigma is a lower bound", "ok")
    return rows.drop(columns="is_beyond_toys").assign(note=notes)


def parabola_table(rows: pd.DataFrame, study: Presenting) -> pd.DataFrame:
    """The terms are in fb over powers of the coefficient's unit, which their names give in TeV."""
    units = {study.coefficients[name].unit for name in rows["operator"]}
    power = units.pop().removeprefix("TeV^-")
    if units or not power.isdigit():
        return rows
    names: dict[str, str] = {}
    for term, order in (("interference_fb", 1), ("quadratic_fb", 2)):
        with_unit = f"{term}_tev{order * int(power)}"
        names |= {term: with_unit, f"{term}_error": f"{with_unit}_error"}
    return rows.rename(columns=names)
