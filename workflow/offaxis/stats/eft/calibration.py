"""95% intervals from the profile likelihood ratio t(f) = -2 ln[L(f) / max L].

t is not chi-squared distributed, because a parabola folds the coefficient back on itself. So the
critical value at each f comes from toys, as in Feldman and Cousins (physics/9711021).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.intervals import Range, allowed_ranges
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.toys import Toys
from offaxis.stats.quantiles import weighted_quantiles

CONFIDENCE = 0.95
# Critical values are raised by this many of their own errors, so that toy noise cannot undercover.
SAFETY = 1.5
BAND_LEVELS = np.array([0.02275, 0.15866, 0.5, 0.84134, 0.97725])
REACH_SIGMA = 6
STEP_SIGMA = 0.35
MOST_POINTS = 121
T_STEP, T_BINS = 0.02, 750
REDRAWS = 20


def toy_grid(likelihood: Likelihood, counts: Array, grid: Array) -> Array:
    """Points about equally many sigma apart, wherever the counts do not rule f far out."""
    widest = 1e6 * grid[-1]
    for _ in range(40):
        deviance = likelihood.deviance(counts, grid)
        sigma = np.sqrt(deviance - deviance.min())
        if sigma[[0, -1]].min() < REACH_SIGMA - 1 and grid[-1] < widest:
            wider = grid[-1] * 1.1 ** np.arange(1, 9)
            grid = np.concatenate([-wider[::-1], grid, wider])
            continue
        steps = np.sqrt(np.abs(likelihood.deviance(likelihood.expected(grid[1:]), grid[:-1])))
        # By the triangle inequality, nothing within the other steps comes near the counts.
        live = sigma[1:] + sigma[:-1] - steps < 2 * REACH_SIGMA
        coarse = live & (steps > max(2.0, steps @ live / MOST_POINTS))
        if not coarse.any():
            break
        position = np.concatenate([[0], np.cumsum(1 + 3 * coarse)])
        grid = np.interp(np.arange(position[-1] + 1), position, grid)
    return _even_steps(grid, steps * live, np.diff(grid) * live)


def _even_steps(grid: Array, sigmas: Array, widths: Array) -> Array:
    """Some points go by width, since near a parabola's vertex f moves while the yields do not."""
    measure = sigmas + 0.25 * sigmas.sum() * widths / widths.sum()
    first, last = np.flatnonzero(widths)[[0, -1]]
    position = np.concatenate([[0], np.cumsum(measure)])[first : last + 2]
    points = int(np.clip(position[-1] / STEP_SIGMA, 15, MOST_POINTS))
    even: Array = np.interp(np.linspace(0, position[-1], points), position, grid[first : last + 2])
    if widths[np.clip(np.searchsorted(grid, 0) - 1, 0, len(widths) - 1)]:
        even[np.abs(even).argmin()] = 0
    return even


@dataclass(frozen=True)
class Calibration:
    likelihood: Likelihood
    grid: Array
    toys: Toys

    @classmethod
    def around(cls, counts: Array, curve: Curve, toys: int, seed: int) -> Self:
        """Calibrate the curve's likelihood wherever the counts leave f possible."""
        grid = toy_grid(curve.likelihood, counts, curve.grid)
        return cls(curve.likelihood, grid, Toys.draw(curve.likelihood, grid, toys, seed))

    @cached_property
    def _critical_values(self) -> Array:
        """At each point: with the safety margin, then without."""
        weights, points = self.toys.weights, len(self.grid)
        bins = (np.minimum(self.toys.statistic, (T_BINS - 1) * T_STEP) * (1 / T_STEP)).astype(
            np.intp
        )
        bins += T_BINS * np.arange(points)[:, None]
        shares = np.bincount(bins.ravel(), weights.ravel(), points * T_BINS).reshape(points, -1)
        error = np.sqrt(CONFIDENCE * (1 - CONFIDENCE) * np.einsum("pt,pt->p", weights, weights))
        levels = np.minimum(CONFIDENCE + np.outer([SAFETY, 0], error), 0.999)
        return T_STEP * (1 + (shares.cumsum(axis=1) < levels[:, :, None]).sum(axis=2))

    def ranges(self, counts: Array) -> tuple[float, list[Range]]:
        """The best-fit coefficient and the allowed ranges for observed counts."""
        return self._ranges(self.likelihood, counts, self._critical_values[0])

    def observed_errors(self, counts: Array, seed: int) -> Array:
        """On the outermost ends: from the toys, and from yields redrawn within their errors."""
        rng, (safe, plain) = np.random.default_rng(seed), self._critical_values

        def ends(likelihood: Likelihood, critical: Array) -> Array:
            ranges = self._ranges(likelihood, counts, critical)[1]
            return np.clip([ranges[0][0], ranges[-1][1]], self.grid[0], self.grid[-1])

        redrawn = (self.likelihood.with_yields(lambda x: x.redrawn(rng)) for _ in range(REDRAWS))
        from_simulation = np.std([ends(other, safe) for other in redrawn], axis=0, ddof=1)
        from_toys = (ends(self.likelihood, safe) - ends(self.likelihood, plain)) / SAFETY
        return np.hypot(from_simulation, from_toys)

    def _ranges(
        self, likelihood: Likelihood, counts: Array, critical: Array
    ) -> tuple[float, list[Range]]:
        fine = np.interp(np.arange(0, len(self.grid) - 0.9, 0.25), range(len(self.grid)), self.grid)
        deviance = likelihood.deviance(counts, fine)
        excess = deviance - deviance.min() - np.interp(fine, self.grid, critical)
        ranges = allowed_ranges(fine, excess)
        joined = ranges[:1]
        for lower, upper in ranges[1:]:
            # Counts are whole numbers, which makes critical values jagged: close the small holes.
            if excess[(fine > joined[-1][1]) & (fine < lower)].max() < 0.5:
                lower = joined.pop()[0]
            joined.append((lower, upper))
        return float(fine[deviance.argmin()]), joined

    def expected_bands(self) -> tuple[Array, Array]:
        """If the SM is true: the quantiles of the outermost (lower, upper) ends at BAND_LEVELS,
        from the tightest to the weakest, and the errors that the toys leave on their medians."""
        weights = self.toys.weights[np.abs(self.grid).argmin()]
        likely = np.flatnonzero(weights > 0.01 * weights.max())
        statistic, bands = self.toys.statistic[:, likely], []
        for critical in self._critical_values:
            excess = np.sqrt(statistic) - np.sqrt(critical)[:, None]
            ends = (
                _first_crossing(self.grid, excess),
                _first_crossing(self.grid[::-1], excess[::-1]),
            )
            bands.append(
                [
                    sign * weighted_quantiles(sign * end, weights[likely], BAND_LEVELS)
                    for sign, end in zip((-1, 1), ends, strict=True)
                ]
            )
        safe, plain = np.array(bands)
        effective_toys = 1 / (weights @ weights)
        median_errors = 1.25 * np.abs(safe[:, 3] - safe[:, 1]) / 2 / np.sqrt(effective_toys)
        return safe, np.hypot(median_errors, (safe - plain)[:, 2] / SAFETY)


def _first_crossing(grid: Array, excess: Array) -> Array:
    """For each column of `excess`, where it first falls below zero."""
    inside = (excess < 0).argmax(axis=0)
    outside, columns = np.maximum(inside - 1, 0), np.arange(excess.shape[1])
    before, after = excess[outside, columns], excess[inside, columns]
    fraction = before / np.where(inside > 0, before - after, np.inf)
    return grid[outside] + (grid[inside] - grid[outside]) * fraction
