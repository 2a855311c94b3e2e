"""The events of a search, streamed from an event table or sampled down to a bounded size."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.events.merging import FIRST_ROW
from offaxis.events.outgoing_beams import without_outgoing_beams
from offaxis.events.parquet import read_metadata
from offaxis.events.readers.source import by_reason
from offaxis.events.store import iterate_events
from offaxis.events.table import Events, concatenate
from offaxis.search.selection import CutFlow, apply_cuts
from offaxis.search.settings import Cuts
from offaxis.search.topology import charged_tracks, tracks_and_photons

REPORT_EVERY = 2_000_000
MOST_KEPT_PARTICLES = 2_000_000
NO_CUTS = Cuts()
type Reader = Callable[[], Iterable[Events]]  # each call is a pass over all events
KEPT_COLUMNS = {"weight", "event", "label", "true_mass_gev", "row", FIRST_ROW}


def iterate_collisions(
    path: Path, select: Callable[[Events], Events] | None = None
) -> Iterator[Events]:
    """Each collision once, without its outgoing beam particles. `row` is its place in the table.

    Of several candidates, it is the first that `select` leaves.
    """
    metadata, start = read_metadata(path), 0
    is_taken = np.zeros(metadata["events"], bool)
    for batch in iterate_events(path):
        rows = np.arange(start, start := start + len(batch))
        events = replace(batch, columns={"event": rows, **batch.columns, "row": rows})
        events = without_outgoing_beams(events, metadata)
        if select:
            events = select(events)
        if FIRST_ROW in events.columns:
            collisions, firsts = np.unique(events.columns[FIRST_ROW], return_index=True)
            is_new = np.zeros(len(events), bool)
            is_new[firsts] = ~is_taken[collisions]
            is_taken[collisions] = True
            events = events.keep_events(is_new)
        yield events
        if start % REPORT_EVERY < len(batch):
            logging.getLogger("offaxis").info("%d of %d events", start, metadata["events"])


def iterate_selected(path: Path, cuts: Cuts, flow: CutFlow | None = None) -> Iterator[Events]:
    """The tracks and photons of events that have two or more and pass the cuts."""
    flow = flow or CutFlow()
    for events in iterate_collisions(path, lambda batch: select_events(batch, cuts, flow)):
        if FIRST_ROW in events.columns:
            flow.add("one candidate of each event", events.columns["weight"])
        yield events


def select_events(events: Events, cuts: Cuts, flow: CutFlow) -> Events:
    flow.add("all", events.columns["weight"])
    events = _with_two(tracks_and_photons(events))
    flow.add("two or more tracks or photons", events.columns["weight"])
    events = apply_cuts(events, cuts, flow)
    columns = {name: column for name, column in events.columns.items() if name in KEPT_COLUMNS}
    return replace(events, columns=columns)


def iterate_tracks(path: Path, cuts: Cuts = NO_CUTS) -> Iterator[Events]:
    """The tracks of selected events that have two or more."""
    return (_with_two(charged_tracks(events)) for events in iterate_selected(path, cuts))


def _with_two(events: Events) -> Events:
    return events if (events.counts >= 2).all() else events.keep_events(events.counts >= 2)


def selected_reader(path: Path, cuts: Cuts, flow: CutFlow) -> Reader:
    """For several passes over the selected events. Few of them are read once, and kept."""
    kept: list[Events] = []
    particles = 0
    for events in iterate_selected(path, cuts, flow):
        particles += len(events.pdg_id)
        kept = [*kept, events] if particles <= MOST_KEPT_PARTICLES else []
    return (lambda: kept) if kept else (lambda: iterate_selected(path, cuts))


def reading_notes(path: Path) -> list[str]:
    """For the summary: where the events that are searched differ from what the files hold."""
    metadata, notes = read_metadata(path), []
    if (distinct := metadata.get("distinct_events", metadata["events"])) < metadata["events"]:
        notes.append(
            f"the {metadata['events']} rows are candidates of {distinct} distinct events, "
            "and one of each is used"
        )
    if metadata.get("unit", "").startswith("MeV"):
        notes.append(f"momenta are read as {metadata['unit']}")
    if ignored := metadata.get("ignored"):
        notes.append(f"not read: {'; '.join(by_reason(ignored))}")
    return notes


def sample_tracks(
    path: Path,
    size: int,
    max_tracks: int,
    rng: np.random.Generator,
    by_weight: bool = False,
    cuts: Cuts = NO_CUTS,
) -> Events:
    """Up to about `size` events from all over the table; with `by_weight`, unweighted ones."""

    def chances(tracks: Events) -> Array:
        return np.maximum(tracks.columns["weight"], 0) if by_weight else np.ones(len(tracks))

    total, tracks_total, largest = 0.0, 0.0, 0.0
    for tracks in iterate_tracks(path, cuts):
        chance = chances(tracks).astype(np.float64)
        total, tracks_total = total + chance.sum(), tracks_total + float(chance @ tracks.counts)
        largest = max(largest, chance.max(initial=0))
    scale = max(largest, total / size, tracks_total / max_tracks)
    return concatenate(
        [t.keep_events(rng.random(len(t)) * scale < chances(t)) for t in iterate_tracks(path, cuts)]
    )
