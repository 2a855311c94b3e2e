"""Bins in a likelihood ratio that a network learns from the weights of the scan samples.

Events are drawn with a probability q. The function that minimises the squared error to w / q is
the density of the weight w over that of q, also where w is a signed fit weight.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.methods import ratio_grid
from offaxis.limits.selected import Selected
from offaxis.limits.symmetric import symmetric_features
from offaxis.scores import network
from offaxis.scores.scaling import mean_and_std

ACTIVATIONS = ("tanh", "tanh", "linear")
DRAWS = 400_000


@dataclass(frozen=True)
class Model:
    objects: list[str]
    shape: list[int]
    mean: Array
    std: Array
    parameters: list[list[Array]]  # a network for each operator
    edges: list[list[Array]]

    @classmethod
    def fit(cls, sample: Selected, seed: int, shape: list[int]) -> Self:
        rng = np.random.default_rng(seed)
        inputs = _inputs(sample.features, sample.objects)
        mean, std = mean_and_std(inputs, np.ones(len(inputs)))
        inputs = (inputs - mean) / std
        parameters, edges = [], []
        for operator in range(len(sample.operators)):
            terms = sample.terms(operator)
            terms /= np.maximum(np.abs(terms).sum(axis=1, keepdims=True), 1e-300)
            share = np.abs(terms).sum(axis=0)
            rows = rng.choice(len(share), DRAWS, p=share / share.sum())
            targets = (terms[:, rows] / share[rows]).T
            parameters.append(network.train(inputs[rows], targets, (32, 32), ACTIVATIONS, seed))
            edges.append(ratio_grid.fit_edges(_densities(inputs, parameters[-1]), terms, shape))
        return cls(list(sample.objects), shape, mean, std, parameters, edges)

    @property
    def positions(self) -> Array:
        return ratio_grid.positions(self.shape)

    def assign(self, features: Array) -> Array:
        inputs = (_inputs(features, self.objects) - self.mean) / self.std
        densities = (_densities(inputs, parameters) for parameters in self.parameters)
        return np.array(list(map(ratio_grid.assign, densities, self.edges)))


def _inputs(features: Array, objects: list[str]) -> Array:
    """The symmetric features, and the masses of all pairs, the lightest first."""
    momenta = features.reshape(len(features), len(objects), 4).transpose(1, 2, 0)
    pairs = [a + b for a, b in combinations(momenta, 2)]
    masses = [np.sqrt(np.abs(p[0] ** 2 - (p[1:] ** 2).sum(axis=0))) for p in pairs]
    return np.column_stack([symmetric_features(features, objects), *np.sort(masses, axis=0)])


def _densities(inputs: Array, parameters: list[Array]) -> Array:
    densities = network.predict(inputs, parameters, ACTIVATIONS).T
    # The SM and quadratic terms are positive, but an estimate near zero may not be.
    densities[::2] = np.logaddexp(0, 100 * densities[::2]) / 100
    return densities
