"""Any registered score, with one model for each common topology and one for all the rare ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.scores.interface import ScoreChoice, from_state, to_state
from offaxis.search.tracks import FEATURES, Described, groups
from offaxis.seeds import derive_seed

MIN_EVENTS = 100  # of one model
MAX_OWN_MODELS = 8
TAIL_EVENTS = 5  # beyond so few training events, a score's tail is continued as a power law
TAIL_POWER = 3
QUANTILES = np.linspace(0, 1, 1001)
NEVER_SEEN = 1e30  # a finite score above all others


@dataclass(frozen=True)
class FittedScore:
    model: dict[str, object]  # as it is stored
    knots: Array


@dataclass(frozen=True)
class Part:
    topologies: Array
    quantiles: Array  # of each feature
    surprise: Array  # at each of a score's knots
    scores: dict[str, FittedScore]


@dataclass(frozen=True)
class PerTopology:
    parts: list[Part]
    names: list[str]

    @classmethod
    def fit(cls, events: Described, scores: Sequence[ScoreChoice], seed: int) -> Self:
        codes, counts = np.unique(events.topology, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        common = min(MAX_OWN_MODELS, int((counts >= MIN_EVENTS).sum()))
        parts = []
        for members in np.split(codes[order], np.arange(1, common + 1)):
            chosen = events[np.isin(events.topology, members)]
            if len(chosen) < MIN_EVENTS:
                continue
            inputs, fitted = chosen.model_inputs(), {}
            tails = np.geomspace(1, TAIL_EVENTS / len(chosen), 30)
            for score in scores:
                part_seed = derive_seed(seed, score.name, int(members[0]))
                model = score.fit(inputs, np.ones(len(inputs)), part_seed)
                knots = np.quantile(model.score(inputs), 1 - tails)
                fitted[score.name] = FittedScore(to_state(model), knots)
            quantiles = np.quantile(chosen.features, QUANTILES, axis=0).T
            surprise = -np.log(tails * len(chosen) / len(events))
            parts.append(Part(members, quantiles, surprise, fitted))
        return cls(parts, [score.name for score in scores])

    def score(self, events: Described) -> dict[str, Array]:
        """-ln of the share of training events that are of this topology and score as high."""
        scores = {name: np.full(len(events), NEVER_SEEN) for name in self.names}
        inputs = events.model_inputs()
        for part, rows in self._assign(events):
            for name, fitted in part.scores.items():
                raw = from_state(fitted.model).score(inputs[rows])
                knots = fitted.knots
                beyond = np.maximum(raw - knots[-1], 0) / max(knots[-1] - knots[0], 1e-9)
                surprise = np.interp(raw, knots, part.surprise)
                scores[name][rows] = surprise + TAIL_POWER * np.log1p(beyond)
        return scores

    def reasons(self, events: Described) -> list[str]:
        """For each event, the feature that lies furthest out among training events like it."""
        reasons = ["topology absent from training, or too rare to model"] * len(events)
        for part, rows in self._assign(events):
            values, quantiles = events.features[rows].T, part.quantiles
            below = np.array(list(map(np.searchsorted, quantiles, values, strict=True)))
            above = np.array(list(map(np.searchsorted, -quantiles[:, ::-1], -values, strict=True)))
            spread = (quantiles[:, [950]] - quantiles[:, [50]]).clip(min=1e-6)
            distance = np.abs(values - quantiles[:, [500]]) / spread
            # The distance from the median breaks ties between values outside the training range.
            worst = (np.maximum(below, above) + distance / (1 + distance)).argmax(axis=0)
            for i, (row, feature) in enumerate(zip(rows, worst, strict=True)):
                value = f"{FEATURES[feature]} = {values[feature, i]:.4g}"
                reasons[row] = _explain(value, below[feature, i], above[feature, i])
        return reasons

    def _assign(self, events: Described) -> Iterator[tuple[Part, Array]]:
        owner = np.full(len(events), -1)
        for index, part in enumerate(self.parts):
            owner[np.isin(events.topology, part.topologies)] = index
        return ((self.parts[index], rows) for index, rows in groups(owner) if index >= 0)


def _explain(value: str, below: int, above: int) -> str:
    share = (max(below, above) - 1) / (len(QUANTILES) - 1)
    side = "above" if below > above else "below"
    extent = "all" if share == 1 else f"{share:.1%} of"
    statement = f"{value} is {side} {extent} training events of this topology"
    return statement if share >= 0.99 else f"an unusual combination of features; {statement}"
