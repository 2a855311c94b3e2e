"""Bins in the two numbers that fix the likelihood ratio for every value of one coefficient."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.quantiles import weighted_quantiles

SLICE_SPACING = 4.0  # wider than the range of arctan


def fit_edges(densities: Array, terms: Array, shape: list[int]) -> list[Array]:
    """Slices in w_NP / w_SM, each cut up in w_int, that hold equal shares of SM plus signal.

    `densities` estimates the (sm, interference, quadratic) densities at each event, in any
    normalisation; `terms` are the events' weights for the same three.
    """
    sizes = np.abs(terms[::2])
    share = (sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)).sum(axis=0)
    quadratic, interference = _coordinates(densities)
    outer = weighted_quantiles(quadratic, share, np.arange(1, shape[0]) / shape[0])
    slices = np.searchsorted(outer, quadratic)
    inner = np.full((shape[0], shape[1]), SLICE_SPACING / 2)
    for index in np.unique(slices):
        inside = slices == index
        levels = np.arange(1, shape[1]) / shape[1]
        inner[index, :-1] = weighted_quantiles(interference[inside], share[inside], levels)
    return [outer, (inner + SLICE_SPACING * np.arange(shape[0])[:, None]).ravel()]


def assign(densities: Array, edges: list[Array]) -> Array:
    quadratic, interference = _coordinates(densities)
    return np.searchsorted(
        edges[1], interference + SLICE_SPACING * np.searchsorted(edges[0], quadratic)
    )


def positions(shape: list[int]) -> Array:
    return np.indices(shape).reshape(2, -1).T / np.array(shape)


def _coordinates(densities: Array) -> tuple[Array, Array]:
    sm, interference, quadratic = densities.astype(np.float64)
    sm, quadratic = np.maximum(sm, 1e-30), np.maximum(quadratic, 1e-30)
    return quadratic / sm, np.arctan(interference / np.sqrt(sm * quadratic))
