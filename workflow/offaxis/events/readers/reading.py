"""Any file of events, whatever its name: as batches, as an event table, or in summary.

Beyond the keys that `store.py` lists, a converted table's metadata holds:

- `format`, and `particles`: the total of each kind;
- `sum_of_squared_weights`, and `named_weights`: the sum of each (null if some events lack it);
- `cross_section_doubt`: why `cross_section_pb` is null, where the file states one;
- `sqrt_s_gev`, where the file states its beams.
"""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.events.readers import hepmc, lhco, lhe
from offaxis.events.readers.source import BATCH_EVENTS, GZIP_MAGIC, Source, listing
from offaxis.events.readers.stated import WeightSums
from offaxis.events.species import count_kinds
from offaxis.events.table import KINDS, NAMED_WEIGHT_PREFIX, Events, concatenate

BATCH_NUMBERS = 1_000_000
LARGEST_GEV = 1e12
MOST_EVENTS = 100_000_000
# After any comments, an event's line of three whole numbers.
LHCO_START = re.compile(r"(?:[ \t\r]*(?:[#<].*)?\n)*+[ \t]*0[ \t]+\d+[ \t]+\d+[ \t\r]*\n")


def convert(
    path: Path,
    table: Path,
    particle: str | None = None,
    columns: Mapping[str, str] | None = None,
    tree: str | None = None,
    needs: Sequence[str] | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Write the file at `path` as an event table, and return the table's metadata.

    `metadata` overrides what the file says, such as a `cross_section_pb` known from elsewhere.
    """
    from offaxis.events.store import write_events

    source = Source(path, particle, columns or {}, tree, needs or ())

    def batches() -> Iterator[Events]:
        yield from _gathered(read_file(source))
        if "branches" in source.metadata and not source.metadata["particles"] and not needs:
            raise source.error(
                "this Delphes file has no reconstructed objects. Its branches are: "
                f"{listing(source.metadata['branches'])}."
            )
        source.metadata.update(metadata or {})

    try:
        write_events(table, batches(), source.metadata)
    except BaseException:
        table.unlink(missing_ok=True)
        raise
    return source.metadata


def summarise(source: Source) -> dict[str, Any]:
    """The metadata that a conversion would store."""
    for _ in read_file(source):
        pass
    return source.metadata


def read_file(source: Source) -> Iterator[Events]:
    """Checked batches of events. `source.metadata` is complete after the last."""
    if source.particle not in (None, *KINDS):
        raise source.error(f"`particle` is '{source.particle}'. Use one of {listing(list(KINDS))}.")
    source.metadata.update(source=str(source.path), cross_section_pb=None)
    nominal, names = WeightSums(), None
    sums: dict[str, float] = {}
    particles: Counter[str] = Counter()
    for batch in _reader(source):
        _require_finite(source, batch, nominal.events)
        names = names or list(batch.columns)
        if names != list(batch.columns):
            raise source.error("the weights change within the file. Merge only like files.")
        nominal.add(batch.columns["weight"])
        if nominal.events > MOST_EVENTS:
            raise source.error(f"over {MOST_EVENTS:,} events, the limit for one file. Split it.")
        for name in names:
            if name.startswith(NAMED_WEIGHT_PREFIX):
                sums[name] = sums.get(name, 0) + float(batch.columns[name].sum(dtype=np.float64))
        particles += count_kinds(batch.pdg_id)
        yield batch
    if not nominal.events:
        raise source.error("the file holds no events. Check the step that wrote it.")
    source.metadata.update(
        events=nominal.events,
        sum_of_weights=nominal.total,
        sum_of_squared_weights=nominal.squares,
        named_weights={
            name.removeprefix(NAMED_WEIGHT_PREFIX): total if np.isfinite(total) else None
            for name, total in sums.items()
        },
        particles=dict(particles),
    )


def _reader(source: Source) -> Iterator[Events]:
    """Tell the format by content. Arrow and uproot are imported only when needed."""
    if not source.path.is_file():
        raise source.error("no such file. Check the path.")
    head = source.head(1 << 20)
    if not head.strip():
        raise source.error("the file is empty. Check the step that wrote it.")
    if head.startswith((b"root\0", b"PAR1")):
        with source.path.open("rb") as file:
            if file.read(2) == GZIP_MAGIC:
                raise source.error("ROOT and Parquet files are compressed already. Run gunzip.")
        if head.startswith(b"root"):
            from offaxis.events.readers import root_table

            return root_table.read(source)
        from offaxis.events.readers import parquet_table

        return parquet_table.read(source)
    text = head.decode(json.detect_encoding(head), errors="replace")
    if "\0" in text[:1000]:
        raise source.error(
            "this binary format is not one that offaxis reads. Give LHE, HepMC, LHCO or CSV "
            "(plain or gzipped), ROOT or Parquet."
        )
    if LHCO_START.match(text):
        return lhco.read(source)
    if "<LesHouchesEvents" in text:
        return lhe.read(source)
    if hepmc.LISTING.search(text):
        return hepmc.read(source)
    from offaxis.events.readers import csv_table

    return csv_table.read(source)


def _require_finite(source: Source, batch: Events, start: int) -> None:
    bad = ~np.isfinite(batch.columns["weight"])
    for values in (batch.momenta_gev, batch.mass_gev):
        if not -LARGEST_GEV < values.min(initial=0) <= values.max(initial=0) < LARGEST_GEV:
            bad[batch.event_index[np.nonzero(~(np.abs(values) < LARGEST_GEV))[0]]] = True
    if bad.any():
        raise source.error(
            "a weight, momentum or mass is not finite. Fix or remove the event.",
            f"event {start + bad.argmax() + 1} of the file",
        )


def _gathered(batches: Iterable[Events]) -> Iterator[Events]:
    """Fewer, larger batches, which later stages read faster."""
    pending: list[Events] = []
    events = numbers = total = 0
    for batch in batches:
        pending.append(batch)
        events += len(batch)
        numbers += 6 * len(batch.pdg_id) + len(batch) * len(batch.columns)
        if events >= BATCH_EVENTS or numbers >= BATCH_NUMBERS:
            yield concatenate(pending) if pending[1:] else batch
            if (total + events) // 1_000_000 > total // 1_000_000:
                logging.getLogger("offaxis").info("read %d events", total + events)
            pending, events, numbers, total = [], 0, 0, total + events
    if pending:
        yield concatenate(pending)
