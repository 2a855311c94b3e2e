"""Two operators at once, and the combinations of operators that a process cannot see."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import covering_grid
from offaxis.stats.eft.significance import squared_significance
from offaxis.stats.eft.yields import Yields

ANGLES, RADII = 144, 90
BLIND = 1e-6


def significance_map(
    first: Yields, second: Yields, cross_fb: Array, luminosity_per_fb: float, level: float
) -> tuple[Array, Array, Array]:
    """The two coefficients and S on a polar mesh that reaches past S = `level` all round."""
    sm = first.terms_fb[:, 0]
    linear = np.array([first.terms_fb[:, 1], second.terms_fb[:, 1]])
    quadratic = np.array(
        [[first.terms_fb[:, 2], cross_fb / 2], [cross_fb / 2, second.terms_fb[:, 2]]]
    )
    # Angles are taken where the quadratic term is round, so that thin contours are resolved.
    form = quadratic.sum(axis=2)
    rounding = np.linalg.inv(np.linalg.cholesky(form + 1e-3 * np.diag(np.diag(form))))
    angles = np.linspace(0, 2 * np.pi, ANGLES + 1)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ rounding
    rays = [
        Yields(
            np.column_stack([sm, u @ linear, np.einsum("i,ijb,j->b", u, quadratic, u)]),
            first.covariance,
            first.shift_fb,
        )
        for u in directions
    ]
    reach = max(covering_grid(ray, luminosity_per_fb, level, 2)[-1] for ray in rays[::8])
    radii = reach * np.linspace(0, 1, RADII) ** 2
    squared = [squared_significance(ray.at(radii) - sm, sm).sum(axis=1) for ray in rays]
    x, y = directions.T[:, :, None] * radii
    return x, y, np.sqrt(luminosity_per_fb * np.array(squared))


def blind_directions(form: Array) -> list[Array]:
    """Directions in which the quadratic term, and with it the whole amplitude, vanishes.

    Each is one operator, with coefficient 1, less the earlier ones that mimic it.
    """
    scale = np.sqrt(np.diag(form))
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
