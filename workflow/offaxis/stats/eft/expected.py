"""Expected limits at a significance S, their Monte Carlo errors, and the luminosity gain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import Range, central_range, covering_grid
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.significance import significance_gradient
from offaxis.stats.eft.yields import Yields

ERROR_SIGMAS = 3
RUNG, MOST_RUNGS = 2.0, 10


@dataclass(frozen=True)
class Curve:
    """S over the coefficient, up to the highest `level` that will be asked of it."""

    likelihood: Likelihood
    level: float
    replicas: Sequence[Yields] = ()  # the same analysis, trained again
    _errors: dict[float, Array] = field(default_factory=dict, init=False)
    _dilutions: dict[int, Array] = field(default_factory=dict, init=False)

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
        statistical = np.sqrt(self._statistical) + 1e-12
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

        It is 0 or infinite if that takes a change by more than RUNG^MOST_RUNGS = 1024.
        """

        def suffices(fraction: float, dilution: Array) -> bool:
            significance = np.sqrt(fraction * self._statistical / dilution)
            lower, upper = central_range(self.grid, significance, level)
            return upper - lower <= width

        rung = 0
        step = -1 if suffices(1, self._dilution(0)) else 1
        while suffices(RUNG ** (rung + step), self._dilution(rung + step)) == (step < 0):
            rung += step
            if abs(rung) == MOST_RUNGS:
                return np.inf if step < 0 else 0.0
        # Between two rungs, the dilution is linear in the luminosity: exactly so for one nuisance.
        rung = min(rung, rung + step)
        below, above = self._dilution(rung), self._dilution(rung + 1)
        low, high = 1.0, RUNG
        for _ in range(12):
            middle = (low + high) / 2
            dilution = below + (above - below) * (middle - 1) / (RUNG - 1)
            low, high = (low, middle) if suffices(middle * RUNG**rung, dilution) else (middle, high)
        failing = np.sqrt(low * RUNG**rung * self._statistical / dilution)
        if failing[[0, -1]].min() < level and self.grid[-1] < width and self.level < 1000:
            return replace(self, level=4 * self.level).gain(level, width)  # the grid was too short
        return float(2 / (low + high) / RUNG**rung)

    @cached_property
    def _statistical(self) -> Array:
        """S^2 without systematics, which is proportional to the luminosity."""
        return replace(self.likelihood, systematics=None).squared_significance(self.grid)

    def _dilution(self, rung: int) -> Array:
        """The factor that systematics take from S^2 at RUNG^rung times the luminosity."""
        if not self.likelihood.systematics:
            return np.ones(1)
        if rung not in self._dilutions:
            luminosity = RUNG**rung * self.likelihood.luminosity_per_fb
            scaled = replace(self.likelihood, luminosity_per_fb=luminosity)
            squared = scaled.squared_significance(self.grid) if rung else self.significance**2
            self._dilutions[rung] = np.maximum(RUNG**rung * self._statistical / (squared + 1e-9), 1)
        return self._dilutions[rung]
