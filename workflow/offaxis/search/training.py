"""Train the flaggers of a dataset: on its reference sample, on the data itself, or both."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from offaxis.search.flagger import Batch, Flagger, events_needed
from offaxis.search.folds import fold_of
from offaxis.search.samples import sample_tracks
from offaxis.search.settings import PaperTraining, Training
from offaxis.search.tracks import describe
from offaxis.seeds import derive_seed
from offaxis.storage import load_bundle, restore, save_bundle

MAX_SAMPLE_EVENTS = 400_000
MAX_SAMPLE_TRACKS = 2_000_000


@dataclass(frozen=True)
class Trained:
    """Flagger i of a list scores the events of fold i, which it has never seen."""

    flaggers: list[Flagger]  # none where the sample is too small
    contaminated: list[Flagger]  # of a toy: trained on the data, signal and all
    status: str

    @classmethod
    def fit(cls, data: Path, reference: Path | None, settings: Training) -> Self:
        seed, tags, scores = settings.seed, settings.tags, settings.scores
        rng, needed = np.random.default_rng(seed), events_needed(settings.false_positive_rate)
        limits = MAX_SAMPLE_EVENTS, MAX_SAMPLE_TRACKS
        tracks = sample_tracks(data, *limits, rng, cuts=settings.cuts)
        folds = fold_of(tracks.columns["row"], 2)
        can_split = np.bincount(folds, minlength=2).min() >= needed

        def cross_fit(paper: PaperTraining | None) -> list[Flagger]:
            batch = Batch.of(tracks, tags)
            return [
                Flagger.fit(batch[folds != fold], scores, paper, derive_seed(seed, fold))
                for fold in range(2)
            ]

        if reference is None:
            if not can_split:
                return cls([], [], _too_few(len(tracks), 2 * needed, "data"))
            status = f"trained on {len(tracks)} events of the data, each half to score the other"
            return cls(cross_fit(settings.paper), [], status)
        unweighted = sample_tracks(reference, *limits, rng, by_weight=True, cuts=settings.cuts)
        ordinary = Batch.of(unweighted, tags)
        if len(ordinary) < needed:
            return cls([], [], _too_few(len(ordinary), needed, "unweighted reference"))
        flagger = Flagger.fit(ordinary, scores, settings.paper, seed, describe(tracks, tags))
        contaminated = cross_fit(None) if "label" in tracks.columns and can_split else []
        return cls([flagger], contaminated, f"trained on {len(ordinary)} reference events")

    def save(self, path: Path) -> None:
        save_bundle(path, {"lists": [self.flaggers, self.contaminated], "status": self.status})

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = load_bundle(path)
        flaggers, contaminated = restore(list[list[Flagger]], stored["lists"])
        return cls(flaggers, contaminated, stored["status"])


def _too_few(events: int, needed: int, sample: str) -> str:
    return (
        f"too few events to flag any: training has {events} of the {sample}, where about {needed} "
        f"are needed. It takes those with two or more tracks, up to {MAX_SAMPLE_TRACKS:,} tracks "
        "in all. A higher search.false_positive_rate needs fewer"
    )
