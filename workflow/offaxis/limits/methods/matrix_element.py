"""Bins in the likelihood ratio of the tri-photon matrix element."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.methods import ratio_grid
from offaxis.limits.selected import Selected
from offaxis.simulate.triphoton.amplitudes import invariants, squared_amplitudes
from offaxis.simulate.triphoton.couplings import OPERATORS


@dataclass(frozen=True)
class Model:
    """Operators of one Lorentz structure differ only by constant factors, so they share bins."""

    shape: list[int]
    structure_of_operator: list[int]
    structures: list[list[float]]
    edges: list[list[Array]]

    @classmethod
    def fit(cls, sample: Selected, seed: int, shape: list[int]) -> Self:
        lorentz = [list(OPERATORS[operator][1]) for operator in sample.operators]
        structures = [x for index, x in enumerate(lorentz) if lorentz.index(x) == index]
        edges = [
            ratio_grid.fit_edges(densities, sample.terms(lorentz.index(structure)), shape)
            for structure, densities in zip(
                structures, _densities(sample.features, structures), strict=True
            )
        ]
        return cls(shape, [structures.index(x) for x in lorentz], structures, edges)

    @property
    def positions(self) -> Array:
        return ratio_grid.positions(self.shape)

    def assign(self, features: Array) -> Array:
        bins = list(map(ratio_grid.assign, _densities(features, self.structures), self.edges))
        return np.array([bins[index] for index in self.structure_of_operator])


def _densities(features: Array, structures: list[list[float]]) -> Iterator[Array]:
    photons = np.ascontiguousarray(features.T).reshape(3, 4, -1)
    sm, interference, mixed, equal = squared_amplitudes(*invariants(photons))
    for x, y in structures:
        yield np.array([sm, x * interference, x * x * mixed + y * y * equal])
