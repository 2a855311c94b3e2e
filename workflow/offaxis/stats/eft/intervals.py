"""From a curve over the coefficient to allowed ranges."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.significance import squared_significance
from offaxis.stats.eft.yields import Yields

Range = tuple[float, float]


def allowed_ranges(grid: Array, excess: Array) -> list[Range]:
    """Where `excess` is below zero. A range that reaches an end of the grid is unbounded."""
    inside = excess < 0
    i = np.flatnonzero(inside[1:] != inside[:-1])
    edges = grid[i] + (grid[i + 1] - grid[i]) * excess[i] / (excess[i] - excess[i + 1])
    ends = [-np.inf] * int(inside[0]) + edges.tolist() + [np.inf] * int(inside[-1])
    return list(zip(ends[::2], ends[1::2], strict=True))


def split_ranges(ranges: list[Range], point: float = 0.0) -> tuple[Range, list[Range]]:
    """The range that holds the point, or lies nearest to it, and the others."""
    main = min(ranges, key=lambda r: max(r[0] - point, point - r[1]))
    return main, [other for other in ranges if other != main]


def central_range(grid: Array, significance: Array, level: float) -> Range:
    return split_ranges(allowed_ranges(grid, significance - level))[0]


def geometric_grid(inner: float, outer: float, ratio: float) -> Array:
    """Zero, and on each side of it points that grow by `ratio`."""
    side = np.geomspace(inner, outer, 2 + int(np.log(outer / inner) / np.log(ratio)))
    return np.concatenate([-side[::-1], [0], side])


def covering_grid(yields: Yields, luminosity_per_fb: float, level: float, ratio: float) -> Array:
    """A grid from well inside S = 1 to past the outermost crossing of S = `level`."""
    sm, interference, quadratic = np.abs(yields.terms_fb).sum(axis=0)
    natural = sm / max(interference, np.sqrt(sm * quadratic))
    coarse = geometric_grid(1e-7 * natural, 1e4 * natural, 1.6)
    background = yields.terms_fb[:, 0]
    per_bin = squared_significance(yields.at(coarse) - background, background)
    significance = np.sqrt(luminosity_per_fb * per_bin.sum(axis=1))
    size = np.abs(coarse)
    inner = size[significance > 0.4].min(initial=natural) / 1.6
    # Where interference cancels the quadratic term, S dips between two points of the grid.
    _, total_interference, total_quadratic = yields.terms_fb.sum(axis=0)
    cancellation = -total_interference / total_quadratic if total_quadratic > 0 else 0
    if abs(cancellation) > 1e3 * natural:
        cancellation = 0
    outer = max(size[significance < level].max(), abs(cancellation), inner)
    grid = geometric_grid(inner, 1.7 * outer, ratio)
    if inner < abs(cancellation) * (ratio - 1) / 2:
        around = cancellation + geometric_grid(inner, 4 * abs(cancellation) * (ratio - 1), 1.25)
        grid = np.union1d(grid, around)
    return grid
