"""Events from a table with a row for each particle."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from offaxis.arrays import Array
from offaxis.events.candidates import event_keys
from offaxis.events.readers.source import MOST_PARTICLES, Source
from offaxis.events.table import Events, concatenate


def join_rows(source: Source, batches: Iterable[Events], kept: Sequence[str]) -> Iterator[Events]:
    """Gather consecutive rows of one run and event number into one event."""
    pending: list[Events] = []
    seen = []
    for batch in batches:
        rows = concatenate([*pending, batch]) if pending else batch
        keys = event_keys(rows)
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        sizes = np.diff(starts, append=len(rows))
        if sizes.max() > MOST_PARTICLES:
            number = rows.columns["event"][starts[sizes.argmax()]]
            raise source.too_crowded(f"event {number}", "Give each event its own number.")
        last_start = int(starts[-1])
        pending = [rows.slice(last_start, len(rows))]
        if last_start:
            seen.append(keys[starts[:-1]])
            yield _joined(source, rows.slice(0, last_start), starts[:-1], kept)
    if pending:
        seen.append(event_keys(pending[0])[:1])
        yield _joined(source, pending[0], np.array([0]), kept)
        keys = np.sort(np.concatenate(seen))
        if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
            which = "an event" if "run" in pending[0].columns else f"event {repeated[0]}"
            raise source.error(
                f"the rows of {which} are not next to each other. "
                "Sort the rows by event, and give each event its own number."
            )


def _joined(source: Source, rows: Events, starts: Array, kept: Sequence[str]) -> Events:
    columns = {name: column[starts] for name, column in rows.columns.items()}
    for name in kept:
        repeated = np.repeat(columns[name], np.diff(starts, append=len(rows)))
        if not np.array_equal(repeated, rows.columns[name], equal_nan=True):
            raise source.error(
                f"a cut names '{name}', which differs between the particles of an event. Cut on "
                "a column with one value an event, or on the objects."
            )
    return replace(rows, counts=np.add.reduceat(rows.counts, starts), columns=columns)
