"""The best parameters of one model, and its evidence.

With L the Poisson likelihood, P the prior's precision matrix, d the parameters' distance from the
prior's mean and I the Fisher information, Laplace's approximation to the evidence Z is

    2 ln Z = 2 ln L - d.P.d - ln det(I + P) + ln det P.

The determinants run over the nuisance parameters, which have priors: the continuum, tails and
kinks. A feature's size, place and width are maximised, as in a likelihood ratio.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import xlogy

from offaxis.arrays import Array
from offaxis.stats.spectra.continuum import Continuum
from offaxis.stats.spectra.features import CENTRE, KINK, KINK_SPREAD, LOG_SIGMA, Feature
from offaxis.stats.spectra.model import Grid, Layout, Model, Prediction

FAMILY_WIDTH_SPREAD = 0.15  # of ln(sigma) within a family
TOLERANCE = 0.04  # in 2 ln Z
PATIENCE = 3  # times the gain of the last two steps: what a fit may yet gain


@dataclass(frozen=True, eq=False)
class Solution:
    model: Model
    grid: Grid
    evidence: float  # 2 ln Z
    layout: Layout
    prediction: Prediction
    jacobian: Array
    information: Array
    precision: Array  # of the prior
    gradient: Array  # of ln(likelihood * prior), as far as the fit has not converged
    steps: int

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.model.features

    @property
    def is_good(self) -> bool:
        """Whether the residuals are not much larger than noise."""
        counts, expected = self.grid.bins.counts, self.prediction.expected
        misfit = 4 * np.sum((np.sqrt(counts) - np.sqrt(expected)) ** 2)
        return bool(misfit < 1.5 * len(counts))

    @cached_property
    def covariance(self) -> Array:
        return posterior_covariance(self.layout, self.information, self.precision)


def posterior_covariance(layout: Layout, information: Array, precision: Array) -> Array:
    # The guard bounds a parameter that the data do not see, such as a sharp edge's width.
    guard = 1e-12 * information.diagonal() + 0.01 / natural_units(layout) ** 2
    return inverse(cholesky(information + precision + np.diag(guard)))


class Prior:
    """The priors and bounds of a model's parameters."""

    def __init__(self, layout: Layout, continuum: Continuum) -> None:
        size = len(layout.start)
        self.continuum = continuum
        self.mean, self.diagonal = np.zeros(size), np.zeros(size)
        self.least, self.greatest = np.full(size, -np.inf), np.full(size, np.inf)
        self.width_ties = np.zeros((size, size))
        for index, feature in enumerate(layout.features):
            own, tails = layout.own[index], layout.tails[index]
            self.least[own], self.greatest[own] = feature.bounds(continuum.bins)
            if feature.tails:
                mean, spread, self.least[tails], self.greatest[tails] = feature.tail_prior().T
                self.mean[tails], self.diagonal[tails] = mean, spread**-2
            if not feature.is_peak:
                self.diagonal[own.start + KINK] = KINK_SPREAD**-2
            if layout.leaders[index] != index:
                pair = np.array([own.start, layout.own[layout.leaders[index]].start]) + LOG_SIGMA
                self.width_ties[np.ix_(pair, pair)] += (2 * np.eye(2) - 1) / FAMILY_WIDTH_SPREAD**2
        self.diagonal[: layout.terms] = 1
        self.nuisances = np.flatnonzero(self.diagonal)

    def precision(self, smoothness: Array) -> Array:
        self.diagonal[: len(self.continuum)] = self.continuum.precisions(smoothness)
        return self.width_ties + np.diag(self.diagonal)

    def free_gradient(self, vector: Array, score: Array, precision: Array) -> tuple[Array, Array]:
        """The gradient of ln(likelihood * prior), and which parameters a bound holds back."""
        gradient = score - precision @ (vector - self.mean)
        blocked = np.where(gradient < 0, vector <= self.least, vector >= self.greatest)
        return np.where(blocked, 0, gradient), blocked


def natural_units(layout: Layout) -> Array:
    """A change of each parameter over which the model is still roughly linear."""
    units = np.ones(len(layout.start))
    units[: layout.terms] = np.inf
    for feature, own in zip(layout.features, layout.own, strict=True):
        units[own.start + CENTRE] = feature.sigma_gev
        units[own.start + LOG_SIGMA] = 0.5
    return units


