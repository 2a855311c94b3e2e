"""Bins in an anomaly score. They serve both the cut scan and the shape fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.selected import Selected
from offaxis.scores.interface import Score, from_state, model_class, to_state
from offaxis.stats.quantiles import weighted_quantiles

# Even steps through the bulk of ordinary events, and finer ones in their tail.
QUANTILES = np.concatenate([np.arange(0.05, 0.9, 0.05), [0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995]])
EVENTS_FOR_EDGES = 100_000


@dataclass(frozen=True)
class Model:
    state: dict[str, Any]
    cuts: Array  # the lower edge of every bin but the first

    @classmethod
    def fit(
        cls,
        sample: Selected,
        seed: int,
        score: str,
        options: dict[str, Any],
        cut_step: float | None = None,
        extra_cuts: Sequence[float] = (),
    ) -> Self:
        model = model_class(score).fit(sample.features, sample.weight, seed, **options)
        region = sample.in_region()
        values = model.score(region.features[:EVENTS_FOR_EDGES])
        cuts = weighted_quantiles(values, np.abs(region.weight[:EVENTS_FOR_EDGES]), QUANTILES)
        if cut_step:
            cuts = np.round(np.arange(1, np.ceil(cuts[-1] / cut_step) + 3) * cut_step, 9)
        return cls(to_state(model), np.unique([*cuts, *extra_cuts]))

    @cached_property
    def score_model(self) -> Score:
        model: Score = from_state(self.state)
        return model

    @property
    def positions(self) -> Array:
        return np.arange(len(self.cuts) + 1.0)[:, None]

    def assign(self, features: Array) -> Array:
        return np.searchsorted(self.cuts, self.score_model.score(features))[None]
