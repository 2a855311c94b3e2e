"""The few tables of limits that go into a paper."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
import pandas as pd

from offaxis.limits.energy import COMBINED
from offaxis.limits.ranking import conservative, headline
from offaxis.limits.settings import Presenting
from offaxis.present.limit_tables import Fits
from offaxis.present.markup import exponent_of, scaled_unit, with_digits
from offaxis.present.typeset import Table
from offaxis.stats.eft.intervals import Range

METHODS_A_TABLE = 4
SYSTEMATICS = {"none": "stat. only", "default": "with syst."}
Columns = dict[tuple[str, ...], pd.DataFrame]  # by the lines of their heading


def limit_tables(fits: Fits) -> Iterator[Table]:
    study, label = fits.study, fits.study.method_label
    limits = fits.limits.query(f"channel == '{COMBINED}' and systematics == 'none'")
    columns: Columns
    lowest, first = conservative(limits), fits.quoted[0]
    for case, rows in (("conservative", lowest), ("optimistic", limits.drop(lowest.index))):
        by_level = rows[rows["method"] == first].groupby("significance")
        columns = {(f"S = {level:g}",): own for level, own in by_level}
        if columns:
            caption = (
                f"Expected limits ({label(first)}) at the {case} luminosity, without systematic "
                "uncertainties: the coefficients for which the significance stays below S."
            )
            yield _table(case, caption, columns, study)

    methods = list(headline(limits).groupby("method", sort=False))
    for page, start in enumerate(range(0, len(methods), METHODS_A_TABLE), 1):
        columns = {(label(name),): own for name, own in methods[start : start + METHODS_A_TABLE]}
        caption = "Expected limits of each method at S = 2, without systematic uncertainties."
        yield _table(f"methods-{page}", caption, columns, study)

    for kind, rows in (("Expected", fits.exclusion), ("Observed", fits.observed)):
        if len(rows):
            columns = {
                (label(name), text): rows[(rows["method"] == name) & (rows["systematics"] == key)]
                for name in fits.quoted
                for key, text in SYSTEMATICS.items()
            }
            caption = f"{kind} 95% CL intervals, calibrated with pseudo-experiments."
            yield _table(f"{kind.lower()}-95", caption, columns, study)

    rows = fits.global_fit[fits.global_fit["method"] == fits.best].query("systematics == 'default'")
    if len(study.energies_tev) == 1:
        rows = rows.dropna(subset="sqrt_s_tev")
    groups = rows.groupby(["order", "others"], sort=False)
    columns = {(order, f"others {others}"): own for (order, others), own in groups}
    caption = (
        f"Global fit ({label(fits.best)}) with systematic uncertainties, at the conservative "
        "luminosity: asymptotic intervals at S = 2, with and without the quadratic terms."
    )
    yield _table("global", caption, columns, study)


def _table(name: str, caption: str, columns: Columns, study: Presenting) -> Table:
    """A row for each energy, luminosity and operator, in one unit."""
    every = pd.concat(columns, names=["column"] * len(next(iter(columns))))
    keys = [key for key in ("sqrt_s_tev", "luminosity_per_ab") if key in every]
    lines: list[tuple[str, ...]] = []
    previous = None
    for (*point, operator), own in every.groupby([*keys, "operator"], sort=False, dropna=False):
        sizes = np.maximum(own["lower"].abs(), own["upper"].abs())
        exponent = exponent_of(sizes.min()) if np.isfinite(sizes.min()) else 0
        cells = {index[:-1]: _cell(row, 10.0**exponent) for index, row in own.iterrows()}
        coefficient, texts = study.coefficients[operator], [f"{x:g}" for x in point]
        start = [[x.replace("nan", "all") if texts != previous else ""] for x in texts]
        start += [[coefficient.label or operator], [scaled_unit(coefficient.unit, exponent) or "1"]]
        lines += zip_longest(*start, *(cells.get(x, ["–"]) for x in columns), fillvalue="")
        previous = texts
    titles = [*["√s [TeV]", "L [ab^{-1}]"][: len(keys)], "Coefficient", "Unit"]
    header = [list(line) for line in zip(*columns, strict=True)]
    header = [(titles if x is header[-1] else [""] * len(titles)) + x for x in header]
    caption = " ".join([caption, *study.simulation, error_sentence(every)])
    return Table(f"{study.name}-{name}", caption.strip(), header, list(map(list, lines)))


def allowed_ranges(row: pd.Series) -> list[Range]:
    """The interval around any gaps, then the further ranges."""
    ends = [row["lower"], *(end for gap in row.get("gaps", ()) for end in gap), row["upper"]]
    return [*zip(ends[::2], ends[1::2], strict=True), *row.get("further_ranges", ())]


def _cell(row: pd.Series, unit: float) -> list[str]:
    if np.isinf([row["lower"], row["upper"]]).all():
        return ["not bounded"]
    error = max(row["lower_error"], row["upper_error"])
    digits = 3 if error < 0.03 * max(abs(row["lower"]), abs(row["upper"])) else 2
    first, *others = (
        f"[{with_digits(lower / unit, digits)}, {with_digits(upper / unit, digits)}]"
        for lower, upper in allowed_ranges(row)
    )
    return [first, *(f"∪ {text}" for text in others)]


def error_sentence(rows: pd.DataFrame) -> str:
    errors = pd.concat([(rows[f"{x}_error"] / rows[x]).abs() for x in ("lower", "upper")]).dropna()
    errors = errors[np.isfinite(errors)]
    if errors.empty:
        return ""
    return f"Monte Carlo errors: median {errors.median():.1%}, largest {errors.max():.1%}."
