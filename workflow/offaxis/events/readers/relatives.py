"""Parents and copies among a table's momenta, recognised by their values in its first rows.

Momenta are (rows, 3), with NaN where a row has none.
"""

from collections.abc import Mapping

import numpy as np

from offaxis.arrays import Array

# A vertex fit or a calibration moves a momentum by less than this share.
REFITTED = 0.03
ROUNDED = 0.002
ROWS = 16
MOST_PRODUCTS = 15  # all their subsets are tried


def find_duplicate[Key](momenta: Array, others: Mapping[Key, Array]) -> Key | None:
    return next((key for key, p in others.items() if _mismatch(momenta, p) < REFITTED), None)


def find_products[Key](momenta: Array, others: Mapping[Key, Array], strict: bool) -> list[Key]:
    """Two or more of the others that add up to `momenta`; if `strict`, up to rounding alone."""
    rows = np.flatnonzero(np.isfinite(momenta).all(axis=1))[:ROWS]
    keys = list(others)[:MOST_PRODUCTS]
    # Bit i of a subset's index says whether it holds keys[i].
    sums = np.zeros((1, len(rows), 3))
    for key in keys:
        sums = np.concatenate([sums, sums + np.nan_to_num(others[key][rows])])
    mismatches = _mismatch(momenta[rows], sums)
    mismatches[np.bitwise_count(np.arange(len(sums))) < 2] = np.inf
    best = int(mismatches.argmin())
    if mismatches[best] < (ROUNDED if strict else REFITTED):
        return [key for bit, key in enumerate(keys) if best >> bit & 1]
    return []


def _mismatch(momenta: Array, others: Array) -> Array:
    """The typical relative difference. It counts apart across the beam, where boosts leave it."""
    with np.errstate(invalid="ignore", divide="ignore"):
        whole, across = (
            np.linalg.norm((others - momenta)[..., :axes], axis=-1)
            / np.linalg.norm(momenta[..., :axes], axis=-1)
            for axes in (3, 2)
        )
    differences = np.fmax(whole, across)[..., np.isfinite(momenta).all(axis=1)]
    if not differences.shape[-1]:
        return np.full(differences.shape[:-1], np.inf)
    return np.median(np.nan_to_num(differences, nan=1e9, posinf=1e9), axis=-1)
