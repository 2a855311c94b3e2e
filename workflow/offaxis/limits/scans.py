"""The scan points of a sample sheet, and which operators are fitted together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.config.samples import Point, Sample
from offaxis.stats.eft.monomials import fit_weights, positions_of


@dataclass(frozen=True)
class ScanGroup:
    """Operators that rows set together, with their points and those of the shared SM rows."""

    operators: list[str]
    points: list[Point]

    @cached_property
    def fit_weights(self) -> Array:
        return fit_weights([[x.get(name, 0) for name in self.operators] for x in self.points])

    def fixes(self, *operators: str) -> bool:
        """Whether the points give all terms of these operators."""
        if not set(operators) <= set(self.operators):
            return False
        return not np.isnan(self.fit_weights[positions_of(operators, self.operators)]).any()


def scan_groups(rows: Sequence[Sample]) -> list[ScanGroup]:
    points = [dict(point) for point in dict.fromkeys(row.point for row in rows)]
    groups: list[set[str]] = []
    for names in map(set, filter(None, points)):
        joined = names.union(*(group for group in groups if group & names))
        groups = [*(group for group in groups if not group & names), joined]
    return [ScanGroup(sorted(group), [x for x in points if set(x) <= group]) for group in groups]
