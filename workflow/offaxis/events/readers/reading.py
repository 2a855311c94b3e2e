"""Any file of events, whatever its name: as batches, as an event table, or in summary.

Beyond the keys that `store.py` lists, a converted table's metadata holds:

- `format`, and `particles`: the total of each kind;
- `sum_of_squared_weights`, and `named_weights`: the sum of each (null if some events lack it);
- `cross_section_doubt`: why the cross section that the file states is not to be used;
- `sqrt_s_gev`, `beams` (PDG codes) and `beam_energies_gev`, where the file states them;
- `reweighted_to`: for each of MadGraph's weights, the parameters that it moves from zero;
- `unit`: that of a table's momenta and how it was found, where it is not stated;
- `ignored`: what the file holds that was not read, each with the reason.
"""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.events.readers import hepmc, lhco, lhe, starlight
from offaxis.events.readers.formats import compression_of, refuse_by_name
from offaxis.events.readers.source import MOST_PARTICLES, Source, listing
from offaxis.events.readers.stated import WeightSums
from offaxis.events.species import count_kinds
from offaxis.events.table import KINDS, NAMED_WEIGHT_PREFIX, Events

LARGEST_GEV = 1e12
MOST_EVENTS = 100_000_000
REPORT_EVERY = 1_000_000


def convert(
    path: Path,
    table: Path,
    particle: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    tree: str | None = None,
    needs: Sequence[str] | None = None,
    metadata: Mapping[str, Any] | None = None,
    keep: Sequence[str] | None = None,
) -> dict[str, Any]:
    """Write the file at `path` as an event table, and return the table's metadata.

    `metadata` overrides what the file says, such as a `cross_section_pb` known from elsewhere.
    `keep` names further columns of the file, with one value an event, to store as they are.
    """
    from offaxis.events.store import gathered, write_events

    source = Source(path, particle, columns or {}, tree, needs or (), keep=keep or ())

    def batches() -> Iterator[Events]:
        yield from gathered(read_file(source))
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


def read_file(source: Source) -> Iterator[Events]:
    """Checked batches of events. `source.metadata` is complete after the last."""
    if wrong := [kind for kind in source.kinds if kind not in KINDS]:
        raise source.error(f"`particle` is '{wrong[0]}'. Use one of {listing(list(KINDS))}.")
    source.metadata.update(source=str(source.path), cross_section_pb=None, ignored=[])
    nominal, names = WeightSums(), None
    sums: dict[str, float] = {}
    particles: Counter[str] = Counter()
    for batch in _reader(source):
        _require_finite(source, batch, nominal.events)
        if batch.counts.max(initial=0) > MOST_PARTICLES:
            place = f"event {nominal.events + batch.counts.argmax() + 1} of the file"
            raise source.too_crowded(place, "Check that this is the right file.")
        if lacking := [name for name in source.keep if name not in batch.columns]:
            raise source.error(
                f"a cut names '{lacking[0]}', which is neither an object nor a column. "
                f"The columns are: {listing(list(batch.columns))}."
            )
        names = names or list(batch.columns)
        if names != list(batch.columns):
            raise source.error("the weights change within the file. Merge only like files.")
        nominal.add(batch.columns["weight"])
        if nominal.events > MOST_EVENTS:
            raise source.error(f"over {MOST_EVENTS:,} events, the limit for one file. Split it.")
        for name in names:
            if name.startswith(NAMED_WEIGHT_PREFIX):
                sums[name] = sums.get(name, 0) + float(batch.columns[name].sum(dtype=np.float64))
        if nominal.events % REPORT_EVERY < len(batch):
            logging.getLogger("offaxis").info("read %d events", nominal.events)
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
        if compression := compression_of(source.path):
            raise source.error(
                f"ROOT and Parquet files cannot be read through {compression}. Unpack the file."
            )
        if head.startswith(b"root"):
            from offaxis.events.readers import root_table

            return root_table.read(source)
        from offaxis.events.readers import parquet_table

        return parquet_table.read(source)
    refuse_by_name(source.path, head)
    text = head.decode(json.detect_encoding(head), errors="replace")
    if "\0" in text[:1000]:
        raise source.error(
            "this binary format is not one that offaxis reads. Give LHE, HepMC, LHCO, "
            "STARlight, CSV, ROOT or Parquet."
        )
    if lhco.START.match(text):
        return lhco.read(source)
    if "<LesHouchesEvents" in text:
        return lhe.read(source)
    if hepmc.LISTING.search(text):
        return hepmc.read(source)
    if starlight.START.search(text):
        return starlight.read(source)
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
