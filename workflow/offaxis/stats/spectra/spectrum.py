"""A mass spectrum, as the fit takes it."""

from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError

MAX_BINS = 1_000_000
MOST_SCATTER = 1.3


@dataclass(frozen=True, eq=False)
class Spectrum:
    edges_gev: Array
    counts: Array  # sums of weights
    variances: Array | None = None  # sums of squared weights; None if every weight is 1
    threshold_gev: float = 0.0  # the least mass possible, from which smoothness is measured

    def __post_init__(self) -> None:
        edges, counts, variances = self.edges_gev, self.counts, self.variances
        if counts.ndim != 1 or edges.shape != (len(counts) + 1,):
            raise InputError(
                f"spectrum: edges of shape {edges.shape} do not fit counts of shape "
                f"{counts.shape}. Give one row of counts, and one edge more than counts."
            )
        if len(counts) > MAX_BINS:
            raise InputError(f"spectrum: {len(counts)} bins. Merge them to {MAX_BINS} or fewer.")
        _require(np.isfinite(edges), "an edge is not a finite number. Drop that bin")
        _require(np.diff(edges) > 0, "the edges do not rise. Sort the bins by mass")
        _require(np.isfinite(counts), "the count is not a finite number. Give 0 for an empty bin")
        if variances is None:
            _require(counts >= 0, "the count is negative. Give the variances of weighted events")
            return
        if variances.shape != counts.shape:
            raise InputError("spectrum: variances and counts differ in number. Give one a bin.")
        _require(np.isfinite(variances) & (variances >= 0), "give a variance of 0 or more")
        _require((variances > 0) | (counts == 0), "it has events but no variance. Give one")

    @classmethod
    def of(
        cls,
        edges_gev: Array,
        counts: Array,
        variances: Array | None = None,
        threshold_gev: float = 0.0,
    ) -> Spectrum:
        """From a user's numbers, which may be sums of weights that have lost their errors."""
        weighted = variances is not None and not np.array_equal(variances, counts)
        spectrum = cls(edges_gev, counts, variances if weighted else None, threshold_gev)
        if variances is None and (counts % 1 != 0).any() and _scatter(counts) > MOST_SCATTER:
            raise InputError(
                "spectrum: the counts are no whole numbers, and scatter more than counts do. "
                "For weighted events give the variances too, the sums of squared weights."
            )
        return spectrum

    @property
    def squared_weights(self) -> Array:
        return self.counts if self.variances is None else self.variances

    @property
    def entries(self) -> Array:
        """The effective number of events in each bin, (sum w)^2 / sum w^2, and 1 at least."""
        if self.variances is None:
            return self.counts
        filled = self.variances > 0
        return np.maximum(self.counts**2 / np.where(filled, self.variances, 1), filled)


def _scatter(counts: Array) -> float:
    """The scatter from bin to bin over Poisson's, in the quarter where it is largest."""
    filled = counts[counts > 0]
    bends = np.abs(np.diff(2 * np.sqrt(filled), 2)) / np.sqrt(6)  # 2 sqrt(n) has a variance of 1
    parts = np.array_split(bends, int(np.clip(len(bends) // 25, 1, 4)))
    return max(float(np.median(part)) / 0.6745 if len(part) else 0.0 for part in parts)


def _require(holds: Array, message: str) -> None:
    if not holds.all():
        raise InputError(f"spectrum, bin {np.argmin(holds) + 1}: {message}.")
