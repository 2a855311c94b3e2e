"""The rows of exclusion.csv at one energy: expected 95% intervals."""

from collections.abc import Iterator

import numpy as np

from offaxis.limits.energy import Energy
from offaxis.limits.expected_rows import Curves, Row, fit_all, interval_columns
from offaxis.stats.eft.calibration import Calibration

BAND_NAMES = ("tight_2sigma", "tight_1sigma", "", "weak_1sigma", "weak_2sigma")


def exclusion_rows(energy: Energy) -> Iterator[Row]:
    for key, curves, _ in fit_all(energy, level=3):
        if key["method"] != "ceiling":
            seed = energy.seed("toys", *key.values())
            yield from (key | row for row in _exclusion(curves, energy.settings["toys"], seed))


def _exclusion(own: Curves, toys: int, seed: int) -> Iterator[Row]:
    """The median 95% interval if the SM is true, and its bands."""
    bands = {name: np.outer([-1, 1], [np.inf] * 5) for name in ("none", "default")}
    errors = {name: np.full(2, np.inf) for name in bands}
    if own and np.isfinite(own["default"].interval(2)).all():
        sm = own["none"].likelihood.expected(0.0)
        for name, curve in own.items():
            bands[name], toy_errors = Calibration.around(sm, curve, toys, seed).expected_bands()
            relative = curve.errors(2) / curve.interval(2)
            errors[name] = np.hypot(toy_errors, relative * bands[name][:, 2])
    for name, (lower, upper) in bands.items():
        row = {"systematics": name} | interval_columns((lower[2], upper[2]), errors[name])
        for side, values in (("lower", lower), ("upper", upper)):
            row |= {f"{side}_{b}": v for b, v in zip(BAND_NAMES, values, strict=True) if b}
        yield row
