"""A user's table, whatever its format, as columns of numbers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.source import BATCH_PARTICLES

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Rows:
    """Consecutive rows. A column of lists is flat in `values`, with its lengths in `counts`."""

    values: Mapping[str, Array]
    counts: Mapping[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        name = next(iter(self.values))
        return len(self.counts.get(name, self.values[name]))

    def in_pieces(self) -> Iterator[Rows]:
        """The same rows, in pieces of about BATCH_PARTICLES values a column at most."""
        if max(map(len, self.values.values())) <= 2 * BATCH_PARTICLES:
            yield self
            return
        offsets = {name: np.append(0, np.cumsum(counts)) for name, counts in self.counts.items()}
        plain = np.arange(len(self) + 1)
        longest = max([plain, *offsets.values()], key=lambda starts: starts[-1])
        found = np.searchsorted(longest, np.arange(0, longest[-1], BATCH_PARTICLES))
        starts = np.unique(found).tolist()
        for start, stop in zip(starts, [*starts[1:], len(self)], strict=True):
            ends = {name: offsets.get(name, plain)[[start, stop]] for name in self.values}
            yield Rows(
                {name: values[slice(*ends[name])] for name, values in self.values.items()},
                {name: counts[start:stop] for name, counts in self.counts.items()},
            )


@dataclass(frozen=True)
class Table:
    names: Sequence[str]
    lists: Collection[str]  # the columns that hold a list in each row
    texts: Collection[str]  # the columns that hold no numbers
    batches: Callable[[Sequence[str]], Iterator[Rows]]  # all rows of the named columns
    sample: Callable[[Sequence[str]], Rows]  # the first rows
