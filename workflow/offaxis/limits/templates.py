"""Sums of event weights in bins, from which the yields of any operators follow.

A sample has few weight columns, however many monomials they span. So bins sum the columns and
their products, and one matrix for each sample turns those into terms and their covariance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.config.samples import Point
from offaxis.stats.eft.monomials import positions_of
from offaxis.stats.eft.yields import Yields, sum_groups

ROUNDING = 3e-7  # of the weights: a term that cancels to less than this share of them is zero
SHAPE = "shape"  # the one shift that moves the SM alone


@dataclass(frozen=True)
class Source:
    """A sample that is statistically independent of all others. Matrices act on its columns."""

    process: str
    terms: Array  # (monomials, columns)
    # (operators, columns). An operator that has scan files of its own takes its SM from them.
    sm: Array
    points: Array  # (scan points, columns)


@dataclass(frozen=True)
class Layout:
    operators: list[str]
    points: list[Point]  # at which there are scan files
    sources: list[Source]

    def matrix(self, source: Source, operators: Sequence[str]) -> Array:
        matrix = source.terms[positions_of(operators, self.operators)]
        matrix[0] = source.sm[[self.operators.index(name) for name in operators]].mean(axis=0)
        return matrix


@dataclass(frozen=True)
class Sums:
    columns: Array  # (bins, columns), in fb
    products: Array  # (bins, columns, columns)
    shifts: dict[str, Array] = field(default_factory=dict)  # of `columns`, by nuisance parameter

    @classmethod
    def of(cls, bins: Array, weights: Array, size: int) -> Sums:
        """Sorted by bin, the events of each give all sums in one product of matrices."""
        order = np.argsort(bins.astype(np.uint16), kind="stable")
        counts, ordered = np.bincount(bins, minlength=size), weights.take(order, axis=0)
        ends, filled = np.cumsum(counts), np.flatnonzero(counts)
        width = weights.shape[1]
        columns, products = np.zeros((size, width)), np.zeros((size, width, width))
        ones = np.ones(len(bins))
        for index in filled:
            rows = ordered[ends[index] - counts[index] : ends[index]]
            columns[index], products[index] = np.dot(ones[: len(rows)], rows), np.dot(rows.T, rows)
        return cls(columns, products)

    def __add__(self, other: Sums) -> Sums:
        shifts = {name: self.shifts.get(name, 0) + shift for name, shift in other.shifts.items()}
        return Sums(self.columns + other.columns, self.products + other.products, shifts)

    def __getitem__(self, bins: slice) -> Sums:
        shifts = {name: shift[bins] for name, shift in self.shifts.items()}
        return Sums(self.columns[bins], self.products[bins], shifts)

    def scaled(self, factor: float) -> Sums:
        shifts = {name: factor * shift for name, shift in self.shifts.items()}
        return Sums(factor * self.columns, factor**2 * self.products, shifts)

    def merged(self, groups: Array) -> Sums:
        shifts = {name: sum_groups(shift, groups) for name, shift in self.shifts.items()}
        return Sums(sum_groups(self.columns, groups), sum_groups(self.products, groups), shifts)


@dataclass(frozen=True)
class Template:
    layout: Layout
    sums: list[Sums]  # of each source

    @property
    def bins(self) -> int:
        return len(self.sums[0].columns)

    def merged(self, groups: Array) -> Template:
        return replace(self, sums=[sums.merged(groups) for sums in self.sums])

    def inclusive(self) -> Template:
        return self.merged(np.zeros(self.bins, int))

    def yields(self, operators: Sequence[str]) -> Yields:
        """With all other coefficients at zero."""
        processes = list(dict.fromkeys(source.process for source in self.layout.sources))
        width = len(positions_of(operators, self.layout.operators))
        terms = np.zeros((len(processes), self.bins, width))
        covariance, sizes = np.zeros((*terms.shape, width)), np.zeros_like(terms)
        shifts = {name: np.zeros_like(terms) for name in self.sums[0].shifts}
        for source, sums in zip(self.layout.sources, self.sums, strict=True):
            row, matrix = processes.index(source.process), self.layout.matrix(source, operators)
            terms[row] += sums.columns @ matrix.T
            sizes[row] += np.abs(sums.columns) @ np.abs(matrix.T)
            covariance[row] += matrix @ sums.products @ matrix.T
            for name, shift in sums.shifts.items():
                shifts[name][row] += shift @ matrix.T
        terms[np.abs(terms) < ROUNDING * sizes] = 0
        if SHAPE in shifts:
            shifts[SHAPE][..., 1:] = 0
        return Yields(operators, processes, terms, covariance, shifts)

    def yields_of_each(self, operators: Sequence[str]) -> list[Yields]:
        return [self.yields([name]) for name in operators]

    def at_points(self) -> tuple[Array, Array]:
        """The cross section of all bins at each of the layout's scan points, and its variance."""
        values, variances = np.zeros((2, len(self.layout.points)))
        for source, sums in zip(self.layout.sources, self.inclusive().sums, strict=True):
            points = source.points.reshape(-1, sums.columns.shape[1])
            values += points @ sums.columns[0]
            variances += (points @ sums.products[0] * points).sum(axis=1)
        return values, variances
