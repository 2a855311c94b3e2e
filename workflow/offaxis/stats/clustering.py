"""k-means, and the nearest centre of each point. Importing scikit-learn would take longer."""

import numpy as np

from offaxis.arrays import Array

LLOYD_STEPS = 10
ROWS_IN_CACHE = 512
SLABS = 255  # a byte's worth, which sorts fastest
SAMPLED_CENTRES = 32
LANES = 64  # argmax is several times faster on multiples of this


def k_means(x: Array, weight: Array, count: int, rng: np.random.Generator) -> Array:
    """Lloyd's steps from a k-means++ start."""
    pool, starts = np.ascontiguousarray(x[: 20 * count].T), [0]
    distances = np.full(pool.shape[1], np.inf)
    for share in rng.random(count - 1):
        distances = np.minimum(distances, ((pool - pool[:, starts[-1], None]) ** 2).sum(axis=0))
        starts.append(
            int(np.searchsorted(np.cumsum(distances), share * distances.sum() * 0.999999))
        )
    centres, weighted = x[starts], weight * x.T
    for _ in range(LLOYD_STEPS):
        cells = nearest(x, centres)
        totals = np.bincount(cells, weight, count)
        sums = np.column_stack([np.bincount(cells, column, count) for column in weighted])
        centres[totals > 0] = sums[totals > 0] / totals[totals > 0, None]
    return centres


def nearest(x: Array, centres: Array) -> Array:
    """For each row of `x`, the index of the nearest centre.

    Rows are sorted along the centres' widest axis, and first meet only the centres within a reach
    along it. That is exact for a row that finds one within that reach. The few others meet all.

    >>> nearest(np.array([[0.9, 0], [7, 7]]), np.array([[0.0, 0], [1, 0], [1, 1]])).tolist()
    [1, 2]
    """
    offsets = centres - centres.mean(axis=0)
    axis = np.linalg.eigh(offsets.T @ offsets)[1][:, -1].astype(np.float32)
    ranks, reach = np.argsort(centres @ axis), _usual_spacing(centres)
    centres = centres[ranks].astype(np.float32)
    levels, heights = centres @ axis, x @ axis
    slabs = SLABS * np.clip((heights - levels[0]) / (np.ptp(levels) + 1e-9), 0, 1)
    order = np.argsort(slabs.astype(np.uint8), kind="stable")
    columns, heights = x.T.take(order, axis=1), heights[order]

    starts = np.arange(0, len(x), ROWS_IN_CACHE)
    first = np.searchsorted(levels, np.minimum.reduceat(heights, starts) - reach)
    last = np.searchsorted(levels, np.maximum.reduceat(heights, starts) + reach)
    widths = ((last - first) // LANES + 1) * LANES
    first = np.maximum(np.minimum(first, len(centres) - widths), 0)
    found = _nearest_among(columns, centres, list(map(slice, first, first + widths, strict=True)))
    misses = columns - centres.T.take(found, axis=1)
    far = np.flatnonzero(np.einsum("de,de->e", misses, misses) > reach**2)
    found[far] = _nearest_among(columns[:, far], centres, [slice(0, None)] * len(starts))

    in_given_order = np.empty_like(found)
    in_given_order[order] = ranks[found]
    return in_given_order


def _usual_spacing(centres: Array) -> float:
    squared = ((centres[:SAMPLED_CENTRES, None] - centres) ** 2).sum(axis=2)
    to_neighbour = np.sort(squared, axis=1)[:, :2].max(axis=1)
    return float(np.sqrt(to_neighbour.mean()))


def _nearest_among(columns: Array, centres: Array, candidates: list[slice]) -> Array:
    """For each block of points, the centre among its candidates with the largest x.c - c.c/2."""
    padded = np.ones((len(columns) + 1, columns.shape[1]), np.float32)
    padded[:-1] = columns
    matrix = np.vstack([centres.T, -0.5 * (centres**2).sum(axis=1)])
    found = np.empty(columns.shape[1], np.intp)
    for start, among in zip(range(0, len(found), ROWS_IN_CACHE), candidates, strict=False):
        block = slice(start, start + ROWS_IN_CACHE)
        found[block] = among.start + (padded[:, block].T @ matrix[:, among]).argmax(axis=1)
    return found
