"""The binned Poisson likelihood in one coefficient, with profiled nuisance parameters.

A bin expects  gamma exp(a theta_1) [exp(b theta_2) (B + theta_3 dB) + s + theta_3 ds]  events,
with B the SM, s the signal, and dB, ds their shifts with the energy scale. Each theta has a unit
Gaussian constraint. Each bin's gamma stands for its limited simulation, as a Poisson count of tau
effective events, and is profiled in closed form (Barlow and Beeston, CPC 77 (1993) 219).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from offaxis.arrays import Array
from offaxis.stats.eft.parabola import powers
from offaxis.stats.eft.yields import Yields

UNLIMITED_SIMULATION = 1e15
NUISANCES = 3
MOST_STEPS = 50


@dataclass(frozen=True)
class Systematics:
    """Relative uncertainties. The energy scale comes with the yields."""

    luminosity: float
    efficiency: float
    background: float
    simulation: bool

    @property
    def log_rate(self) -> float:
        """Luminosity and efficiency scale every event alike, so one parameter serves both."""
        return math.hypot(math.log1p(self.luminosity), math.log1p(self.efficiency))


@dataclass(frozen=True)
class Likelihood:
    yields: Yields
    luminosity_per_fb: float
    systematics: Systematics | None = None

    def expected(self, coefficients: ArrayLike) -> Array:
        return self.luminosity_per_fb * self.yields.at(coefficients)

    @cached_property
    def tau(self) -> Array:
        if self.systematics and self.systematics.simulation:
            return self.yields.terms_fb[:, 0] ** 2 / self.yields.covariance[:, 0, 0]
        return np.full(len(self.yields.terms_fb), UNLIMITED_SIMULATION)

    def varied(self, coefficients: Array, theta: Array) -> tuple[Array, Array]:
        """The expected (points, bins) events, and their logarithm's derivatives by theta."""
        assert self.systematics
        log_rate, log_background = (
            self.systematics.log_rate,
            math.log1p(self.systematics.background),
        )
        nominal, shift = self.yields.at(coefficients), powers(coefficients) @ self.yields.shift_fb.T
        sm, sm_shift = self.yields.terms_fb[:, 0], self.yields.shift_fb[:, 0]
        rate, background, scale = theta.T[:, :, None]
        extra = np.expm1(log_background * background)
        scaled_sm = sm + scale * sm_shift
        total = np.maximum(nominal + scale * shift + extra * scaled_sm, 1e-2 * nominal)
        slopes = np.empty((len(total), NUISANCES, total.shape[1]))
        slopes[:, 0] = log_rate
        slopes[:, 1] = log_background * (1 + extra) * scaled_sm / total
        slopes[:, 2] = (shift + extra * sm_shift) / total
        return self.luminosity_per_fb * np.exp(log_rate * rate) * total, slopes

    def information(self, expected: Array, slopes: Array) -> Array:
        """The Fisher information on theta, constraints included."""
        weight = expected * self.tau / (expected + self.tau)
        return (slopes * weight[:, None]) @ slopes.transpose(0, 2, 1) + np.eye(NUISANCES)

    def deviance(self, counts: Array, coefficients: ArrayLike) -> Array:
        """-2 ln(L / L_saturated), profiled. Rows of `counts` pair up with the coefficients."""
        return self.profile(counts, coefficients)[0]

    def profile(self, counts: Array, coefficients: ArrayLike) -> tuple[Array, Array, Array]:
        """The deviance, the expected events (before gamma) and theta at the best nuisances."""
        f, counts = np.atleast_1d(coefficients), np.atleast_2d(counts)
        theta = np.zeros((max(len(f), len(counts)), NUISANCES))
        if not self.systematics:
            expected = self.expected(f)
            return self._poisson_deviance(counts, expected), expected, theta
        for _ in range(MOST_STEPS):
            expected, slopes = self.varied(f, theta)
            residual = (counts - expected) * self.tau / (expected + self.tau)
            gradient = (slopes @ residual[:, :, None])[:, :, 0] - theta
            step = np.linalg.solve(self.information(expected, slopes), gradient[:, :, None])[
                :, :, 0
            ]
            left_to_gain = (step * gradient).sum(axis=1)
            if (left_to_gain < 0.003 * (1 + (theta**2).sum(axis=1))).all():
                break
            # A far-off hypothesis asks for steps that overshoot: none may move a bin by over 50%.
            largest = np.abs(step[:, None] @ slopes).max(axis=2)
            theta = theta + step * np.minimum(1, 0.5 / np.maximum(largest, 1e-12))
        else:
            left_to_gain = 0
        deviance = self._poisson_deviance(counts, expected) + (theta**2).sum(axis=1) - left_to_gain
        return deviance, expected, theta

    def _poisson_deviance(self, counts: Array, expected: Array) -> Array:
        log_ratio = counts * np.log(np.maximum(counts, 1e-300) / expected)
        excess = expected - counts
        if self.systematics and self.systematics.simulation:
            excess = (counts + self.tau) * np.log1p(excess / (counts + self.tau))
        return 2 * (log_ratio + excess).sum(axis=1)

    def squared_significance(self, coefficients: Array) -> Array:
        """The paper's S^2, for any bins: how strongly the expected signal rejects the SM."""
        return np.maximum(self.deviance(self.expected(coefficients), 0.0), 0)
