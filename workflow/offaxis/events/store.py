"""The event table on disk. Every source of events ends in this one Parquet layout.

Its metadata holds:

- `source`: where the events came from, in words;
- `level`: `generator` (no detector yet) or `reconstructed`;
- `events`, `sum_of_weights`: over all events, selected or not (filled in on writing);
- `cross_section_pb`: what the `weight` column stands for in total, or null if unknown;
- `terms`, where the named weights are a basis for the dependence on coefficients: for each
  monomial (`T0`, `T0*T0`, `T0*T2`), the factor of each named weight.
"""

from collections.abc import Iterable, Iterator, MutableMapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from offaxis.events import parquet
from offaxis.events.table import Events, concatenate

MOMENTUM_COLUMNS = ("px_gev", "py_gev", "pz_gev")
# Stands before a column of whole events whose name is taken by the particles, such as `charge`.
OF_EVENT = "event:"
GATHERED_EVENTS = 50_000
GATHERED_NUMBERS = 1_000_000


def write_events(path: Path, batches: Iterable[Events], metadata: MutableMapping[str, Any]) -> None:
    """Stream batches to disk. Their source may add to `metadata` until its last batch."""

    def converted() -> Iterator[dict[str, pa.Array]]:
        events, sum_of_weights = 0, 0.0
        for batch in batches:
            events += len(batch)
            sum_of_weights += float(batch.columns["weight"].sum(dtype=np.float64))
            yield _to_columns(batch)
        metadata.update(events=events, sum_of_weights=sum_of_weights)

    parquet.write_batches(path, converted(), metadata)


def gathered(batches: Iterable[Events]) -> Iterator[Events]:
    """Fewer, larger batches, which later stages read faster."""
    pending: list[Events] = []
    events = numbers = 0
    for batch in batches:
        pending.append(batch)
        events += len(batch)
        numbers += 6 * len(batch.pdg_id) + len(batch) * len(batch.columns)
        if events >= GATHERED_EVENTS or numbers >= GATHERED_NUMBERS:
            yield concatenate(pending) if pending[1:] else batch
            pending, events, numbers = [], 0, 0
    if pending:
        yield concatenate(pending)


def iterate_events(path: Path) -> Iterator[Events]:
    for columns in parquet.read_batches(path):
        yield Events(
            counts=parquet.to_numpy(columns["pdg_id"].value_lengths()),
            pdg_id=_flat(columns.pop("pdg_id")),
            charge=_flat(columns.pop("charge")),
            momenta_gev=np.column_stack([_flat(columns.pop(name)) for name in MOMENTUM_COLUMNS]),
            mass_gev=_flat(columns.pop("mass_gev")),
            columns={
                name.removeprefix(OF_EVENT): parquet.to_numpy(x) for name, x in columns.items()
            },
        )


def read_events(path: Path) -> Events:
    return concatenate(list(iterate_events(path)))


def _flat(column: pa.Array) -> Any:
    return parquet.to_numpy(column.flatten())


def _to_columns(events: Events) -> dict[str, pa.Array]:
    offsets = parquet.to_arrow(events.offsets.astype(np.int32))
    particles = {
        "pdg_id": events.pdg_id.astype(np.int32),
        "charge": events.charge.astype(np.int8),
        **dict(zip(MOMENTUM_COLUMNS, events.momenta_gev.T.astype(np.float32), strict=True)),
        "mass_gev": events.mass_gev.astype(np.float32),
    }
    return {
        **{
            name: pa.ListArray.from_arrays(offsets, parquet.to_arrow(x))
            for name, x in particles.items()
        },
        **{
            OF_EVENT + name if name in particles else name: parquet.to_arrow(column)
            for name, column in events.columns.items()
        },
    }
