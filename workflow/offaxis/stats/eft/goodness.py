"""A test of the SM that needs no signal model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.yields import sum_groups

TOYS_AT_ONCE = 1000
Grouping = Sequence[Array]  # for each channel, the group of each bin


def sm_p_values(
    likelihood: Likelihood, counts: Array, groupings: Sequence[Grouping], toys: int, seed: int
) -> tuple[Array, float]:
    """The p-value of the deviance from the SM in each grouping of the bins, and the global one.

    Coarse groups see a broad excess and fine ones a narrow one. The global p-value is that of the
    smallest, among the same toys. None can fall below 1 / (toys + 1).
    """
    rng, sm = np.random.default_rng(seed), np.zeros(len(likelihood.operators))
    tests = [_grouped(likelihood, grouping) for grouping in groupings]

    def deviances(rows: Array) -> list[Array]:
        return [test.deviance(sum_groups(rows.T, groups).T, sm) for test, groups in tests]

    values = [deviances(counts[None])]
    for start in range(0, toys, TOYS_AT_ONCE):
        values.append(deviances(draw_counts(likelihood, sm, min(TOYS_AT_ONCE, toys - start), rng)))
    # The observed counts are the first column, ranked among the toys as each toy is.
    local = np.array([len(v) - np.searchsorted(np.sort(v), v - 1e-6) for v in np.hstack(values)])
    smallest = local.min(axis=0)
    return local[:, 0] / (toys + 1), float((smallest <= smallest[0]).mean())


def draw_counts(likelihood: Likelihood, point: Array, toys: int, rng: np.random.Generator) -> Array:
    """(toys, bins), each with its own draw of the nuisance parameters."""
    means = likelihood.varied(point, rng.standard_normal((toys, likelihood.nuisances.count)))
    gamma = 1 + np.sqrt(likelihood.gamma_variance) * rng.standard_normal(means.shape)
    return rng.poisson(means * np.maximum(gamma, 0))


def _grouped(likelihood: Likelihood, grouping: Grouping) -> tuple[Likelihood, Array]:
    """The likelihood of the groups, and the group of each bin of all channels."""
    channels, groups, first = [], [], 0
    for channel, own in zip(likelihood.channels, grouping, strict=True):
        channels.append(replace(channel, yields=channel.yields.merged(own)))
        groups.append(first + own)
        first += channels[-1].yields.bins
    return Likelihood(channels), np.concatenate(groups)
