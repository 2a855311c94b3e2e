"""Pseudo-experiments along a grid of coefficients, and their likelihoods at all of its points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.likelihood import Likelihood

POINTS_A_TRUTH = 3  # toys are drawn about one sigma apart
NEGLIGIBLE_SIMULATION_NOISE = 0.02  # as a share of the Poisson variance


@dataclass(frozen=True)
class Toys:
    """One set of toys serves every point of the grid, through likelihood-ratio weights."""

    statistic: Array  # (points, toys): t = -2 ln[L(f) / max L]
    weights: Array  # (points, toys); each row sums to 1

    @classmethod
    def draw(cls, likelihood: Likelihood, grid: Array, size: int, seed: int) -> Self:
        truths = slice(None, None, POINTS_A_TRUTH)
        log_likelihood = _log_likelihoods(likelihood, grid, grid[truths], size, seed)
        log_likelihood -= log_likelihood.max(axis=0)
        weights = np.exp(np.maximum(log_likelihood, -40))
        weights /= weights[truths].sum(axis=0)
        weights /= weights.sum(axis=1, keepdims=True)
        return cls(-2 * log_likelihood, weights)


def _log_likelihoods(
    likelihood: Likelihood, grid: Array, truths: Array, size: int, seed: int
) -> Array:
    """(points, toys), up to a constant for each toy.

    The nuisances are profiled once for each truth's expected counts. At those values ln L is
    linear in a toy's fluctuations: of the counts, and of the auxiliary measurements. That is exact
    without systematics, and right to first order in the fluctuations with them.
    """
    rng, each = np.random.default_rng(seed), -(-size // len(truths))
    means = likelihood.expected(truths)
    variance, blocks, theta = likelihood.gamma_variance, [], None
    for mean in means:
        best = likelihood.profile(mean, grid, start=theta)
        theta = best.theta  # the next truth is close to this one
        slopes = np.log(best.expected / mean).astype(np.float32)
        block = slopes @ np.subtract(_poisson(mean, each, rng), mean[:, None], dtype=np.float32)
        if likelihood.nuisances.count:
            block += best.theta @ rng.standard_normal((likelihood.nuisances.count, each))
        if (mean * variance).max() > NEGLIGIBLE_SIMULATION_NOISE:
            pulls = (best.gamma - 1) / np.sqrt(np.maximum(variance, 1e-15))
            block += pulls.astype(np.float32) @ rng.standard_normal((len(mean), each), np.float32)
        blocks.append(block - best.deviance[:, None].astype(np.float32) / 2)
    return np.hstack(blocks)


def _poisson(means: Array, toys: int, rng: np.random.Generator) -> Array:
    """(bins, toys) counts. With few events a bin, it is faster to deal them out among the toys."""
    if means.mean() > 8:
        return rng.poisson(means[:, None], (len(means), toys))
    slots = np.repeat(toys * np.arange(len(means)), rng.poisson(toys * means))
    slots += rng.integers(toys, size=len(slots), dtype=np.uint32)
    return np.bincount(slots, minlength=len(means) * toys).reshape(-1, toys)
