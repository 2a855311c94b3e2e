"""Pseudo-experiments along a grid of coefficients, and their likelihoods at all of its points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.likelihood import NUISANCES, Likelihood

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
    pairs = likelihood.profile(np.repeat(means, len(grid), axis=0), np.tile(grid, len(truths)))
    deviances, expected, theta = (x.reshape(len(truths), len(grid), -1) for x in pairs)
    blocks = []
    for truth, mean in enumerate(means):
        log_gamma = np.log1p((mean - expected[truth]) / (expected[truth] + likelihood.tau))
        slopes = (np.log(expected[truth] / mean) + log_gamma).astype(np.float32)
        block = slopes @ (_poisson(mean, each, rng) - mean[:, None]).astype(np.float32)
        if likelihood.systematics:
            block += theta[truth] @ rng.standard_normal((NUISANCES, each))
        if (mean / likelihood.tau).max() > NEGLIGIBLE_SIMULATION_NOISE:
            block += (log_gamma * np.sqrt(likelihood.tau)) @ rng.standard_normal((len(mean), each))
        blocks.append(block - deviances[truth].astype(np.float32) / 2)
    return np.hstack(blocks)


def _poisson(means: Array, toys: int, rng: np.random.Generator) -> Array:
    """(bins, toys) counts. With few events a bin, it is faster to deal them out among the toys."""
    if means.mean() > 8:
        return rng.poisson(means[:, None], (len(means), toys))
    slots = np.repeat(toys * np.arange(len(means)), rng.poisson(toys * means))
    slots += rng.integers(toys, size=len(slots), dtype=np.uint32)
    return np.bincount(slots, minlength=len(means) * toys).reshape(-1, toys)
