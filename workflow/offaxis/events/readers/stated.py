"""Whether a file's weights bear out the cross section that its header states."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array

# The header comes from the integration and the weights from the events, so they differ a little.
RELATIVE_TOLERANCE = 0.05
STANDARD_ERRORS = 5
LARGEST_TOLERANCE = 0.75


@dataclass
class WeightSums:
    events: int = 0
    total: float = 0.0
    squares: float = 0.0
    all_unit: bool = True

    def add(self, weights: Array) -> None:
        self.events += len(weights)
        self.total += float(weights.sum(dtype=np.float64))
        self.squares += float(np.square(weights, dtype=np.float64).sum())
        self.all_unit &= bool((np.abs(weights) == 1).all())

    @property
    def mean(self) -> float:
        return self.total / self.events

    @property
    def mean_error(self) -> float:
        return math.sqrt(max(self.squares / self.events - self.mean**2, 0) / self.events)


def doubt_about(stated_pb: float, sums: WeightSums, original_sizes: Sequence[float]) -> str | None:
    """None if the weights are 1, average to the cross section or sum to it.

    The sum may be over one of `original_sizes` events, since files get shortened and merged.
    With no such size on record, any sum that falls short could be that of a shortened file.
    """

    def fits(size: float) -> bool:
        allowed = RELATIVE_TOLERANCE + STANDARD_ERRORS * sums.mean_error * size / stated_pb
        return abs(sums.mean * size / stated_pb - 1) <= min(allowed, LARGEST_TOLERANCE)

    shortened = not original_sizes and 0 < sums.total < stated_pb
    if sums.all_unit or shortened or any(map(fits, [1, sums.events, *original_sizes])):
        return None
    return (
        f"the header states {stated_pb:.6g} pb, but the weights sum to {sums.total:.6g} "
        f"and average {sums.mean:.6g}"
    )
