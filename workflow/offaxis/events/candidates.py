"""Rows that are candidates of one collision. Counted apart, they would pass for a peak.

A row repeats an earlier one if

1. its momenta are exactly the same;
2. it comes right after it in a file, with the same run and event number; or
3. it has the same numbers anywhere, and such rows point the same way more often than by chance.

The conditions keep the events of files whose numbers are constant, or start again in each job.
"""

from itertools import pairwise

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import to_collider
from offaxis.events.table import Events

GOLDEN_RATIO_BITS = np.uint64(0x9E3779B97F4A7C15)
# A number that stands on more rows than this, on average, is not an event's.
MOST_CANDIDATES = 200
SAME_DIRECTION = 0.02  # in eta and phi; unrelated tracks are this close once in 10,000
SHARE_OF_SAME_DIRECTION = 0.05


def event_keys(events: Events) -> Array:
    """One integer for each pair of run and event number."""
    numbers: Array = events.columns["event"].astype(np.int64)
    if "run" not in events.columns:
        return numbers
    return numbers + _scrambled(events.columns["run"].astype(np.uint64)).view(np.int64)


def _scrambled(bits: Array) -> Array:
    bits = bits * GOLDEN_RATIO_BITS
    return (bits ^ bits >> np.uint64(31)) * GOLDEN_RATIO_BITS


class Candidates:
    """Sees every row of one or more files, and keeps 24 bytes of each."""

    def __init__(self) -> None:
        self.keys: list[Array] = []
        self.contents: list[Array] = []
        self.directions: list[Array] = []
        self.file_ends: list[int] = []
        self.rows = 0

    def add(self, events: Events) -> None:
        has_numbers = "event" in events.columns
        indices = np.arange(self.rows, self.rows + len(events))
        self.keys.append(event_keys(events) if has_numbers else indices)
        self.rows += len(events)
        filled = events.counts > 0
        starts = events.offsets[:-1][filled]
        momenta = events.momenta_gev.astype(np.float32)
        bits = np.zeros(len(momenta), np.uint64)
        for component in momenta.T:
            bits = _scrambled(bits + component.view(np.uint32))
        # A row without particles repeats no other.
        contents = indices.astype(np.uint64)
        directions = np.full((len(events), 2), np.nan, np.float32)
        if len(starts):
            contents[filled] = np.add.reduceat(bits, starts)
            _, eta, phi = to_collider(momenta[_hardest(momenta, starts, events.counts[filled])])
            directions[filled] = np.column_stack([eta, phi])
        self.contents.append(contents)
        self.directions.append(directions)

    def end_file(self) -> None:
        self.file_ends.append(self.rows)

    def first_rows(self) -> Array:
        """For each row, the first row of its collision."""
        keys, first = np.concatenate(self.keys), np.arange(self.rows)
        for start, stop in pairwise(sorted({0, *self.file_ends})):
            is_new = np.append(True, keys[start + 1 : stop] != keys[start : stop - 1])
            if 1 < is_new.sum() < stop - start <= MOST_CANDIDATES * is_new.sum():
                first[start:stop] = np.maximum.accumulate(np.where(is_new, first[start:stop], 0))
        later, earlier = _repeats(np.concatenate(self.contents))
        first = _linked(first, later, earlier)
        heads = np.flatnonzero(first == np.arange(self.rows))
        later, earlier = (heads[rows] for rows in _repeats(keys[heads]))
        if len(later):
            directions = np.concatenate(self.directions)
            close = (np.abs(directions[later] - directions[earlier]) < SAME_DIRECTION).all(axis=1)
            if close.mean() > SHARE_OF_SAME_DIRECTION:
                first = _linked(first, later, earlier)
        return first


def _hardest(momenta: Array, starts: Array, counts: Array) -> Array:
    """The index of each event's particle of highest pT."""
    squared = momenta[:, 0] ** 2 + momenta[:, 1] ** 2
    is_hardest = squared == np.repeat(np.maximum.reduceat(squared, starts), counts)
    return np.maximum.reduceat(np.arange(len(squared)) * is_hardest, starts)


def _repeats(values: Array) -> tuple[Array, Array]:
    """The indices of the values that occurred before, and of their last occurrence before."""
    ordered = np.sort(values)
    if not (is_repeat := ordered[1:] == ordered[:-1]).any():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    order = np.argsort(values, kind="stable")
    return order[1:][is_repeat], order[:-1][is_repeat]


def _linked(first: Array, later: Array, earlier: Array) -> Array:
    """Join the collision of each later row to that of its earlier one."""
    while len(apart := np.flatnonzero(first[later] != first[earlier])):
        ends = first[later[apart]], first[earlier[apart]]
        np.minimum.at(first, np.maximum(*ends), np.minimum(*ends))
        while (first != first[first]).any():
            first = first[first]
    return first
