"""Two operators at once, and the combinations of operators that a process cannot see."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import central_range, covering_grid
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.monomials import by_order, quadratic_form

ANGLES, RADII = 144, 60
FARTHEST = 15  # in sizes of the region around zero, which a wider mesh would not resolve
BLIND = 1e-6


def significance_map(likelihood: Likelihood, level: float) -> tuple[Array, Array, Array]:
    """The two coefficients and S on a polar mesh that reaches past S = `level` all round."""
    # Angles are taken where the information is round, so that thin contours are resolved.
    form = curvature(likelihood)
    rounding = np.linalg.inv(np.linalg.cholesky(form + 1e-3 * np.diag(np.diag(form))))
    angles = np.linspace(0, 2 * np.pi, ANGLES + 1)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ rounding
    reach, nearest = 0.0, 0.0
    for direction in directions[::8]:
        grid = covering_grid(likelihood.terms @ by_order(direction), level, 1.3)
        along = np.sqrt(likelihood.squared_significance(np.outer(grid, direction)))
        reach, nearest = max(reach, grid[-1]), max(nearest, central_range(grid, along, level)[1])
    reach = min(reach, FARTHEST * nearest)
    points = directions[:, None] * reach * np.linspace(0, 1, RADII)[:, None] ** 2
    squared = np.array([likelihood.squared_significance(ray) for ray in points])
    return points[..., 0], points[..., 1], np.sqrt(squared)


def curvature(likelihood: Likelihood) -> Array:
    """A matrix M for which f.M.f is about S^2 near the limits, from linear and quadratic terms."""
    count, sm = len(likelihood.operators), likelihood.sm
    linear = likelihood.terms[:, 1 : 1 + count]
    forms = quadratic_form(likelihood.terms)
    # S = 2 from the quadratic terms alone takes about 2 sqrt(N_bg) + 1 events in the best bins.
    weight = 2 / (2 * np.sqrt(sm * np.sqrt(len(sm))) + 1)
    total = np.tensordot(weight, forms, 1)
    scale = np.sqrt(np.abs(np.diag(total))) + 1e-150
    sizes, axes = np.linalg.eigh(total / np.outer(scale, scale))
    positive = (axes * np.abs(sizes)) @ axes.T * np.outer(scale, scale)  # a noisy fit may not be
    return np.asarray((linear.T / sm) @ linear + positive)


def blind_directions(form: Array) -> list[Array]:
    """Directions in which the quadratic term, and with it the whole amplitude, vanishes.

    Each is one operator, with coefficient 1, less the earlier ones that mimic it.
    """
    scale = np.sqrt(np.abs(np.diag(form))) + 1e-150
    correlation = form / np.outer(scale, scale)
    independent: list[int] = []
    directions = []
    for index in range(len(form)):
        overlap = correlation[independent, index]
        mimic = np.linalg.solve(correlation[np.ix_(independent, independent)], overlap)
        if 1 - overlap @ mimic > BLIND:
            independent.append(index)
            continue
        direction = np.eye(len(form))[index]
        direction[independent] = np.where(np.abs(mimic) > 1e-3, -mimic, 0)
        directions.append(direction * scale[index] / scale)
    return directions
