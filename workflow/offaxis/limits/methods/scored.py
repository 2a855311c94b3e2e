"""Bins in an anomaly score. Each score gives two methods: its best cut, and a fit to its shape."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from offaxis.arrays import Array
from offaxis.config.section import Section
from offaxis.limits.methods.interface import Method, MethodInfo, Process
from offaxis.limits.selected import Selected
from offaxis.scores.interface import Score, ScoreChoice, from_state, score_label, to_state
from offaxis.stats.quantiles import weighted_quantiles

# Even steps through the bulk of ordinary events, and finer ones in their tail.
QUANTILES = np.concatenate([np.arange(0.05, 0.9, 0.05), [0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995]])
TAIL_STEPS = 1.3 ** np.arange(1, 31) - 1
EVENTS_FOR_EDGES = 100_000
MOST_CUTS = 2000


@dataclass(frozen=True)
class Cuts(Section):
    """The keys that every score has in a limit study, beside its own settings."""

    cut_step: Annotated[float, Interval(ge=0.02, le=2)] | None = None
    cuts: dict[float, float | None] = field(default_factory=dict)  # fixed ones, by energy


@dataclass(frozen=True)
class Options:
    score: ScoreChoice
    cut_step: float | None
    fixed_cut: float | None


@dataclass(frozen=True)
class Model:
    state: dict[str, object]
    cuts: Array  # the lower edge of every bin but the first
    fixed_cut: float | None = None

    @classmethod
    def fit(cls, sample: Selected, seed: int, options: Options, process: Process) -> Self:
        px_columns = range(1, sample.features.shape[1] if process.symmetry != "none" else 0, 4)
        model = options.score.fit(sample.features, sample.weight, seed, px_columns)
        region = sample.in_region()
        values = model.score(region.features[:EVENTS_FOR_EDGES])
        cuts = weighted_quantiles(values, np.abs(region.weight[:EVENTS_FOR_EDGES]), QUANTILES)
        spread = cuts[-1] - np.median(cuts)
        if options.cut_step:
            count = min(np.ceil(cuts[-1] / options.cut_step) + 3, MOST_CUTS)
            cuts = np.round(np.arange(1, count) * options.cut_step, 9)
        # A signal may lie where no training event does.
        cuts = np.append(cuts, np.round(cuts[-1] + spread * TAIL_STEPS, 9))
        if options.fixed_cut is not None:
            cuts = np.append(cuts, options.fixed_cut)
        return cls(to_state(model), np.unique(cuts), options.fixed_cut)

    @cached_property
    def score_model(self) -> Score:
        return from_state(self.state)

    @property
    def positions(self) -> Array:
        return np.arange(len(self.cuts) + 1.0)[:, None]

    def score(self, features: Array) -> Array:
        return self.score_model.score(features)

    def assign(self, features: Array) -> Array:
        scores = self.score(features)
        if len(self.cuts) > 127:
            return np.searchsorted(self.cuts, scores)
        bins = np.zeros(len(scores), np.int8)
        for cut in self.cuts.astype(scores.dtype):  # with few cuts, faster than a search
            bins += (scores > cut).view(np.int8)
        return bins.astype(np.intp)


def methods_of(options: Options) -> list[Method]:
    name, label = options.score.name, score_label(options.score.name)
    cut = MethodInfo(name, f"{label} cut", counts=True)
    shape = MethodInfo(f"{name}_shape", f"{label} shape", counts=False)
    return [Method(info, Model, "sm", options=options, binning_name=name) for info in (cut, shape)]
