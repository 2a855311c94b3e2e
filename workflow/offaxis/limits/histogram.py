"""Sum the weights of the scan sample, and their products, in the bins of a method."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from offaxis.arrays import Array
from offaxis.events.parquet import read_metadata
from offaxis.limits.methods.interface import Binning
from offaxis.limits.selected import Selected, iterate_selected

ROWS_AT_ONCE = 32768
_FIRST, _SECOND = np.triu_indices(3)
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])


def histogram(
    path: Path, replicas: Sequence[Binning], energy_scale: float, truth: bool = False
) -> list[dict[str, Any]]:
    """For each replica, sums in fb whose first axis is: evaluation events, tuning events, all.

    The first two are scaled up to the whole sample. `terms` is (3, operators, bins, 3 terms) and
    `covariance` is its Monte Carlo covariance. The first replica also has `shift`, the change of
    `terms` with the energy scale, and, if the operators share its bins, the `cross` terms and the
    `points` of the scans that came as samples.
    """
    totals: list[dict[str, Any]] = [{"positions": replica.positions} for replica in replicas]
    for batch in iterate_selected(path, truth):
        for start in range(0, len(batch.part), ROWS_AT_ONCE):
            chunk = _Chunk(batch, slice(start, start + ROWS_AT_ONCE))
            for total, replica in zip(totals, replicas, strict=True):
                chunk.add_to(total, replica, energy_scale if total is totals[0] else None)
    metadata = read_metadata(path)
    for total in totals:
        total["covariance"] = total["covariance"][..., _SYMMETRIC]
        total["layout"] = {name: metadata[name] for name in ("operators", "pairs", "points")}
    return totals


class _Chunk:
    """Events of one part, with the weights that every replica needs worked out once."""

    def __init__(self, batch: Selected, rows: slice) -> None:
        self.layout = batch.metadata["parts"][batch.part[0]]
        self.matrices = np.array(self.layout["terms"])
        self.features, self.margin = batch.features[rows], batch.margin[rows]
        self.is_tuning = batch.is_tuning[rows]
        self.weights = batch.weights[rows, : self.matrices.shape[2]].astype(np.float64)
        self.scales = np.vstack([np.diag(self.layout["scales"]), [1, 1]])
        self.products = {}
        for index in np.flatnonzero(self.matrices.any(axis=(1, 2))):
            terms = self.matrices[index] @ self.weights.T
            self.products[index] = np.ascontiguousarray((terms[_FIRST] * terms[_SECOND]).T)

    def add_to(self, total: dict[str, Any], binning: Binning, energy_scale: float | None) -> None:
        one_hots = self._one_hots(binning, 1.0)
        covariance = np.zeros((3, len(self.matrices), len(binning.positions), len(_FIRST)))
        for index, products in self.products.items():
            covariance[:, index] = self._sum(one_hots[index % len(one_hots)], products, power=2)
        sums = {"terms": self._terms(one_hots), "covariance": covariance}
        if energy_scale:
            up, down = (self._one_hots(binning, 1 + sign * energy_scale) for sign in (1, -1))
            sums["shift"] = (self._terms(up) - self._terms(down)) / 2
        if energy_scale is not None and len(one_hots) == 1:
            columns, squares = (self._sum(one_hots[0], self.weights**n, power=n) for n in (1, 2))
            cross, points = (
                np.reshape(self.layout[name], (-1, self.weights.shape[1])).T
                for name in ("cross", "points")
            )
            sums.update(cross=columns @ cross, points=columns @ points, variances=squares @ points)
        for name, value in sums.items():
            total[name] = total.get(name, 0) + value

    def _one_hots(self, binning: Binning, scale: float) -> list[csc_array]:
        """Matrices that sum the events in the fit region into bins, tuning events apart."""
        size, events = len(binning.positions), len(self.margin)
        inside = (self.margin * scale > 1).astype(np.float64)
        return [
            csc_array(
                (inside, bins + size * self.is_tuning, np.arange(events + 1)), (2 * size, events)
            )
            for bins in binning.assign(self.features * scale)
        ]

    def _sum(self, one_hot: csc_array, values: Array, power: int = 1) -> Array:
        halves = (one_hot @ values).reshape(2, -1, values.shape[1])
        return np.tensordot(self.scales**power, halves, 1)

    def _terms(self, one_hots: list[csc_array]) -> Array:
        columns = np.stack([self._sum(one_hot, self.weights) for one_hot in one_hots], axis=1)
        return columns @ self.matrices.transpose(0, 2, 1)


def count_events(path: Path, binning: Binning) -> Array:
    """The observed events in each bin: one row, or a row for each operator."""
    regions = (batch.take(batch.margin > 1) for batch in iterate_selected(path))
    size = len(binning.positions)
    counts = [
        [np.bincount(bins, minlength=size) for bins in binning.assign(region.features)]
        for region in regions
        if len(region.part)
    ]
    return np.sum(counts, axis=0)


def score_sample(
    scan: Path, replicas: Sequence[Any], observed: Sequence[Path], energy_scale: float, truth: bool
) -> dict[str, Any]:
    """One entry of `Energy.scored`."""
    scored: dict[str, Any] = {
        "histograms": histogram(scan, replicas, energy_scale, truth) if replicas else [],
        "sample": read_metadata(scan),
    }
    if replicas and hasattr(replicas[0], "cuts"):
        scored["cuts"] = [replica.cuts for replica in replicas]
    for path in observed:
        scored["observed"] = count_events(path, replicas[0])
    return scored
