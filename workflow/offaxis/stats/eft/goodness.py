"""A test of the SM that needs no signal model."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.likelihood import NUISANCES, Likelihood
from offaxis.stats.eft.yields import sum_groups

TOYS_AT_ONCE = 1000


def sm_p_values(
    likelihood: Likelihood, counts: Array, groupings: Sequence[Array], toys: int, seed: int
) -> tuple[Array, float]:
    """The p-value of the deviance from the SM in each grouping of the bins, and the global one.

    Coarse groups see a broad excess and fine ones a narrow one. The global p-value is that of the
    smallest, among the same toys. None can fall below 1 / (toys + 1).
    """
    rng = np.random.default_rng(seed)
    tests = [
        Likelihood(
            likelihood.yields.merged(g), likelihood.luminosity_per_fb, likelihood.systematics
        )
        for g in groupings
    ]

    def deviances(rows: Array) -> list[Array]:
        pairs = zip(tests, groupings, strict=True)
        return [test.deviance(sum_groups(rows.T, groups).T, 0.0) for test, groups in pairs]

    values = [deviances(counts[None])]
    for start in range(0, toys, TOYS_AT_ONCE):
        size = min(TOYS_AT_ONCE, toys - start)
        means = np.tile(likelihood.expected(0.0), (size, 1))
        if likelihood.systematics:
            means = likelihood.varied(np.zeros(1), rng.standard_normal((size, NUISANCES)))[0]
            means *= rng.gamma(likelihood.tau, 1 / likelihood.tau, means.shape)
        values.append(deviances(rng.poisson(means)))
    # The observed counts are the first column, ranked among the toys as each toy is.
    local = np.array([len(v) - np.searchsorted(np.sort(v), v - 1e-6) for v in np.hstack(values)])
    smallest = local.min(axis=0)
    return local[:, 0] / (toys + 1), float((smallest <= smallest[0]).mean())


def to_sigma(p_value: float) -> float:
    return max(0.0, -NormalDist().inv_cdf(min(p_value, 0.5)))
