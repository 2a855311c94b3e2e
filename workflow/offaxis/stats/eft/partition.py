"""Bins that keep the sensitivity to every coefficient, from the events' likelihood ratios.

With r = sigma(f) / sigma_SM at an event, a bin loses 4 N_bg var(sqrt r) of S^2. So a binary tree
splits the space of sqrt r, for all operators at a few sizes of f, where that variance falls most.
"""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array

# Signals of these sizes, relative to the SM, span the limits from tens to billions of events.
SIGNAL_SIZES = (3e-2, 1e-3, 1e-5)
KEPT_VARIANCE = 0.9995
FEWEST_EVENTS = 8
MOST_EVENTS = 100_000
EVENTS_IN_CACHE = 8192


@dataclass(frozen=True)
class Partition:
    benchmarks: Array  # (points, operators * 2): the factors of r - 1 on the ratios
    projection: Array  # (dimensions, points)
    normals: Array  # (nodes, dimensions)
    thresholds: Array  # infinite for a leaf, which is its own child
    children: Array  # (nodes, 2)
    bin_of_node: Array
    centres: Array
    depth: int

    @classmethod
    def fit(cls, ratios: Array, sm: Array, bins: int) -> Self:
        """`ratios` is (operators, 2, events): interference and quadratic term over the SM."""
        step = 1 + len(sm) // MOST_EVENTS
        ratios, weight = ratios[..., ::step].astype(np.float64), sm[::step] / sm[::step].sum()
        benchmarks = _benchmarks(ratios, weight)
        roots = _roots(ratios, benchmarks)
        scale = 1 / np.sqrt(np.maximum(roots**2 @ weight, 1e-30))
        variances, axes = np.linalg.eigh(np.cov(scale[:, None] * roots, aweights=weight, ddof=0))
        is_kept = np.cumsum(variances) >= (1 - KEPT_VARIANCE) * variances.sum()
        is_kept[-1] = True
        projection = axes[:, is_kept].T * scale
        points = (projection @ roots).T

        members, depths = [np.arange(len(points))], [0]
        splits = [_best_split(points, weight)]
        queue, children = [(-splits[0].gain, 0)], [[0, 0]]
        while len(queue) < bins and queue[0][0] < 0:
            _, node = heapq.heappop(queue)
            children[node] = [len(members), len(members) + 1]
            is_above = points[members[node]] @ splits[node].normal > splits[node].threshold
            for rows in (members[node][~is_above], members[node][is_above]):
                splits.append(_best_split(points[rows], weight[rows]))
                heapq.heappush(queue, (-splits[-1].gain, len(members)))
                children.append([len(members)] * 2)
                members.append(rows)
                depths.append(depths[node] + 1)
        is_leaf = np.array(children)[:, 0] == np.arange(len(children))
        return cls(
            benchmarks,
            projection,
            np.array([split.normal for split in splits]),
            np.where(is_leaf, np.inf, [split.threshold for split in splits]),
            np.array(children),
            np.cumsum(is_leaf) - 1,
            np.array([split.centre for split in splits])[is_leaf],
            max(depths),
        )

    def assign(self, ratios: Array) -> Array:
        bins = np.empty(ratios.shape[2], np.intp)
        projection, normals = self.projection.astype(np.float32), self.normals.T.astype(np.float32)
        benchmarks, children = self.benchmarks.astype(np.float32), self.children.ravel()
        for start in range(0, len(bins), EVENTS_IN_CACHE):
            rows = slice(start, start + EVENTS_IN_CACHE)
            points = projection @ _roots(ratios[..., rows], benchmarks)
            node = np.zeros(points.shape[1], np.intp)
            for _ in range(self.depth):
                height = np.einsum("de,de->e", points, normals.take(node, axis=1))
                node = children.take(2 * node + (height > self.thresholds.take(node)))
            bins[rows] = self.bin_of_node[node]
        return bins


def _benchmarks(ratios: Array, weight: Array) -> Array:
    """Rows are only known up to a factor each, so each is scaled to a signal of the given size.

    Amplitudes add, which bounds the interference by 2 sqrt(r_quadratic): both grow together.
    """
    rows = []
    for index, (interference, quadratic) in enumerate(ratios):
        linear_size = np.sqrt(interference**2 @ weight) + 1e-30
        quadratic_size = np.abs(quadratic) @ weight + 1e-30
        for size in SIGNAL_SIZES:
            for sign in (-1, 1):
                row = np.zeros(ratios.shape[:2])
                row[index] = sign * np.sqrt(size) / linear_size, size / quadratic_size
                rows.append(row.ravel())
    return np.array(rows)


def _roots(ratios: Array, benchmarks: Array) -> Array:
    """(points, events): sqrt(r) - 1."""
    return np.sqrt(np.maximum(1 + benchmarks @ ratios.reshape(-1, ratios.shape[2]), 0)) - 1


@dataclass(frozen=True)
class _Split:
    centre: Array
    normal: Array
    threshold: float = np.inf
    gain: float = 0


def _best_split(points: Array, weight: Array) -> _Split:
    """Across the axis of the largest spread, where the two sides differ most."""
    weight = weight + 1e-300
    centre = weight @ points / weight.sum()
    offsets = points - centre
    normal = np.linalg.eigh((offsets.T * weight) @ offsets)[1][:, -1]
    if len(points) < 2 * FEWEST_EVENTS:
        return _Split(centre, normal)
    order = np.argsort(offsets @ normal)
    height, weight = (offsets @ normal)[order], weight[order]
    allowed = slice(FEWEST_EVENTS - 1, -FEWEST_EVENTS)
    below, above = np.cumsum(weight)[allowed], np.cumsum(weight[::-1])[::-1][1:][allowed.start :]
    gains = np.cumsum(weight * height)[allowed] ** 2 * (1 / below + 1 / above[: len(below)])
    gains[np.diff(height)[allowed.start :][: len(gains)] < 1e-6] = 0  # ties cannot be told apart
    best = allowed.start + int(gains.argmax())
    threshold = centre @ normal + (height[best] + height[best + 1]) / 2
    return _Split(centre, normal, float(threshold), float(gains.max()))
