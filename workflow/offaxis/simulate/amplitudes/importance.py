"""How much an event matters to a study. Events are drawn in proportion to that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.integrand import pairs_of


@dataclass(frozen=True)
class Importance:
    """An event's share of the SM and of each operator's quadratic term, among the wanted events."""

    rows: Sequence[int]
    factors: Array
    unwanted_factor: float = 1.0

    @classmethod
    def of(cls, weights_pb: Array, is_wanted: Array, operators: int, focus: Focus) -> Self:
        """From (pairs, events) weights that sum to the cross sections."""
        totals_pb = weights_pb @ is_wanted if is_wanted.any() else weights_pb.sum(axis=1)
        pairs = pairs_of(operators)
        rows = [pairs.index((k, k)) for k in range(operators + 1)]
        rows = [row for row in rows if totals_pb[row] > 0]
        signals = sum(row > 0 for row in rows)
        emphasis = [focus.signal_emphasis / np.sqrt(signals) if row else 1.0 for row in rows]
        even = cls(rows, emphasis / totals_pb[rows])
        unwanted, wanted = np.bincount(is_wanted, even(weights_pb, is_wanted), 2)
        if not (wanted and unwanted):
            return even
        factor = focus.unwanted_share / (1 - focus.unwanted_share) * wanted / unwanted
        return replace(even, unwanted_factor=float(np.clip(factor, focus.least_unwanted_factor, 1)))

    def __call__(self, weights_pb: Array, is_wanted: Array) -> Array:
        size = np.linalg.norm(weights_pb[self.rows] * self.factors[:, None], axis=0)
        return size * self.priority(is_wanted)

    def priority(self, is_wanted: Array) -> Array:
        return np.where(is_wanted, 1.0, self.unwanted_factor)
