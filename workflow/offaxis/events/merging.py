"""One event table for a dataset of the search, from those of its files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from offaxis.errors import InputError
from offaxis.events.candidates import Candidates
from offaxis.events.parquet import read_metadata
from offaxis.events.store import gathered, iterate_events, write_events
from offaxis.events.table import Events

FIRST_ROW = "first_row"


def merge_tables(tables: Sequence[Path], output: Path) -> dict[str, Any]:
    """Write the files' events in order, and return the metadata.

    Where rows repeat a collision, the column `first_row` gives each row the first of its own.
    """
    facts = [read_metadata(table) for table in tables]
    _require_one_unit(facts)
    candidates = Candidates()
    for table in tables:
        for batch in iterate_events(table):
            candidates.add(batch)
        candidates.end_file()
    first_rows = candidates.first_rows()
    distinct = int((first_rows == np.arange(len(first_rows))).sum())
    del candidates
    schemas = [set(pq.read_schema(table).names) for table in tables]
    lacking = set.union(*schemas) - set.intersection(*schemas) | {FIRST_ROW}

    def batches() -> Iterator[Events]:
        start = 0
        for batch in (batch for table in tables for batch in iterate_events(table)):
            columns = {name: x for name, x in batch.columns.items() if name not in lacking}
            if distinct < len(first_rows):
                columns[FIRST_ROW] = first_rows[start : start + len(batch)]
            start += len(batch)
            yield replace(batch, columns=columns)

    metadata = _merged_metadata(facts) | {"distinct_events": distinct}
    write_events(output, gathered(batches()), metadata)
    return metadata


def _merged_metadata(facts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    if len(facts) == 1:
        return facts[0]
    kinds = dict.fromkeys(kind for x in facts for kind in x.get("particles", {}))
    return {
        **{
            key: value for key, value in facts[0].items() if all(x.get(key) == value for x in facts)
        },
        "source": f"{facts[0]['source']} and {len(facts) - 1} more",
        "level": facts[0]["level"],
        "cross_section_pb": None,
        "named_weights": {},
        "sum_of_squared_weights": sum(x.get("sum_of_squared_weights", 0) for x in facts),
        "particles": {kind: sum(x["particles"].get(kind, 0) for x in facts) for kind in kinds},
        "ignored": list(dict.fromkeys(line for x in facts for line in x.get("ignored", ()))),
    }


def _require_one_unit(facts: Sequence[dict[str, Any]]) -> None:
    """A file too small to show its unit must not pass as GeV among others in MeV."""
    in_mev = [x["source"] for x in facts if x.get("unit", "").startswith("MeV")]
    assumed = [x["source"] for x in facts if x.get("unit") == "GeV (assumed)"]
    if in_mev and assumed:
        raise InputError(
            f"{in_mev[0]} is in MeV, and {assumed[0]} states no unit. Set `columns: {{unit: MeV}}` "
            "if both are; if not, make them two datasets."
        )
