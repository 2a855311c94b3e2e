"""From a curve over the coefficient to allowed ranges."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.monomials import powers
from offaxis.stats.eft.significance import squared_significance
from offaxis.stats.eft.yields import cross_sections

Range = tuple[float, float]


def allowed_ranges(grid: Array, excess: Array) -> list[Range]:
    """Where `excess` is below zero. A range that reaches an end of the grid is unbounded."""
    inside = excess < 0
    i = np.flatnonzero(inside[1:] != inside[:-1])
    edges = grid[i] + (grid[i + 1] - grid[i]) * excess[i] / (excess[i] - excess[i + 1])
    ends = edges.tolist()
    if inside[0]:
        ends.insert(0, -np.inf)
    if inside[-1]:
        ends.append(np.inf)
    return list(zip(ends[::2], ends[1::2], strict=True))


def split_ranges(ranges: list[Range], point: float = 0.0) -> tuple[Range, list[Range]]:
    """The range that holds the point, or lies nearest to it, and the others."""
    main = min(ranges, key=lambda r: max(r[0] - point, point - r[1]))
    return main, [other for other in ranges if other != main]


def central_range(grid: Array, significance: Array, level: float) -> Range:
    return split_ranges(allowed_ranges(grid, significance - level))[0]


def geometric_grid(inner: float, outer: float, ratio: float) -> Array:
    """Zero, and on each side of it points that grow by `ratio`."""
    side = inner * ratio ** np.arange(2 + int(np.log(outer / inner) / np.log(ratio)))
    return np.concatenate([-side[::-1], [0], side])


def covering_grid(terms: Array, level: float, ratio: float) -> Array:
    """A grid from well inside S = 1 to past the outermost crossing of S = `level`.

    `terms` holds the (bins, 3) events of one coefficient.
    """
    sm, interference, quadratic = np.abs(terms).sum(axis=0)
    natural = sm / max(interference, np.sqrt(sm * quadratic))
    coarse = geometric_grid(1e-7 * natural, 1e4 * natural, 1.6)
    background = terms[:, 0]
    per_bin = squared_significance(cross_sections(terms, powers(coarse)) - background, background)
    significance = np.sqrt(per_bin.sum(axis=1))
    size = np.abs(coarse)
    inner = size[significance > 0.4].min(initial=natural) / 1.6
    # Where interference cancels the quadratic term, S dips between two points of the grid.
    _, total_interference, total_quadratic = terms.sum(axis=0)
    cancellation = -total_interference / total_quadratic if total_quadratic > 0 else 0
    if abs(cancellation) > 1e3 * natural:
        cancellation = 0
    outer = max(size[significance < level].max(), abs(cancellation), inner)
    grid = geometric_grid(inner, 1.7 * outer, ratio)
    if inner < abs(cancellation) * (ratio - 1) / 2:
        around = cancellation + geometric_grid(inner, 4 * abs(cancellation) * (ratio - 1), 1.25)
        grid = np.union1d(grid, around)
    return np.asarray(grid)
