"""A cross section as a quadratic form in the coefficients: a sum over 1, f_i and f_i f_j."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from offaxis.arrays import Array

Monomial = tuple[str, ...]
_pairs = cache(np.triu_indices)


def monomials(operators: Sequence[str]) -> list[Monomial]:
    """In the order of every array of terms.

    >>> monomials(["a", "b"])
    [(), ('a',), ('b',), ('a', 'a'), ('a', 'b'), ('b', 'b')]
    """
    return [(), *((name,) for name in operators), *combinations_with_replacement(operators, 2)]


def term_name(monomial: Monomial) -> str:
    return "*".join(monomial) or "1"


def positions_of(some: Sequence[str], operators: Sequence[str]) -> list[int]:
    """Where the monomials of some operators stand among those of all."""
    position = {tuple(sorted(x)): index for index, x in enumerate(monomials(operators))}
    return [position[tuple(sorted(x))] for x in monomials(some)]


def monomial_values(points: ArrayLike) -> Array:
    """(..., monomials) at (..., coefficients)."""
    f = np.asarray(points, np.float64)
    first, second = _pairs(f.shape[-1])
    return np.concatenate([np.ones_like(f[..., :1]), f, f[..., first] * f[..., second]], axis=-1)


def powers(coefficients: ArrayLike) -> Array:
    """(..., 3): 1, f and f^2 of one coefficient."""
    return monomial_values(np.asarray(coefficients)[..., None])


def by_order(direction: Array) -> Array:
    """The (monomials, 3) matrix that turns terms into the parabola along a direction."""
    values, count = monomial_values(direction), len(direction)
    order = np.repeat([0, 1, 2], [1, count, len(values) - 1 - count])
    return values[:, None] * (order[:, None] == np.arange(3))


def quadratic_form(terms: Array) -> Array:
    """The symmetric (..., n, n) Q of (..., monomials) terms: f.Q.f is the quadratic part."""
    count = int(np.sqrt(2 * terms.shape[-1])) - 1
    form = np.zeros((*terms.shape[:-1], count, count))
    first, second = _pairs(count)
    form[..., first, second] = terms[..., 1 + count :]
    return (form + form.swapaxes(-1, -2)) / 2


def fit_weights(points: ArrayLike) -> Array:
    """The (monomials, points) matrix that turns cross sections into the least-squares parabola.

    The fit is linear, so the same matrix applies to the weights of single events. The row of a
    term that the (points, coefficients) do not fix is NaN.
    """
    f = np.asarray(points, np.float64)
    scale = np.abs(f).max(axis=0)
    scale[scale == 0] = 1
    design = monomial_values(f / scale)
    inverse = np.linalg.pinv(design, rtol=1e-12)
    is_fixed = np.diag(inverse @ design) > 1 - 1e-6
    return np.where(is_fixed[:, None], inverse / monomial_values(scale)[:, None], np.nan)
