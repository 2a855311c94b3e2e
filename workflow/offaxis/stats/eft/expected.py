"""Expected limits at a significance S, their Monte Carlo errors, and the luminosity gain."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import (
    Range,
    allowed_ranges,
    central_range,
    covering_grid,
    split_ranges,
)
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.monomials import powers
from offaxis.stats.eft.significance import squared_significance, squared_significance_variance
from offaxis.stats.eft.yields import cross_sections

ERROR_SIGMAS = 3
SMOOTH_FROM_BINS = 100
RUNG, MOST_RUNGS = 2.0, 10


@dataclass(frozen=True)
class Curve:
    """S over one coefficient, up to the highest `level` that will be asked of it."""

    likelihood: Likelihood
    level: float
    replicas: Sequence[Array] = ()  # the (bins, 3) events of the same analysis, trained again
    _errors: dict[float, Array] = field(default_factory=dict, init=False)
    _ranges: dict[float, list[Range]] = field(default_factory=dict, init=False)
    _dilutions: dict[int, Array] = field(default_factory=dict, init=False)

    def interval(self, level: float) -> Range:
        """The limits on f: the values nearest zero at which S reaches `level`, where

            S^2 = 2 sum over bins [(N_bg + N_s) ln(1 + N_s / N_bg) - N_s],
            N_bg = L sigma_SM,    N_s = L (f sigma_int + f^2 sigma_NP)

        (arXiv:2304.01505, for one bin). With systematics, N_bg is profiled over them.

        >>> from offaxis.stats.eft.likelihood import Channel, Yields
        >>> yields = Yields(["f"], ["main"], np.array([[[100.0, 0, 1]]]), np.zeros((1, 1, 3, 3)))
        >>> _, upper = Curve(Likelihood([Channel("one", yields, 1)]), 2).interval(2)
        >>> round(upper**2, 1)  # signal events on top of 100
        20.7
        """
        return split_ranges(self.ranges(level))[0]

    def ranges(self, level: float) -> list[Range]:
        """All that S < `level` allows. The ends from the grid are refined with one more step."""
        if level not in self._ranges:
            rough = np.ravel(allowed_ranges(self.grid, self.significance - level))
            ends = rough[np.isfinite(rough)]
            at_ends = np.sqrt(self.likelihood.squared_significance(ends)) if len(ends) else ends
            grid, order = np.unique(np.append(self.grid, ends), return_index=True)
            excess = np.append(self.significance, at_ends)[order] - level
            self._ranges[level] = allowed_ranges(grid, excess)
        return self._ranges[level]

    @cached_property
    def grid(self) -> Array:
        likelihood = self.likelihood
        # A curve is cheap for one bin, and there it may graze the level: use finer steps.
        ratio = 1.01 if len(likelihood.sm) <= len(likelihood.channels) else 1.08
        reach = self.level * (2 if likelihood.has_systematics else 1.2)
        for _ in range(8):
            grid = covering_grid(likelihood.terms, reach, ratio)
            if likelihood.squared_significance(grid[[0, -1]]).min() > self.level**2:
                break
            reach *= 3
        return grid

    @cached_property
    def significance(self) -> Array:
        if not self.likelihood.has_systematics:
            return np.sqrt(self._statistical)
        return np.sqrt(self.likelihood.squared_significance(self.grid))

    @cached_property
    def _statistical(self) -> Array:
        """S^2 without systematics, which is proportional to the luminosity."""
        return self._summed_over_bins(self.likelihood.terms)

    def _summed_over_bins(self, terms: Array) -> Array:
        background = terms[:, 0]
        signal = cross_sections(terms, powers(self.grid)) - background
        return squared_significance(signal, background).sum(axis=1)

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
        likelihood, statistical = self.likelihood, np.sqrt(self._statistical) + 1e-12
        variance = squared_significance_variance(
            likelihood.expected(self.grid), likelihood.sm, powers(self.grid), likelihood.covariance
        )
        error = np.sqrt(variance.sum(axis=1)) / (2 * statistical)
        if self.replicas:
            others = np.sqrt([self._summed_over_bins(terms) for terms in self.replicas])
            error = np.hypot(error, np.std([statistical, *others], axis=0, ddof=1))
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

    def _dilution(self, rung: int) -> Array:
        """The factor that systematics take from S^2 at RUNG^rung times the luminosity."""
        if not self.likelihood.has_systematics:
            return np.ones(1)
        if rung not in self._dilutions:
            scaled = self.likelihood.scaled(RUNG**rung)
            # With many bins it is slow to find and smooth, so every third point serves.
            is_smooth = rung and len(scaled.sm) > SMOOTH_FROM_BINS
            some = np.flatnonzero(self.grid)[:: 3 if is_smooth else 1]
            squared = (
                scaled.squared_significance(self.grid[some])
                if rung
                else self.significance[some] ** 2
            )
            factors = np.maximum(RUNG**rung * self._statistical[some] / (squared + 1e-9), 1)
            self._dilutions[rung] = np.interp(self.grid, self.grid[some], factors)
        return self._dilutions[rung]
