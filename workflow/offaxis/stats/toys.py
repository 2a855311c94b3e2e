"""Pseudo-experiments along a grid of coefficients, and their likelihoods at all of its points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.likelihood import NUISANCES, Likelihood


@dataclass(frozen=True)
class Toys:
    """One set of toys serves every point of the grid, through likelihood-ratio weights."""

    origin: Array  # the point at which each toy was drawn
    residuals: Array  # (bins, toys): counts less their expectation
    poisson_log_likelihood: Array  # (points, toys), zero at each toy's best point
    weights: Array  # (points, toys); each row sums to 1
    seed: int

    @classmethod
    def draw(cls, expected: Array, size: int, seed: int) -> Self:
        """`expected` is (points, bins)."""
        each, rng = -(-size // len(expected)), np.random.default_rng(seed)
        origin = np.repeat(np.arange(len(expected)), each)
        residuals = np.hstack(
            [(_poisson(means, each, rng) - means[:, None]).astype(np.float32) for means in expected]
        )
        log_ratio = np.log(expected / expected[len(expected) // 2])
        asimov = log_ratio @ expected.T - expected.sum(axis=1)[:, None]
        log_likelihood = _linear(log_ratio, residuals, asimov - asimov.max(axis=0), origin)
        log_likelihood -= log_likelihood.max(axis=0)
        weights = np.exp(np.maximum(log_likelihood, -40))
        weights /= weights.sum(axis=0)
        weights /= weights.sum(axis=1, keepdims=True)
        return cls(origin, residuals, log_likelihood, weights, seed)

    def statistic(self, likelihood: Likelihood, grid: Array) -> Array:
        """(points, toys): t = -2 ln[L(f) / max L]."""
        if not likelihood.systematics:
            return -2 * self.poisson_log_likelihood
        profiled = self._profiled_log_likelihood(likelihood, grid)
        return 2 * (profiled.max(axis=0) - profiled)

    def _profiled_log_likelihood(self, likelihood: Likelihood, grid: Array) -> Array:
        """One Newton step in the nuisances, which makes the profile linear in the counts.

        The auxiliary measurements fluctuate from toy to toy, as the counts do.
        """
        rng = np.random.default_rng([self.seed, 1])
        expected, slopes = likelihood.varied(grid, np.zeros((len(grid), NUISANCES)))
        tau, reference = likelihood.tau, expected[len(grid) // 2]
        softening = tau / (expected + tau)
        residuals = self.residuals
        if (expected / tau).max() > 0.02:
            # To first order, a fluctuation of the simulation is the opposite one of the counts.
            spread = (expected / np.sqrt(tau)).astype(np.float32).T[:, self.origin]
            residuals = residuals + spread * rng.standard_normal(residuals.shape, np.float32)
        simulation = np.log1p((expected - reference) / (reference + tau))
        log_ratio = np.log(expected / reference) - simulation
        asimov = log_ratio @ expected.T - (simulation @ tau)[:, None]
        log_likelihood = _linear(log_ratio, residuals, asimov - asimov.max(axis=0), self.origin)

        whitening = np.linalg.inv(np.linalg.cholesky(likelihood.information(expected, slopes)))
        pulls = whitening @ (slopes * softening[:, None])
        # With the power 2/3, a squared difference matches the Poisson deviance to third order.
        scaled = 1.5 * pulls * np.cbrt(expected)[:, None]
        power = np.cbrt(expected) ** 2
        mean = scaled @ power.T - (scaled @ power[:, :, None])
        constraints = rng.standard_normal((NUISANCES, len(self.origin)), np.float32)
        for k in range(NUISANCES):
            gradient = _linear(pulls[:, k], residuals, mean[:, k], self.origin)
            gradient += whitening[:, k].astype(np.float32) @ constraints
            log_likelihood += 0.5 * gradient * gradient
        return log_likelihood


def _poisson(means: Array, toys: int, rng: np.random.Generator) -> Array:
    """(bins, toys) counts. With few events a bin, it is faster to deal them out among the toys."""
    if means.mean() > 8:
        return rng.poisson(means[:, None], (len(means), toys))
    slots = np.repeat(toys * np.arange(len(means)), rng.poisson(toys * means))
    slots += rng.integers(toys, size=len(slots), dtype=np.uint32)
    return np.bincount(slots, minlength=len(means) * toys).reshape(-1, toys)


def _linear(factors: Array, residuals: Array, means: Array, origin: Array) -> Array:
    """A linear function of the counts. Single precision serves once its mean is set apart."""
    values: Array = np.dot(factors.astype(np.float32), residuals)
    return values + np.repeat(means.astype(np.float32), len(origin) // means.shape[1], axis=1)
