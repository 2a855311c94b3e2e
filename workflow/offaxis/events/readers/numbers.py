"""Numbers in the lines of a generator's text output."""

from collections.abc import Callable, Sequence

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.source import Source


def to_float(text: str) -> float:
    """Fortran may write an exponent with D."""
    return float(text.replace("D", "e").replace("d", "e"))


def parse_lines(
    source: Source, lines: Sequence[str], columns: Sequence[int], place_of: Callable[[int], str]
) -> Array:
    """The given columns of each line. `place_of` says where a line is, for a message."""
    if not lines:
        return np.empty((0, len(columns)))
    try:
        if lines[0].strip():
            numbers = np.loadtxt(lines, usecols=columns, comments=None, ndmin=2)
            if len(numbers) == len(lines):
                return numbers
    except ValueError:
        pass
    rows = []
    for index, line in enumerate(lines):
        try:
            cells = line.split()
            rows.append([to_float(cells[column]) for column in columns])
        except ValueError, IndexError:
            raise source.error(
                f"cannot read the numbers in {line.strip()[:60]!r}. The file is damaged; "
                "copy or generate it again.",
                place_of(index),
            ) from None
    return np.array(rows)


def event_of_line(counts: Sequence[int], first_event: int) -> Callable[[int], str]:
    """The place of a line, when consecutive events own `counts` lines each."""
    return lambda line: (
        f"event {first_event + np.searchsorted(np.cumsum(counts), line, 'right') + 1} of the file"
    )
