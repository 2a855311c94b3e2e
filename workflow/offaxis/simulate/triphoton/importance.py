"""Importance sampling of the unit hypercube with a piecewise-constant density."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array

SHAPE = (12, 8, 14, 5)
CELLS = int(np.prod(SHAPE))
TABLE_SIZE = 2**19
_CORNERS = np.indices(SHAPE, np.float32).reshape(len(SHAPE), -1)
_WIDTHS = 1 / np.array(SHAPE, np.float32)[:, None]


@dataclass(frozen=True)
class Grid:
    """Each cell stands in a table as often as its probability asks, so a draw is one look-up."""

    table: Array
    inverse_density: Array

    @classmethod
    def from_importance(cls, importance: Array) -> Self:
        # Every cell keeps an entry: a poor estimate of importance then costs variance, not bias.
        entries = 1 + (importance / importance.sum() * TABLE_SIZE).astype(np.int64)
        table = np.repeat(np.arange(CELLS, dtype=np.int16), entries)
        return cls(table, (len(table) / CELLS / entries).astype(np.float32))

    @classmethod
    def adapted(cls, cells: Array, squared_integrand: Array) -> Self:
        """The grid of least variance, from a uniform pilot run."""
        importance = np.sqrt(np.bincount(cells, squared_integrand, CELLS)).reshape(SHAPE)
        # The pilot may have missed the sliver of a cell that lies inside the cuts.
        padded = np.pad(importance, 1)
        inner = (slice(1, -1),) * len(SHAPE)
        neighbours = [np.roll(padded, step, axis)[inner] for step in (1, -1) for axis in range(4)]
        return cls.from_importance(np.maximum(importance, 0.15 * np.max(neighbours, 0)).ravel())

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """(4, size) points, and the cell of each."""
        cells = self.table.take(rng.integers(len(self.table), size=size)).astype(np.intp)
        inside = rng.random((len(SHAPE), size), np.float32)
        return (_CORNERS.take(cells, axis=1) + inside) * _WIDTHS, cells
