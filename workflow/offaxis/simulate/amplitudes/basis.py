"""A few weight columns from which the weights of all monomials follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from offaxis.arrays import Array
from offaxis.simulate.amplitudes.integrand import pairs_of

DEPENDENT_WITHIN = 1e-8  # below the precision of the stored weights


@dataclass(frozen=True)
class Basis:
    """Operators often share their shapes, so most rows of the form are sums of a few others."""

    rows: Array  # of the form, which are stored
    scales: Array  # that bring each to the size of the SM's weight, and so into single precision
    terms: dict[str, dict[str, float]]

    @property
    def names(self) -> list[str]:
        return [f"shape{index + 1}" for index in range(len(self.rows))]

    @classmethod
    def spanning(cls, weights: Array, operators: Sequence[str]) -> Self:
        """From the (pairs, events) weights of a pilot run."""
        if not operators:
            return cls(np.zeros(0, int), np.zeros(0), {})
        pairs = pairs_of(len(operators))
        totals = np.array([weights[pairs.index((k, k))].sum() for k in range(len(operators) + 1)])
        # |Q_kl| <= sqrt(Q_kk Q_ll), which says what counts as zero.
        bounds = np.array([np.sqrt(totals[k] * totals[m]) for k, m in pairs])
        sizes = np.where(bounds > 0, bounds, 1.0)
        relative = weights / sizes[:, None]
        # Every event has an equal say, so that a shape seen only in a far tail is kept.
        relative = relative[1:] / np.maximum(np.abs(relative).max(axis=0), 1e-300)
        triangle, order = scipy.linalg.qr(relative.T, mode="r", pivoting=True)
        rank = int(
            (np.abs(np.diag(triangle)) > DEPENDENT_WITHIN * np.sqrt(relative.shape[1])).sum()
        )
        factors = np.zeros((len(order), rank))
        factors[order] = np.linalg.solve(triangle[:rank, :rank], triangle[:rank]).T
        rows = 1 + order[:rank]
        basis = cls(rows, totals[0] / sizes[rows], {})
        for (k, m), size, row in zip(pairs[1:], sizes[1:], factors, strict=True):
            monomial = "*".join(operators[index - 1] for index in (k, m) if index)
            scale = (1 if k == m else 2) * size / totals[0]
            basis.terms[monomial] = {
                name: float(scale * factor)
                for name, factor in zip(basis.names, row, strict=True)
                if abs(factor) > 1e-11
            }
        return basis

    def columns(self, weights: Array) -> dict[str, Array]:
        return dict(zip(self.names, weights[self.rows] * self.scales[:, None], strict=True))
