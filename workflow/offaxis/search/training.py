"""Train the flaggers of a dataset: on its reference sample, on the data itself, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from offaxis.arrays import Array
from offaxis.search.flagger import Batch, Flagger, events_needed
from offaxis.search.samples import sample_tracks
from offaxis.search.tracks import describe
from offaxis.seeds import derive_seed
from offaxis.storage import load_bundle, save_bundle

MAX_SAMPLE_EVENTS = 400_000
MAX_SAMPLE_TRACKS = 2_000_000


def fold_of(rows: Array, folds: int) -> Array:
    """A hash of the row number, so that no pattern in the file can line up with the folds."""
    mixed = (rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(63)
    return mixed.astype(np.int64) % folds


@dataclass(frozen=True)
class Trained:
    """Flagger i of a list scores the events of fold i, which it has never seen."""

    flaggers: Sequence[Flagger]  # none where the sample is too small
    contaminated: Sequence[Flagger]  # of a toy: trained on the data, signal and all
    status: str

    @classmethod
    def fit(cls, data: Path, reference: Path | None, settings: Mapping[str, Any]) -> Self:
        seed, tags, scores = settings["seed"], settings["tags"], settings["scores"]
        rng, needed = np.random.default_rng(seed), events_needed(settings["false_positive_rate"])
        limits = MAX_SAMPLE_EVENTS, MAX_SAMPLE_TRACKS
        tracks = sample_tracks(data, *limits, rng)
        folds = fold_of(tracks.columns["row"], 2)
        can_split = np.bincount(folds, minlength=2).min() >= needed

        def cross_fit(paper: Mapping[str, int] | None) -> list[Flagger]:
            batch = Batch.of(tracks, tags)
            return [
                Flagger.fit(batch[folds != fold], scores, paper, derive_seed(seed, fold))
                for fold in range(2)
            ]

        if reference is None:
            if not can_split:
                return cls([], [], _too_few(len(tracks), 2 * needed, "data"))
            status = f"trained on {len(tracks)} events of the data, each half to score the other"
            return cls(cross_fit(settings["paper"]), [], status)
        ordinary = Batch.of(sample_tracks(reference, *limits, rng, by_weight=True), tags)
        if len(ordinary) < needed:
            return cls([], [], _too_few(len(ordinary), needed, "unweighted reference"))
        flagger = Flagger.fit(ordinary, scores, settings["paper"], seed, describe(tracks, tags))
        contaminated = cross_fit(None) if "label" in tracks.columns and can_split else []
        return cls([flagger], contaminated, f"trained on {len(ordinary)} reference events")

    def save(self, path: Path) -> None:
        lists = [[f.to_state() for f in group] for group in (self.flaggers, self.contaminated)]
        save_bundle(path, {"lists": lists, "status": self.status})

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_bundle(path)
        flaggers, contaminated = (list(map(Flagger.from_state, x)) for x in stored["lists"])
        return cls(flaggers, contaminated, stored["status"])


def _too_few(events: int, needed: int, sample: str) -> str:
    return (
        f"too few events to flag any: the {sample} has {events} with two or more tracks, where "
        f"about {needed} are needed. A higher search.false_positive_rate needs fewer"
    )
