"""The best method's limits as a submission to HEPData."""

import contextlib
from pathlib import Path

import numpy as np
import pandas as pd
from hepdata_lib import Submission, Table, Uncertainty, Variable

from offaxis.limits.energy import COMBINED
from offaxis.present.limit_tables import Fits
from offaxis.present.markup import to_unicode

# The columns that tell rows apart: their titles, and their units.
KEYS = {
    "sqrt_s_tev": ("SQRT(S)", "TeV"),
    "luminosity_per_ab": ("Luminosity", "ab^-1"),
    "operator": ("Coefficient", ""),
    "unit": ("Unit", ""),
    "systematics": ("Systematics", ""),
    "significance": ("Significance", ""),
    "others": ("Other coefficients", ""),
    "order": ("Order", ""),
}


def write_submission(folder: Path, fits: Fits, contours: pd.DataFrame) -> None:
    """As `submission/` and `submission.tar.gz`, which HEPData's validator has checked."""
    submission, study = Submission(), fits.study
    method = f"Method: {study.method_label(fits.best)}."
    submission.comment = " ".join([f"Limits of the study {study.name}.", *study.simulation])
    limits = fits.limits[fits.limits["channel"] == COMBINED]
    tables = [
        (
            "Expected limits",
            "The range around zero with a significance below the given one.",
            limits,
        ),
        ("Expected exclusion", "95% CL, calibrated with pseudo-experiments.", fits.exclusion),
        ("Observed exclusion", "The outermost ends at 95% CL.", fits.observed),
        ("Global fit", "Asymptotic intervals at a significance of 2.", fits.global_fit),
    ]
    for name, description, rows in tables:
        if len(rows):
            own = rows[rows["method"] == fits.best]
            submission.add_table(_intervals(name, f"{description} {method}", own, fits))
    keys = ["sqrt_s_tev", "first_operator", "second_operator"]
    for (energy, *pair), own in contours[contours["method"] == fits.best].groupby(keys):
        table = Table(f"Contour {len(submission.tables) + 1} at {energy:g} TeV")
        table.description = f"Significance 2 (86% CL) in {' and '.join(pair)}. {method}"
        table.add_variable(_variable("Piece", "", own["piece"], is_independent=True))
        for operator, column in zip(pair, ("first_coefficient", "second_coefficient"), strict=True):
            unit = to_unicode(study.coefficients[operator].unit)
            table.add_variable(_variable(operator, unit, own[column], operator == pair[0]))
        submission.add_table(table)
    folder.mkdir()
    with contextlib.chdir(folder):  # the library writes its archive into the working folder
        submission.create_files("submission")


def _intervals(name: str, description: str, rows: pd.DataFrame, fits: Fits) -> Table:
    table = Table(name)
    table.description = description
    units = [to_unicode(fits.study.coefficients[x].unit) or "1" for x in rows["operator"]]
    rows = rows.assign(unit=units, sqrt_s_tev=rows["sqrt_s_tev"].astype(object).fillna("all"))
    for column in (column for column in KEYS if column in rows):
        table.add_variable(_variable(*KEYS[column], rows[column], is_independent=True))
    for side in ("lower", "upper"):
        is_bounded = np.isfinite(rows[side])
        ends = rows[side].astype(object).where(is_bounded, "-")
        variable = _variable(f"{side.title()} limit", "", ends, is_independent=False)
        errors = Uncertainty("Monte Carlo", is_symmetric=True)
        errors.values = rows[f"{side}_error"].replace(np.inf, 0).where(is_bounded, 0).tolist()
        variable.add_uncertainty(errors)
        table.add_variable(variable)
    return table


def _variable(name: str, units: str, values: pd.Series, is_independent: bool) -> Variable:
    variable = Variable(
        name,
        is_independent=is_independent,
        is_binned=False,
        units=units,
        zero_uncertainties_warning=False,
    )
    variable.values = values.tolist()
    return variable
