"""The expected count in each bin: mu = exposure * (continuum * edges + peaks) + pedestal."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.continuum import Continuum
from offaxis.stats.spectra.features import Feature

COARSE_BINS = 120  # over the whole range, far from its ends and from any feature
LEAST_EXPECTED = 1e-10


@dataclass(frozen=True, eq=False)
class Model:
    coefficients: Array  # of the continuum's terms
    smoothness: Array  # ln(precision) of each group of them
    features: tuple[Feature, ...] = ()

    def plus(self, *added: Feature) -> Model:
        return replace(self, features=(*self.features, *added))

    def without(self, dropped: Collection[int]) -> Model:
        kept = tuple(f for index, f in enumerate(self.features) if index not in dropped)
        return replace(self, features=kept)

    def relatives(self, index: int) -> list[int]:
        """The features that share this one's tails, itself among them."""
        family = self.features[index].family
        return [i for i, f in enumerate(self.features) if i == index or 0 != family == f.family]

    def with_tails_of(self, index: int, changed: Feature) -> Model:
        features = list(self.features)
        for i in self.relatives(index):
            features[i] = replace(features[i], tails=changed.tails, tail_values=changed.tail_values)
        return replace(self, features=tuple(features))


@dataclass(frozen=True, eq=False)
class Grid:
    """Bins to work in. Evidences can be compared only on one grid."""

    bins: Bins
    basis: Array  # (2, bins, terms)
    log_steps: Array

    @classmethod
    def of(cls, continuum: Continuum, bins: Bins) -> Grid:
        return cls(bins, continuum.basis(bins), np.diff(bins.log_edges))

    @classmethod
    def around(cls, continuum: Continuum, features: Iterable[Feature]) -> Grid:
        """Coarse bins, which save time, but fine ones at the ends and around these features."""
        bins = continuum.bins
        if len(bins) < 1.5 * COARSE_BINS:
            return cls.of(continuum, bins)
        return cls.of(continuum, bins.merged(bins.boundaries(_wanted_gev(bins, features))))

    def suits(self, continuum: Continuum, features: Iterable[Feature]) -> bool:
        """Whether it is about as fine as these features need, and not wastefully finer."""
        fine = continuum.bins
        if len(fine) < 1.5 * COARSE_BINS:
            return True
        wanted_gev = np.maximum(_wanted_gev(fine, features), fine.widths_gev)
        own_gev = self.bins.widths_gev[self.bins.edges_gev.searchsorted(fine.centres_gev) - 1]
        is_fine = (own_gev < 1.3 * wanted_gev + fine.widths_gev).all()
        return bool(is_fine and len(self.bins) < 1.5 * np.sum(fine.widths_gev / wanted_gev))


def _wanted_gev(bins: Bins, features: Iterable[Feature]) -> Array:
    masses, edges = bins.centres_gev, bins.edges_gev
    wanted_gev = (masses - bins.origin_gev) * bins.log_range / COARSE_BINS
    wanted_gev = np.minimum(wanted_gev, np.minimum(masses - edges[0], edges[-1] - masses) / 5)
    for feature in features:
        nearby_gev = np.maximum(feature.sigma_gev / 3, np.abs(masses - feature.centre_gev) / 7)
        wanted_gev = np.minimum(wanted_gev, nearby_gev)
    return np.asarray(wanted_gev)


@dataclass(frozen=True, eq=False)
class Prediction:
    expected: Array  # counts
    background: Array  # sums of weights, as are the peaks' shapes
    continuum_parts: Array  # (2, bins): the background, split between the two points of a bin
    shapes: list[Array]  # of each feature
    derivatives: list[Array]


class Layout:
    """Where a model's parameters lie in one vector: coefficients, then feature after feature."""

    def __init__(self, model: Model) -> None:
        self.features: Sequence[Feature] = model.features
        self.terms = len(model.coefficients)
        self.own: list[slice] = []
        self.tails: list[slice] = []
        self.leaders = [model.relatives(index)[0] for index in range(len(model.features))]
        parts, size = [model.coefficients], self.terms
        for index, feature in enumerate(model.features):
            self.own.append(slice(size, size := size + len(feature.values)))
            parts.append(feature.values)
            if self.leaders[index] == index:
                self.tails.append(slice(size, size := size + len(feature.tail_values)))
                parts.append(feature.tail_values)
            else:
                self.tails.append(self.tails[self.leaders[index]])
        self.start = np.concatenate(parts)

    def model(self, vector: Array, smoothness: Array) -> Model:
        features = tuple(
            replace(feature, values=vector[own], tail_values=vector[tails])
            for feature, own, tails in zip(self.features, self.own, self.tails, strict=True)
        )
        return Model(vector[: self.terms], smoothness, features)

    def predict(self, vector: Array, grid: Grid) -> Prediction:
        log_density, signal = grid.basis @ vector[: self.terms], np.zeros(len(grid.bins))
        shapes, derivatives = [], []
        for feature, own, tails in zip(self.features, self.own, self.tails, strict=True):
            shape, rows = feature.shape(grid.bins, vector[own], vector[tails])
            shapes.append(shape)
            derivatives.append(rows)
            if feature.is_peak:
                signal += shape
            else:
                log_density += shape
        parts = np.exp(np.minimum(log_density, 100)) * (grid.log_steps / 2)
        background = parts[0] + parts[1]
        expected = grid.bins.exposure * (background + signal) + grid.bins.pedestal
        return Prediction(expected + LEAST_EXPECTED, background, parts, shapes, derivatives)

    def feature_jacobian(self, index: int, prediction: Prediction, rows: Array) -> None:
        """Add one feature's d(sum of weights)/d(parameter) to the rows."""
        derivatives = prediction.derivatives[index]
        if not self.features[index].is_peak:
            derivatives = derivatives * prediction.background
        count = len(self.features[index].values)
        rows[self.own[index]] += derivatives[:count]
        rows[self.tails[index]] += derivatives[count:]

    def jacobian(self, prediction: Prediction, grid: Grid) -> Array:
        """d(expected)/d(parameter): (parameters, bins)."""
        rows = np.zeros((len(self.start), len(grid.bins)))
        rows[: self.terms] = np.einsum("pb,pbt->tb", prediction.continuum_parts, grid.basis)
        for index in range(len(self.features)):
            self.feature_jacobian(index, prediction, rows)
        rows *= grid.bins.exposure
        return rows