def solve(
    model: Model,
    grid: Grid,
    continuum: Continuum,
    max_steps: int = 40,
    smooth: bool = True,
    needed: float = -np.inf,
) -> Solution:
    """Damped Fisher scoring. With `smooth`, each step also improves the smoothness.

    It gives up once the evidence grows too slowly to reach what is `needed`.
    """
    layout, counts = Layout(model), grid.bins.counts
    prior, units = Prior(layout, continuum), natural_units(layout)
    block = np.ix_(prior.nuisances, prior.nuisances)
    saturated = np.sum(xlogy(counts, counts) - counts)

    def deviance(prediction: Prediction) -> float:
        return float(
            2 * (saturated + prediction.expected.sum() - counts @ np.log(prediction.expected))
        )

    def penalty(vector: Array) -> float:
        distance = vector - prior.mean
        return float(distance @ precision @ distance)

    vector, smoothness = np.clip(layout.start, prior.least, prior.greatest), model.smoothness
    prediction, precision = layout.predict(vector, grid), prior.precision(smoothness)
    misfit, damping, previous, calm_steps = deviance(prediction), 1e-5, -np.inf, 0
    history = []
    for step in range(max_steps + 1):
        jacobian = layout.jacobian(prediction, grid)
        whitened = jacobian / np.sqrt(prediction.expected)
        information = whitened @ whitened.T
        score = jacobian @ (counts / prediction.expected - 1)
        factor = cholesky((information + precision)[block])
        occam = 2 * np.log(factor.diagonal()).sum() - np.log(prior.diagonal[prior.nuisances]).sum()
        evidence = -misfit - penalty(vector) - occam

        # A model that is far from the data need not be known as exactly.
        tolerance = TOLERANCE + 3e-4 * max(misfit - len(counts), 0)
        calm_steps = calm_steps + 1 if abs(evidence - previous) < tolerance else 0
        previous = evidence
        history.append(evidence)
        is_hopeless = step > 3 and evidence + PATIENCE * abs(evidence - history[-3]) + 1 < needed
        if calm_steps == 2 or step == max_steps or is_hopeless:
            break
        if smooth and step:
            covariance = inverse(factor)[: layout.terms, : layout.terms]
            smoothness = _better_smoothness(
                continuum, smoothness, vector[: layout.terms], covariance
            )
            precision = prior.precision(smoothness)

        gradient, blocked = prior.free_gradient(vector, score, precision)
        curvature, objective = information + precision, misfit + penalty(vector)
        if damping > 1e-3:  # Fisher's weights overshoot where far more is seen than expected
            excess = np.clip(counts / prediction.expected - 1, 0, 100)
            curvature += (whitened * excess) @ whitened.T
        for attempt in range(8):
            brake = damping * information.diagonal() + (0.1 + 100 * damping) / units**2
            brake[blocked] += 1e12 * (curvature.diagonal()[blocked] + brake[blocked])
            move = lapack.dpotrs(cholesky(curvature + np.diag(brake)), gradient, lower=True)[0]
            move /= max(1, np.abs(move / units).max() / 2)
            moved = np.clip(vector + move, prior.least, prior.greatest)
            trial = layout.predict(moved, grid)
            trial_misfit = deviance(trial)
            if trial_misfit + penalty(moved) <= objective + 1e-4:
                vector, prediction, misfit = moved, trial, trial_misfit
                damping = max(damping / (2 if attempt else 10), 1e-12)
                break
            damping = min(max(10 * damping, 1e-5), 1e3)
    gradient, _ = prior.free_gradient(vector, score, precision)
    return Solution(
        layout.model(vector, smoothness), grid, evidence, layout, prediction, jacobian,
        information, precision, gradient, step + 1,
    )  # fmt: skip


def _better_smoothness(
    continuum: Continuum, smoothness: Array, coefficients: Array, covariance: Array
) -> Array:
    """One step of Fisher scoring on each group's prior variance v = 1 / lambda.

    With S the group's penalty and R = P^-1 - (I + P)^-1 the variance that the data have removed,

        v' / v = 1 + (lambda b.S.b - tr(lambda S R)) / tr((lambda S R)^2).
    """
    penalties = np.exp(smoothness)[:, None] * continuum.penalties
    removed = np.diag(1 / continuum.precisions(smoothness)) - covariance
    used, freedom = penalties @ coefficients**2, penalties @ removed.diagonal()
    curvature = np.sum((penalties @ removed**2) * penalties, axis=1)
    ratio = 1 + (used - freedom) / np.maximum(1.3 * curvature, 1e-12)
    moved = smoothness - np.log(np.clip(ratio, 0.2, 12))
    return np.clip(moved, continuum.roughest, continuum.smoothest)


def reseated(model: Model, events: Array, grid: Grid, continuum: Continuum) -> Model:
    """A start for `solve`: the continuum that, with the model's edges, is nearest these events."""
    target = np.log(np.maximum(events, 1e-9 / grid.bins.exposure) / grid.log_steps)
    weights = np.minimum(events * grid.bins.exposure, 1e3) + 1e-3
    for feature in model.features:
        if not feature.is_peak:
            log_factor, _ = feature.shape(grid.bins, feature.values, feature.tail_values)
            target = target - log_factor
            top = log_factor > -2.5
            if feature.size > 5 and weights[top].sum() > 0.5 * weights.sum():
                weights = weights * top  # the foot of a deep edge says little about the continuum
    basis = grid.basis.mean(axis=0)
    curvature = (basis.T * weights) @ basis + np.diag(continuum.precisions(model.smoothness))
    coefficients = lapack.dpotrs(cholesky(curvature), basis.T @ (weights * target), lower=True)[0]
    return replace(model, coefficients=coefficients)


def cholesky(matrix: Array) -> Array:
    """The lower factor. A matrix that rounding has left indefinite gets a larger diagonal."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    ridge = 1e-12
    while failed and ridge < 10:
        factor, failed = lapack.dpotrf(matrix + np.diag(ridge * matrix.diagonal()), lower=True)
        ridge *= 100
    return np.asarray(factor)


def inverse(factor: Array) -> Array:
    """Of the matrix with this Cholesky factor."""
    half = lapack.dtrtri(factor, lower=True)[0]
    return np.asarray(half.T @ half)
