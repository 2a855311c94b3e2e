"""Halves of a sample, so that no model judges an event that it was trained on."""

import numpy as np

from offaxis.arrays import Array


def fold_of(rows: Array, folds: int) -> Array:
    """A hash of the row number, so that no pattern in the file can line up with the folds."""
    mixed = (rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(63)
    return mixed.astype(np.int64) % folds
