"""The rows of limits.csv and exclusion.csv at one energy."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.methods import FB_PER_AB, Analysis, Energy
from offaxis.stats.calibration import Calibration, toy_grid
from offaxis.stats.expected import Curve
from offaxis.stats.intervals import Range, allowed_ranges, split_ranges
from offaxis.stats.likelihood import Likelihood, Systematics
from offaxis.stats.toys import Toys

Row = dict[str, Any]
NO_SENSITIVITY = "no sensitivity"
BAND_NAMES = ("tight_2sigma", "tight_1sigma", "", "weak_1sigma", "weak_2sigma")


@dataclass(frozen=True)
class Fit:
    """One method's curves for one operator and luminosity."""

    curves: dict[str, Curve]  # by systematics; empty if the method has no sensitivity
    replicas: list[Curve]  # without systematics, the nominal one first

    def errors(self, systematics: str, level: float) -> Array:
        """On (lower, upper): the scan sample's error and the scatter from training."""
        curve = self.curves[systematics]
        limits = np.array(curve.interval(level))
        errors = np.array([curve.error(limit) for limit in limits])
        ends = np.array([replica.interval(level) for replica in self.replicas])
        if len(ends) > 1 and np.isfinite(ends).all():
            errors = np.hypot(errors, ends.std(axis=0, ddof=1) * limits / ends[0])
        return errors


def fit(analyses: list[Analysis], luminosity: float, level: float, systematics: Any) -> Fit:
    if not analyses[0].yields.has_signal():
        return Fit({}, [])
    replicas = [Curve(Likelihood(analysis.yields, luminosity), level) for analysis in analyses]
    curves = {"none": replicas[0]}
    if systematics:
        curves["default"] = Curve(replace(replicas[0].likelihood, systematics=systematics), level)
    return Fit(curves, replicas)


def limit_rows(energy: Energy) -> tuple[list[Row], list[Row]]:
    settings = energy.settings
    limits: list[Row] = []
    exclusions: list[Row] = []
    for luminosity_per_ab in settings["luminosities_per_ab"]:
        luminosity = FB_PER_AB * luminosity_per_ab
        for operator in settings["operators"]:
            logging.getLogger("offaxis").info("%s at %g /ab", operator, luminosity_per_ab)
            fits = {
                method: fit(
                    energy.analyses(method, operator, luminosity),
                    luminosity,
                    max(settings["significances"]),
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
                limits += [
                    {**key, "systematics": name, "significance": level}
                    | _limit(fits[method], fits["pca"], name, level)
                    for name in (["none"] if method == "ceiling" else ["none", "default"])
                    for level in settings["significances"]
                ]
                if method != "ceiling":
                    seed = energy.seed("toys", *key.values())
                    exclusions += [
                        key | r for r in _exclusion(fits[method], settings["toys"], seed)
                    ]
    return limits, exclusions


def interval_columns(interval: Range, errors: Any, others: list[Range]) -> Row:
    return {
        "lower": interval[0],
        "upper": interval[1],
        "lower_error": errors[0],
        "upper_error": errors[1],
        "further_ranges": " ".join(f"[{a:.4g}, {b:.4g}]" for a, b in others) or "none",
        "note": "ok" if np.isfinite(interval).all() else NO_SENSITIVITY,
    }


UNBOUNDED = interval_columns((-np.inf, np.inf), (np.inf, np.inf), [])


def _limit(own: Fit, reference: Fit, systematics: str, level: float) -> Row:
    if not own.curves:
        return UNBOUNDED | {"luminosity_gain": 0.0, "luminosity_gain_error": 0.0}
    curve, errors = own.curves[systematics], own.errors(systematics, level)
    interval, others = split_ranges(allowed_ranges(curve.grid, curve.significance - level))
    gain, gain_error = np.inf, np.inf
    if own is reference:
        gain, gain_error = 1.0, 0.0
    elif reference.curves:
        gain, gain_error = _gain(own, reference, systematics, level)
    return interval_columns(interval, errors, others) | {
        "luminosity_gain": gain,
        "luminosity_gain_error": gain_error,
    }


def _gain(own: Fit, reference: Fit, systematics: str, level: float) -> tuple[float, float]:
    """The errors of the two widths are taken as independent, which overstates the gain's."""
    curve = own.curves[systematics]
    lower, upper = reference.curves[systematics].interval(level)
    width = upper - lower
    if not np.isfinite(width):
        return np.inf, np.inf
    gain = curve.gain(level, width)
    # In the quadratic regime a width goes as the luminosity to the power -1/4: the steepest case.
    own_width = np.ptp(curve.interval(level))
    own_error = 4 * own.errors(systematics, level).sum() / own_width if own_width < np.inf else 1
    shifted = curve.gain(level, width + reference.errors(systematics, level).sum())
    return gain, float(np.hypot(gain * own_error, shifted - gain))


def calibrate(curves: dict[str, Curve], counts: Array, toys: int, seed: int) -> Iterator[Any]:
    """The name and the calibration of each curve. One set of toys serves them all."""
    widest = curves["default"]
    grid = toy_grid(widest.likelihood, counts, widest.grid)
    drawn = Toys.draw(widest.likelihood.expected(grid), toys, seed)
    return ((name, Calibration(curve.likelihood, grid, drawn)) for name, curve in curves.items())


def _exclusion(own: Fit, toys: int, seed: int) -> Iterator[Row]:
    """The median 95% interval if the SM is true, and its bands."""
    bands = {name: np.outer([-1, 1], [np.inf] * 5) for name in ("none", "default")}
    errors = {name: np.full(2, np.inf) for name in bands}
    if own.curves and np.isfinite(own.curves["default"].interval(2)).all():
        sm = own.curves["none"].likelihood.expected(0.0)
        for name, calibration in calibrate(own.curves, sm, toys, seed):
            bands[name], toy_errors = calibration.expected_bands()
            relative = own.errors(name, 2) / own.curves[name].interval(2)
            errors[name] = np.hypot(toy_errors, relative * bands[name][:, 2])
    for name, (lower, upper) in bands.items():
        row = {"systematics": name} | interval_columns((lower[2], upper[2]), errors[name], [])
        del row["further_ranges"]
        for side, values in (("lower", lower), ("upper", upper)):
            row |= {f"{side}_{b}": v for b, v in zip(BAND_NAMES, values, strict=True) if b}
        yield row
