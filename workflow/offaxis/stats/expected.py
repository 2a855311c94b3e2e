"""Expected limits at a significance S, their Monte Carlo errors, and the luminosity gain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.intervals import Range, central_range, covering_grid
from offaxis.stats.likelihood import Likelihood
from offaxis.stats.significance import significance_gradient
from offaxis.stats.yields import Yields

ERROR_SIGMAS = 3


@dataclass(frozen=True)
class Curve:
    """S over the coefficient, up to the highest `level` that will be asked of it."""

    likelihood: Likelihood
    level: float
    replicas: Sequence[Yields] = ()  # the same analysis, trained again
    _errors: dict[float, Array] = field(default_factory=dict, init=False)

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

    def errors(self, level: float) -> Array:
        """The errors on (lower, upper), from the scan sample and from training.

        Where S grazes the level, a small change makes a limit jump. So the curve is moved by
        several times its error each way, and the shift of the limits is scaled back.
        """
        if level in self._errors:
            return self._errors[level]
        errors = self._errors[level] = np.abs(self.interval(level))
        for sigmas in (1, ERROR_SIGMAS):
            step = sigmas * self._significance_error
            wide, narrow = (
                np.array(central_range(self.grid, self.significance + sign * step, level))
                for sign in (-1, 1)
            )
            bounded = np.isfinite(wide)
            errors[bounded] = np.abs(wide[bounded] - narrow[bounded]) / (2 * sigmas)
        return errors

    @cached_property
    def _significance_error(self) -> Array:
        yields, luminosity = self.likelihood.yields, self.likelihood.luminosity_per_fb
        statistical = np.sqrt(self._dilutions[0]) + 1e-12
        gradient = significance_gradient(yields.at(self.grid), yields.terms_fb[:, 0], self.grid)
        gradient = gradient.transpose(1, 0, 2)
        variance = np.abs(np.einsum("bgi,bgi->g", gradient @ yields.covariance, gradient))
        error = luminosity * np.sqrt(variance) / (2 * statistical)
        if self.replicas:
            others = [
                Likelihood(y, luminosity).squared_significance(self.grid) for y in self.replicas
            ]
            error = np.hypot(error, np.std([statistical, *np.sqrt(others)], axis=0, ddof=1))
        return error * self.significance / statistical

    def gain(self, level: float, width: float) -> float:
        """By what factor the luminosity can fall before the interval is wider than `width`.

        0 if a thousand times the luminosity would not be enough.
        """
        if not np.isfinite(width):
            return np.inf
        low, high = 1e-3, 1e3
        for _ in range(16):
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
