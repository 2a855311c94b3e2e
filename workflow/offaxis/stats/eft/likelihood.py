"""The binned Poisson likelihood of any number of channels, with profiled nuisance parameters.

A bin expects  gamma exp(sum_k a_k theta_k) [sum_p exp(b theta_p) B_p + s]  events. B_p is the SM
cross section of process p and s the signal, and both move linearly with the parameters of shape.
Each theta has a unit Gaussian constraint, and channels share those of one name. Each bin's gamma
stands for its limited simulation, and is profiled in closed form (Conway, arXiv:1103.0354).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from offaxis.arrays import Array
from offaxis.stats.eft.monomials import monomial_values
from offaxis.stats.eft.nuisances import Channel, Nuisances
from offaxis.stats.eft.significance import squared_significance
from offaxis.stats.eft.yields import Yields, cross_sections, stands_out

MOST_STEPS = 50


@dataclass(frozen=True)
class Profile:
    """At the best nuisance parameters, with a row for each point."""

    deviance: Array  # -2 ln(L / L_saturated)
    expected: Array  # with gamma
    gamma: Array
    theta: Array


@dataclass(frozen=True)
class Likelihood:
    """Its arrays hold events, with the channels' bins one after another."""

    channels: Sequence[Channel]

    @property
    def operators(self) -> Sequence[str]:
        return self.channels[0].yields.operators

    def with_yields(self, change: Callable[[Yields], Yields]) -> Self:
        return replace(self, channels=[replace(x, yields=change(x.yields)) for x in self.channels])

    def scaled(self, factor: float) -> Self:
        """At `factor` times the luminosity."""
        scaled = [replace(x, luminosity_per_fb=factor * x.luminosity_per_fb) for x in self.channels]
        return replace(self, channels=scaled)

    def statistical(self) -> Self:
        """Without systematic uncertainties."""
        bare = self.with_yields(lambda yields: replace(yields, shifts_fb={})).channels
        return replace(
            self, channels=[Channel(x.name, x.yields, x.luminosity_per_fb) for x in bare]
        )

    @cached_property
    def terms(self) -> Array:
        """(bins, monomials)."""
        return np.vstack([x.luminosity_per_fb * x.yields.total_fb for x in self.channels])

    @cached_property
    def covariance(self) -> Array:
        return np.vstack(
            [x.luminosity_per_fb**2 * x.yields.total_covariance for x in self.channels]
        )

    @property
    def sm(self) -> Array:
        return self.terms[:, 0]

    @property
    def has_signal(self) -> bool:
        """Whether the dependence on a coefficient stands out from the simulation's noise."""
        variance = np.einsum("bii->bi", self.covariance)
        return bool(stands_out(self.terms[:, 1:], variance[:, 1:]).any())

    @property
    def has_cross_terms(self) -> bool:
        return not np.isnan(self.terms).any()

    @cached_property
    def gamma_variance(self) -> Array:
        is_limited = [np.full(x.yields.bins, x.limited_simulation) for x in self.channels]
        return np.concatenate(is_limited) * self.covariance[:, 0, 0] / self.sm**2

    @cached_property
    def nuisances(self) -> Nuisances:
        return Nuisances.of(self.channels)

    @property
    def has_systematics(self) -> bool:
        return bool(self.nuisances.count or self.gamma_variance.any())

    def values(self, points: ArrayLike) -> Array:
        """(points, monomials). With one operator, a point may be a plain number."""
        return monomial_values(np.reshape(points, (-1, len(self.operators))))

    def expected(self, points: ArrayLike) -> Array:
        """(points, bins)."""
        return cross_sections(self.terms, self.values(points))

    def varied(self, points: ArrayLike, theta: Array) -> Array:
        values = self.values(points)
        shifts = self.nuisances.shifts_at(values)
        return self.nuisances.apply(theta, cross_sections(self.terms, values), shifts)[0]

    def squared_significance(self, points: ArrayLike) -> Array:
        """The paper's S^2, for any bins: how strongly the expected signal rejects the SM."""
        return self.deviance(self.expected(points), np.zeros(len(self.operators)))

    def deviance(self, counts: Array, points: ArrayLike) -> Array:
        return self.profile(counts, points).deviance

    def profile(self, counts: Array, points: ArrayLike, start: Array | None = None) -> Profile:
        """Newton steps in theta, from `start` or zero. Rows of `counts` pair up with the points."""
        values, counts, nuisances = self.values(points), np.atleast_2d(counts), self.nuisances
        nominal, shifts = cross_sections(self.terms, values), nuisances.shifts_at(values)
        theta = np.zeros((len(values), nuisances.count)) if start is None else start
        expected, gamma, left_to_gain = nominal, np.ones(1), np.zeros(1)
        variance = self.gamma_variance
        for _ in range(MOST_STEPS if self.has_systematics else 0):
            expected, slopes = nuisances.apply(theta, nominal, shifts)
            # gamma solves  gamma^2 + (expected variance - 1) gamma - counts variance = 0.
            half = 0.5 - expected * (variance / 2)
            gamma = np.maximum(half + np.sqrt(half**2 + counts * variance), 1e-9)
            weight = expected * gamma**2 / (gamma + expected * variance)
            expected = gamma * expected
            gradient = slopes @ (counts - expected)[:, :, None] - theta[:, :, None]
            information = (slopes * weight[:, None]) @ slopes.transpose(0, 2, 1)
            step = np.linalg.solve(information + np.eye(nuisances.count), gradient)[:, :, 0]
            left_to_gain = (step * gradient[:, :, 0]).sum(axis=1)
            constraints = (theta**2).sum(axis=1)
            if (left_to_gain < 0.001 * (1 + constraints)).all():
                break
            # A far-off hypothesis asks for steps that overshoot: none may move a bin by over 50%.
            largest = np.abs(step[:, None] @ slopes).max(axis=2)
            theta = theta + step * np.minimum(1, 0.5 / np.maximum(largest, 1e-12))
        else:
            left_to_gain = np.zeros(1)
        deviance = squared_significance(counts - expected, expected).sum(axis=1)
        if variance.any():
            deviance += (gamma - 1) ** 2 @ (1 / np.maximum(variance, 1e-15))
        deviance += (theta**2).sum(axis=1) - left_to_gain
        return Profile(np.maximum(deviance, 0), expected, gamma, theta)
