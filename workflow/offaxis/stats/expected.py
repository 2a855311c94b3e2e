"""Expected limits at a significance S, their Monte Carlo errors, and the luminosity gain."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.intervals import Range, central_range, covering_grid
from offaxis.stats.likelihood import Likelihood
from offaxis.stats.significance import significance_gradient


@dataclass(frozen=True)
class Curve:
    """S over the coefficient, up to the highest `level` that will be asked of it."""

    likelihood: Likelihood
    level: float

    @cached_property
    def grid(self) -> Array:
        likelihood = self.likelihood
        # A curve is cheap for one bin, and there it may graze the level: use finer steps.
        ratio = 1.01 if len(likelihood.tau) == 1 else 1.08
        reach = self.level * (2 if likelihood.systematics else 1.2)
        for _ in range(8):
            grid = covering_grid(likelihood.yields, likelihood.luminosity_per_fb, reach, ratio)
            if likelihood.squared_significance(grid[[0, -1]]).min() > self.level**2:
                break
            reach *= 3
        return grid

    @cached_property
    def significance(self) -> Array:
        return np.sqrt(self.likelihood.squared_significance(self.grid))

    def interval(self, level: float) -> Range:
        return central_range(self.grid, self.significance, level)

    def error(self, limit: float) -> float:
        """The Monte Carlo error of a limit, from the covariance of the yields."""
        if not np.isfinite(limit):
            return np.inf
        yields = self.likelihood.yields
        gradient = significance_gradient(yields.at(limit), yields.terms_fb[:, 0], limit)
        variance = np.einsum("bi,bij,bj->", gradient, yields.covariance, gradient)
        statistical = replace(self.likelihood, systematics=None)
        squared = statistical.squared_significance(np.array([limit]))[0]
        relative = statistical.luminosity_per_fb * np.sqrt(abs(variance)) / max(squared, 1e-12) / 2
        i = np.clip(np.searchsorted(self.grid, limit), 1, len(self.grid) - 1)
        slope = np.diff(self.significance[i - 1 : i + 1]) / np.diff(self.grid[i - 1 : i + 1])
        level = np.interp(limit, self.grid, self.significance)
        return float(level * relative / max(abs(slope[0]), 1e-300))

    def gain(self, level: float, width: float) -> float:
        """By what factor the luminosity can fall before the interval is wider than `width`.

        0 if a thousand times the luminosity would not be enough.
        """
        if not np.isfinite(width):
            return np.inf
        low, high = 1e-3, 1e3
        for _ in range(18):
            gain = np.sqrt(low * high)
            lower, upper = central_range(self.grid, np.sqrt(self._squared_at(1 / gain)), level)
            low, high = (gain, high) if upper - lower <= width else (low, gain)
        return float(np.sqrt(low * high)) if low > 1e-3 else 0.0

    def _squared_at(self, fraction: float) -> Array:
        """S^2 at a fraction of the luminosity."""
        statistical, third, full = self._dilutions
        if fraction < 1 / 3:
            return fraction * statistical / (1 + 3 * fraction * (third - 1))
        return fraction * statistical / (third + 1.5 * (fraction - 1 / 3) * (full - third))

    @cached_property
    def _dilutions(self) -> tuple[Array, Array, Array]:
        """S^2 without systematics, and the factor lost to them at 1/3 of and at full luminosity.

        That factor is linear in the luminosity for one nuisance, and nearly so for several.
        """
        likelihood, full = self.likelihood, self.significance**2
        if not likelihood.systematics:
            return full, np.ones(1), np.ones(1)
        lower = replace(likelihood, luminosity_per_fb=likelihood.luminosity_per_fb / 3)
        statistical = replace(likelihood, systematics=None).squared_significance(self.grid)
        third = np.maximum(statistical / (3 * lower.squared_significance(self.grid) + 1e-9), 1)
        return statistical, third, np.maximum(statistical / (full + 1e-9), third)
