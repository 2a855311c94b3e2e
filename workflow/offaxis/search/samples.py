"""The events of a search, streamed from an event table or sampled down to a bounded size."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.events.parquet import read_metadata
from offaxis.events.store import iterate_events
from offaxis.events.table import Events, concatenate
from offaxis.search.topology import charged_tracks
from offaxis.search.tracks import Described, describe

REPORT_EVERY = 2_000_000


def iterate_tracks(path: Path) -> Iterator[Events]:
    """The tracks of events that have two or more. Column `row` is the place in the table."""
    metadata, start = read_metadata(path), 0
    for batch in iterate_events(path):
        rows = np.arange(start, start := start + len(batch))
        kept = {"weight", "event", "label", "true_mass_gev"}
        columns = {name: column for name, column in batch.columns.items() if name in kept}
        tracks = charged_tracks(replace(batch, columns={"event": rows, **columns, "row": rows}))
        yield tracks if (tracks.counts >= 2).all() else tracks.keep_events(tracks.counts >= 2)
        if start % REPORT_EVERY < len(batch):
            logging.getLogger("offaxis").info("%d of %d events", start, metadata["events"])


def iterate_described(path: Path, tags: Mapping[str, Any]) -> Iterator[tuple[Array, Described]]:
    """Event numbers and features."""
    return ((tracks.columns["event"], describe(tracks, tags)) for tracks in iterate_tracks(path))


def sample_tracks(
    path: Path, size: int, max_tracks: int, rng: np.random.Generator, by_weight: bool = False
) -> Events:
    """Up to about `size` events from all over the table; with `by_weight`, unweighted ones."""

    def chances(tracks: Events) -> Array:
        return np.maximum(tracks.columns["weight"], 0) if by_weight else np.ones(len(tracks))

    total, tracks_total, largest = 0.0, 0.0, 0.0
    for tracks in iterate_tracks(path):
        chance = chances(tracks).astype(np.float64)
        total, tracks_total = total + chance.sum(), tracks_total + float(chance @ tracks.counts)
        largest = max(largest, chance.max(initial=0))
    scale = max(largest, total / size, tracks_total / max_tracks)
    return concatenate(
        [t.keep_events(rng.random(len(t)) * scale < chances(t)) for t in iterate_tracks(path)]
    )


def has_unequal_weights(path: Path) -> bool:
    metadata = read_metadata(path)
    squares = metadata.get("sum_of_squared_weights", 0) * metadata["events"]
    return bool(squares > metadata["sum_of_weights"] ** 2 * (1 + 1e-4))
