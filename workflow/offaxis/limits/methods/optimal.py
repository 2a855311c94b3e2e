"""Bins in the likelihood ratio of every operator: from the matrix element, or else learned."""

from dataclasses import dataclass
from math import prod
from typing import Annotated, Literal, Self

import numpy as np
from annotated_types import Interval

from offaxis.arrays import Array
from offaxis.config.section import Section
from offaxis.limits.methods.interface import Method, MethodInfo, Process
from offaxis.limits.ratios import LearnedRatios, MatrixElementRatios
from offaxis.limits.selected import Selected
from offaxis.stats.eft.partition import Partition

Side = Annotated[int, Interval(ge=2, le=60)]


@dataclass(frozen=True)
class Options(Section):
    ratios: Literal["auto", "learned", "matrix_element"]
    bins: (
        Annotated[int, Interval(ge=2, le=4096)] | tuple[Side, Side]
    )  # a pair stands for its product


@dataclass(frozen=True)
class Model:
    matrix_element: MatrixElementRatios | None
    network: LearnedRatios | None
    partition: Partition

    @classmethod
    def fit(cls, sample: Selected, seed: int, options: Options, process: Process) -> Self:
        region = sample.in_region()
        terms = np.array([region.terms([name]) for name in sample.layout.operators])
        exact, network = None, None
        if options.ratios == "matrix_element" or (
            options.ratios == "auto" and process.is_triphoton
        ):
            exact = MatrixElementRatios.of(sample.description, sample.layout.operators)
            ratios, sm = exact.ratios(region.features), np.abs(terms[0, 0])
        else:
            objects: list[str] = list(sample.description.selection.objects)
            network, sm = LearnedRatios.fit(region.features, terms, objects, process.symmetry, seed)
            ratios = network.ratios(region.features)
        count = options.bins if isinstance(options.bins, int) else prod(options.bins)
        return cls(exact, network, Partition.fit(ratios, sm, count))

    @property
    def is_exact(self) -> bool:
        return self.matrix_element is not None

    @property
    def positions(self) -> Array:
        return self.partition.centres

    def assign(self, features: Array) -> Array:
        estimator = self.matrix_element or self.network
        assert estimator
        return self.partition.assign(estimator.ratios(features))


METHOD = Method(MethodInfo("optimal", "Optimal", counts=False), Model, "scan", Options)
