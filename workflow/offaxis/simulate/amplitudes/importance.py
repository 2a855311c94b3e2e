"""How much an event matters to a study. Events are drawn in proportion to that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.events.table import Events
from offaxis.simulate.amplitudes.integrand import pairs_of


def want_all(events: Events, rng: np.random.Generator) -> tuple[Events, Array]:
    return events, np.ones(len(events), bool)


@dataclass(frozen=True)
class Focus:
    """Where the events should go. Weights make up for it, so it changes errors and no mean."""

    signal_emphasis: float  # against 1 for the SM
    # The events as they are to be stored, and which of them a channel takes.
    observe: Callable[[Events, np.random.Generator], tuple[Events, Array]] = want_all
    unwanted_share: float = 0.15  # of the events, at most
    least_unwanted_factor: float = 0.003
    thinning: float = 1.5  # the threshold of importance over its mean

    def ahead_of_delphes(self) -> Self:
        """Delphes is slow, and may bring an event into a channel that its true momenta miss."""
        return replace(self, unwanted_share=0.3, least_unwanted_factor=0.1, thinning=8.0)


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
