"""The rows of limits.csv at one energy."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from offaxis.limits.energy import FB_PER_AB, Analysis, Energy
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.intervals import Range, allowed_ranges, split_ranges
from offaxis.stats.eft.likelihood import Likelihood, Systematics

Row = dict[str, Any]
NO_SENSITIVITY = "no sensitivity"
UNBOUNDED = (-np.inf, np.inf), (np.inf, np.inf)  # an interval and its errors


Curves = dict[str, Curve]


def fit(analyses: list[Analysis], luminosity: float, level: float, systematics: Any) -> Curves:
    """The curves without and with systematics, or none if the method has no sensitivity."""
    nominal, *replicas = (analysis.yields for analysis in analyses)
    if not nominal.has_signal():
        return {}
    sets = {"none": None, "default": systematics} if systematics else {"none": None}
    return {
        name: Curve(Likelihood(nominal, luminosity, sizes), level, replicas)
        for name, sizes in sets.items()
    }


def fit_all(energy: Energy, level: float) -> Iterator[tuple[Row, Curves, Curves]]:
    """For each luminosity, operator and method: the key of its rows, its curves, and the PCA's."""
    settings = energy.settings
    for luminosity_per_ab in settings["luminosities_per_ab"]:
        luminosity = FB_PER_AB * luminosity_per_ab
        for operator in settings["operators"]:
            logging.getLogger("offaxis").info("%s at %g /ab", operator, luminosity_per_ab)
            fits = {
                method: fit(
                    energy.analyses(method, operator, luminosity),
                    luminosity,
                    level,
                    method != "ceiling" and Systematics(**settings["systematics"]),
                )
                for method in dict.fromkeys(["pca", *energy.methods])
            }
            for method in energy.methods:
                key = {
                    "sqrt_s_tev": settings["sqrt_s_tev"],
                    "luminosity_per_ab": luminosity_per_ab,
                    "operator": operator,
                    "method": method,
                }
                yield key, fits[method], fits["pca"]


def limit_rows(energy: Energy) -> Iterator[Row]:
    levels = energy.settings["significances"]
    for key, own, reference in fit_all(energy, max(levels)):
        for name in ["none"] if key["method"] == "ceiling" else ["none", "default"]:
            for level in levels:
                row = _limit(own, reference, name, level)
                yield {**key, "systematics": name, "significance": level, **row}


def interval_columns(interval: Range, errors: Any, **ranges: list[Range]) -> Row:
    return {
        "lower": interval[0],
        "upper": interval[1],
        "lower_error": errors[0],
        "upper_error": errors[1],
        **{
            name: " ".join(f"[{a:.4g}, {b:.4g}]" for a, b in listed) or "none"
            for name, listed in ranges.items()
        },
        "note": "ok" if np.isfinite(interval).all() else NO_SENSITIVITY,
    }


def _limit(own: Curves, reference: Curves, systematics: str, level: float) -> Row:
    if not own:
        return interval_columns(*UNBOUNDED, further_ranges=[]) | {
            "luminosity_gain": 0.0,
            "luminosity_gain_error": 0.0,
        }
    curve, errors = own[systematics], own[systematics].errors(level)
    interval, others = split_ranges(allowed_ranges(curve.grid, curve.significance - level))
    gain, gain_error = np.inf, np.inf
    if own is reference:
        gain, gain_error = 1.0, 0.0
    elif reference:
        gain, gain_error = _gain(own, reference, systematics, level)
    return interval_columns(interval, errors, further_ranges=others) | {
        "luminosity_gain": gain,
        "luminosity_gain_error": gain_error,
    }


def _gain(own: Curves, reference: Curves, systematics: str, level: float) -> tuple[float, float]:
    """The errors of the two widths are taken as independent, which overstates the gain's."""
    curve = own[systematics]
    lower, upper = reference[systematics].interval(level)
    width = upper - lower
    if not np.isfinite(width):
        return np.inf, np.inf
    if np.isinf(gain := curve.gain(level, width)):
        return np.inf, np.inf
    # In the quadratic regime a width goes as the luminosity to the power -1/4: the steepest case.
    own_width = np.ptp(curve.interval(level))
    own_error = 4 * own[systematics].errors(level).sum() / own_width if own_width < np.inf else 1
    shifted = curve.gain(level, width + reference[systematics].errors(level).sum())
    return gain, float(np.hypot(gain * own_error, shifted - gain))
