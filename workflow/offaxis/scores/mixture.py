"""How unlikely an event is under a mixture of Gaussians fitted to ordinary events."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from offaxis.arrays import Array
from offaxis.scores.network import ROWS_IN_CACHE
from offaxis.scores.scaling import mean_and_std, resample

LABEL = "Mixture"
MAX_TRAINING_EVENTS = 10_000
EVENTS_PER_COMPONENT_AND_FEATURE = 10
VARIANCE_FLOOR = 1e-4  # of a standardised feature: degenerate directions stay finite


@dataclass(frozen=True)
class Model:
    mean: Array
    std: Array
    centres: Array
    whitenings: Array  # Cholesky factors of the inverse covariances
    log_heights: Array

    @classmethod
    def fit(
        cls,
        features: Array,
        weights: Array,
        seed: int,
        components: Annotated[int, Interval(ge=1, le=512)] = 8,
    ) -> Self:
        from sklearn.exceptions import ConvergenceWarning  # slow, and scoring does without
        from sklearn.mixture import GaussianMixture

        mean, std = mean_and_std(features, weights)
        rows = resample(features, weights, MAX_TRAINING_EVENTS, np.random.default_rng(seed))
        affordable = len(rows) // (EVENTS_PER_COMPONENT_AND_FEATURE * len(mean))
        mixture = GaussianMixture(
            max(min(components, affordable), 1),
            reg_covar=VARIANCE_FLOOR,
            max_iter=25,
            tol=0.02,
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # any density makes a valid score
            mixture.fit((rows - mean) / std)
        whitenings = mixture.precisions_cholesky_
        volumes = np.log(np.diagonal(whitenings, axis1=1, axis2=2)).sum(axis=1)
        return cls(mean, std, mixture.means_, whitenings, np.log(mixture.weights_) + volumes)

    def score(self, features: Array) -> Array:
        """-ln(density), up to a constant."""
        components, width = self.centres.shape
        matrix = np.hstack(list(self.whitenings)).astype(np.float32)
        shifts = np.einsum("ki,kij->kj", self.centres, self.whitenings).astype(np.float32).ravel()
        scores = np.empty(len(features))
        for start in range(0, len(features), ROWS_IN_CACHE):
            x = ((features[start : start + ROWS_IN_CACHE] - self.mean) / self.std).astype("f4")
            pulls = (x @ matrix - shifts).reshape(len(x), components, width)
            logs = self.log_heights[:, None] - np.einsum("ikj,ikj->ki", pulls, pulls) / 2
            top = logs.max(axis=0)
            scores[start : start + len(x)] = -top - np.log(np.exp(logs - top).sum(axis=0))
        return scores
