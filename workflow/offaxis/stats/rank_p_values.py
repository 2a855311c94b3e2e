"""From any score to a p-value, by its rank among held-out ordinary events."""

import numpy as np

from offaxis.arrays import Array


def p_values(scores: Array, held_out: Array) -> Array:
    """(1 + k) / (1 + n), where k of the n sorted `held_out` scores are at least as high.

    An ordinary event has p ≤ α with probability at most α, whatever the score.
    """
    order = np.argsort(scores)  # sorted look-ups stay in the cache
    below = np.empty(len(scores))
    below[order] = np.searchsorted(held_out, scores[order])
    return (1 + len(held_out) - below) / (1 + len(held_out))
