"""Every per-event method, trained on one half of a sample and calibrated on the other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.config.search import Tags
from offaxis.events.table import Events
from offaxis.scores.interface import ScoreChoice
from offaxis.search.over_density import OverDensity
from offaxis.search.paper import INPUTS, PaperAutoencoder, padded_inputs
from offaxis.search.per_topology import MIN_EVENTS, PerTopology
from offaxis.search.settings import PaperTraining
from offaxis.search.tracks import MASSES, Described, describe
from offaxis.stats.rank_p_values import p_values

PAPER, BASELINE = "paper_autoencoder", "mean_square"
OVER_DENSITY, HYBRID = "over_density", "hybrid"
RANK_STEP = 0.001
ROUNDING = 1e-12


@dataclass(frozen=True)
class Batch:
    """The same events as our features and as the paper's."""

    described: Described
    padded: Array

    @classmethod
    def of(cls, tracks: Events, tags: Tags) -> Batch:
        return cls(describe(tracks, tags), padded_inputs(tracks))

    def __len__(self) -> int:
        return len(self.described)

    def __getitem__(self, rows: Array) -> Batch:
        return Batch(self.described[rows], self.padded[rows])


def events_needed(false_positive_rate: float) -> int:
    """With fewer, half of them cannot calibrate a p-value as small as that."""
    return 2 * max(math.ceil(1 / false_positive_rate), MIN_EVENTS)


@dataclass(frozen=True)
class Flagger:
    per_topology: PerTopology
    paper: PaperAutoencoder | None
    over_density: OverDensity | None
    held_out: dict[str, Array]  # each method's sorted scores of the calibration events

    @classmethod
    def fit(
        cls,
        ordinary: Batch,
        scores: Sequence[ScoreChoice],
        paper: PaperTraining | None,
        seed: int,
        data: Described | None = None,
    ) -> Self:
        """`data`, where `ordinary` is a separate reference sample, adds the over-density score."""
        halves = np.array_split(np.random.default_rng(seed).permutation(len(ordinary)), 2)
        calibration, training = (ordinary[rows] for rows in halves)
        flagger = cls(
            PerTopology.fit(training.described, scores, seed),
            PaperAutoencoder.fit(training.padded, seed, paper) if paper else None,
            OverDensity.fit(data, training.described) if data else None,
            {},
        )
        raw = flagger._raw_scores(calibration)
        held_out = {method: _ranked(values) for method, values in raw.items()}
        hybrid = _hybrid({method: p_values(raw[method], held_out[method]) for method in raw})
        return replace(flagger, held_out=held_out | {HYBRID: _ranked(hybrid)})

    def evaluate(self, batch: Batch) -> tuple[dict[str, Array], dict[str, Array]]:
        """Each method's scores and p-values."""
        scores = self._raw_scores(batch)
        p = {method: p_values(scores[method], self.held_out[method]) for method in scores}
        scores[HYBRID] = _hybrid(p)
        # This score has many ties, which the last digit of another processor's log must not break.
        return scores, p | {HYBRID: p_values(scores[HYBRID] - ROUNDING, self.held_out[HYBRID])}

    def reasons(self, method: str, batch: Batch) -> list[str]:
        """Why the method finds each event unusual."""
        if method == HYBRID:
            p = self.evaluate(batch)[1]
            members = [name for name in p if name not in (PAPER, BASELINE, HYBRID)]
            texts = [self.reasons(name, batch) for name in members]
            best = np.argmin([p[name] for name in members], axis=0)
            return [f"{members[index]}: {texts[index][row]}" for row, index in enumerate(best)]
        if method == OVER_DENSITY and self.over_density:
            log_ratios, which = self.over_density.score(batch.described)
            return [
                f"over {np.exp(log_ratio):.1f} times the reference's rate near "
                f"{MASSES[index]} = {batch.described.column(MASSES[index])[row]:.4g}"
                for row, (log_ratio, index) in enumerate(zip(log_ratios, which, strict=True))
            ]
        if method in (PAPER, BASELINE) and self.paper:
            pulls = self.paper.residuals if method == PAPER else self.paper.standardise
            worst = np.abs(pulls(batch.padded)).argmax(axis=1)
            return [f"the largest term of the mean square is {INPUTS[index]}" for index in worst]
        return self.per_topology.reasons(batch.described)

    def _raw_scores(self, batch: Batch) -> dict[str, Array]:
        scores = {}
        if self.paper:
            scores[PAPER] = self.paper.score(batch.padded)
            scores[BASELINE] = self.paper.baseline(batch.padded)
        scores |= self.per_topology.score(batch.described)
        if self.over_density:
            scores[OVER_DENSITY] = self.over_density.score(batch.described)[0]
        return scores


def _ranked(scores: Array) -> Array:
    """Sorted, and raised in runs so that they store well. No p-value grows by over RANK_STEP."""
    falling = np.sort(scores)[::-1]
    steps = np.log(np.arange(1, len(scores) + 1)) // np.log1p(RANK_STEP)
    return falling[np.searchsorted(steps, steps)][::-1]


def _hybrid(p: Mapping[str, Array]) -> Array:
    """-log10 of the smallest p-value among our own scores (Tippett's combination)."""
    return -np.log10(np.min([p[name] for name in p if name not in (PAPER, BASELINE)], axis=0))
