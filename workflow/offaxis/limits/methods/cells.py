"""Cells of ordinary events, found by k-means with no signal sample and no matrix element."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from offaxis.arrays import Array
from offaxis.config.section import Section
from offaxis.limits.methods.interface import Method, MethodInfo, Process
from offaxis.limits.selected import Selected
from offaxis.limits.symmetric import Symmetry, symmetric_features
from offaxis.scores.scaling import mean_and_std
from offaxis.stats.clustering import k_means, nearest

TRAINING_EVENTS_A_CELL = (8, 80)  # at least, at most
# A feature that varies by less than this share of its mean is fixed by the beams, but for noise.
LEAST_SPREAD = 0.05
# A signal may lie where no training event does. So TAIL_GAP standard deviations past the last
# TAIL_EVENTS of them, each feature is cut into slices that grow by TAIL_RATIO.
TAIL_EVENTS, TAIL_GAP, TAIL_RATIO, TAIL_BINS = 20, 0.5, 1.25, 24


@dataclass(frozen=True)
class Options(Section):
    count: Annotated[int, Interval(ge=1, le=4096)]


@dataclass(frozen=True)
class Model:
    objects: list[str]
    symmetry: Symmetry
    mean: Array
    std: Array
    centres: Array  # in standardised features
    tail_edges: Array | None = None

    @classmethod
    def fit(cls, sample: Selected, seed: int, options: Options, process: Process) -> Self:
        region, objects = sample.in_region(), sample.description.selection.objects
        weight = region.weight
        fewest, most = TRAINING_EVENTS_A_CELL
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(weight > 0))
        rows = rows[: most * options.count]
        x = symmetric_features(region.features[rows], objects, process.symmetry)
        mean, std = mean_and_std(x, weight[rows])
        if process.symmetry == "rotation":
            std = np.maximum(std, LEAST_SPREAD * np.abs(mean))
        x = ((x - mean) / std).astype(np.float32)
        count = max(min(options.count, len(rows) // fewest), 1)
        centres = k_means(x, weight[rows], count, np.random.default_rng(seed))
        # Events that balance have bounded features, and so no tails.
        edges = None
        if process.symmetry != "mirror":
            edges = np.sort(_signed(x), axis=0)[-min(TAIL_EVENTS, len(x) // 8)].clip(0) + TAIL_GAP
        return cls(list(objects), process.symmetry, mean, std, centres, edges)

    @property
    def positions(self) -> Array:
        if self.tail_edges is None:
            return self.centres
        width = self.centres.shape[1]
        tails = self.centres[_signed(self.centres).argmax(axis=0)].repeat(TAIL_BINS, axis=0)
        side, step = np.divmod(np.arange(len(tails)), TAIL_BINS)
        reach = self.tail_edges[side] * TAIL_RATIO ** (step + 0.5)
        tails[np.arange(len(tails)), side % width] = np.where(side < width, reach, -reach)
        return np.vstack([self.centres, tails])

    def assign(self, features: Array) -> Array:
        """The nearest centre, or else a slice of a tail."""
        symmetric = symmetric_features(features, self.objects, self.symmetry)
        x = (symmetric - self.mean.astype(np.float32)) / self.std.astype(np.float32)
        cells = nearest(x, self.centres)
        if self.tail_edges is not None:
            beyond = _signed(x) / self.tail_edges
            far = np.flatnonzero(beyond.max(axis=1) > 1)
            step = np.minimum(np.log(beyond[far].max(axis=1)) // np.log(TAIL_RATIO), TAIL_BINS - 1)
            cells[far] = len(self.centres) + TAIL_BINS * beyond[far].argmax(axis=1) + step
        return cells


def _signed(x: Array) -> Array:
    """Each feature for its upper tail, then its negative for the lower."""
    return np.hstack([x, -x])


METHOD = Method(MethodInfo("cells", "Cells", counts=False), Model, "sm", Options)
