"""Limits on one coefficient while others are free: the ends of the region S < level along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import Range
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.monomials import by_order, quadratic_form
from offaxis.stats.eft.pairs import curvature
from offaxis.stats.eft.significance import squared_significance_variance
from offaxis.stats.eft.yields import stands_out

# Event weights have seven digits, so a direction with less than this share of S^2 has none.
BLIND = 1e-9
RAYS = 48
RADII = np.geomspace(0.3, 300, 31)  # in units in which the limits are near 2
STARTS = 3
FARTHEST = 1e4


@dataclass(frozen=True)
class Region:
    """Where S < `level`, in the space of all the likelihood's coefficients."""

    likelihood: Likelihood
    level: float

    def interval(self, operator: str) -> tuple[Range, Range]:
        """The outermost (lower, upper) values of one coefficient, and their Monte Carlo errors."""
        index = self.likelihood.operators.index(operator)
        if self._axes.is_unbounded[index]:
            return (-np.inf, np.inf), (np.inf, np.inf)
        row = self._axes.measured[index]
        (lower, lower_error), (upper, upper_error) = self.reach(-row), self.reach(row)
        return (-lower, upper), (lower_error, upper_error)

    def principal_axes(self) -> list[tuple[Array, bool]]:
        """Orthogonal unit vectors of coefficients, each with whether it is blind."""
        measured, blind = self._axes.measured, self._axes.blind
        flat = np.linalg.qr(blind).Q
        across = measured - flat @ (flat.T @ measured)
        seen = np.linalg.svd(across, full_matrices=False).U
        axes = [(axis, False) for axis in seen.T] + [(axis, True) for axis in flat.T]
        return [(axis * np.sign(axis[np.abs(axis).argmax()]), is_blind) for axis, is_blind in axes]

    def reach(self, gauge: Array) -> tuple[float, float]:
        """The largest `gauge` . x in the region, with x in units of the measured axes."""
        size = np.linalg.norm(gauge)
        unit = gauge / size
        starts = np.vstack([self._boundary, self._allowed_on(unit[None])])
        best = starts[(starts @ unit).argmax()]
        for start in _spread_out(starts, unit):
            found = minimize(
                lambda x: (-unit @ x, -unit),
                start,
                jac=True,
                method="SLSQP",
                bounds=[(-FARTHEST, FARTHEST)] * len(unit),
                constraints={"type": "ineq", "fun": self._room, "jac": self._room_slope},
                options={"ftol": 1e-5, "maxiter": 150},
            ).x
            if unit @ found > unit @ best and self._room(found) > -0.005 * self.level:
                best = found
        if np.abs(best).max() > FARTHEST / 2:
            return np.inf, np.inf
        error = self._significance_error(best) / np.linalg.norm(self._room_slope(best))
        return float(gauge @ best), float(size * error)

    @cached_property
    def _axes(self) -> "Axes":
        return Axes.of(self.likelihood)

    @cached_property
    def _boundary(self) -> Array:
        """Allowed points far out in many directions, since the region need not be convex."""
        count = self._axes.measured.shape[1]
        rays = np.random.default_rng(0).standard_normal((RAYS, count))
        return self._allowed_on(rays / np.linalg.norm(rays, axis=1, keepdims=True))

    def _allowed_on(self, rays: Array) -> Array:
        """The farthest allowed point of each ray, judged without systematics, which only widen."""
        points = np.append(0.01, RADII)[:, None, None] * rays
        squared = self._statistical.squared_significance(points @ self._axes.measured.T)
        is_allowed = squared.reshape(points.shape[:2]) < self.level**2
        farthest = len(points) - 1 - is_allowed[::-1].argmax(axis=0)
        return points[np.where(is_allowed.any(axis=0), farthest, 0), np.arange(len(rays))]

    @cached_property
    def _statistical(self) -> Likelihood:
        return self.likelihood.statistical()

    @cached_property
    def _forms(self) -> Array:
        return quadratic_form(self.likelihood.terms)

    def _room(self, x: Array) -> float:
        return self.level - self._evaluated(x)[0]

    def _room_slope(self, x: Array) -> Array:
        return -self._evaluated(x)[1]

    @cached_property
    def _last(self) -> dict[bytes, tuple[float, Array]]:
        return {}

    def _evaluated(self, x: Array) -> tuple[float, Array]:
        """S and its gradient. At the best nuisances, dS^2 / dN = 2 ln(N / N_bg) in each bin."""
        if (key := x.tobytes()) not in self._last:
            likelihood, point = self.likelihood, self._axes.measured @ x
            (total,) = likelihood.expected(point)
            best = likelihood.profile(total, 0 * point)
            slopes = likelihood.terms[:, 1 : 1 + len(point)] + 2 * self._forms @ point
            is_free = total > 1.01e-4 * likelihood.sm  # not at the floor that keeps N positive
            significance = float(np.sqrt(best.deviance[0])) + 1e-9
            gradient = (is_free * np.log(total / best.expected[0])) @ slopes / significance
            self._last.clear()
            self._last[key] = significance, gradient @ self._axes.measured
        return self._last[key]

    def _significance_error(self, x: Array) -> float:
        likelihood, point = self.likelihood, self._axes.measured @ x
        variance = squared_significance_variance(
            likelihood.expected(point),
            likelihood.sm,
            likelihood.values(point),
            likelihood.covariance,
        )
        relative = np.sqrt(variance.sum()) / (2 * self._statistical.squared_significance(point)[0])
        return float(self.level * relative)


def _spread_out(points: Array, unit: Array) -> list[Array]:
    """The points that reach farthest along `unit`, no two of them in nearly the same direction."""
    chosen: list[Array] = []
    for point in points[np.argsort(-points @ unit)]:
        size = np.linalg.norm(point)
        if all(point @ other < 0.7 * size * np.linalg.norm(other) for other in chosen):
            chosen.append(point)
    return chosen[:STARTS]


@dataclass(frozen=True)
class Axes:
    """Directions in the coefficients, as columns."""

    measured: Array  # scaled so that S is about 1 at their ends
    blind: Array
    is_unbounded: Array  # of each coefficient: it takes part in a direction that changes nothing

    @classmethod
    def of(cls, likelihood: Likelihood) -> "Axes":
        form = curvature(likelihood)
        scale = np.sqrt(np.diag(form))
        scale[scale == 0] = 1
        sizes, axes = np.linalg.eigh(form / np.outer(scale, scale))
        directions = axes / scale[:, None]
        is_seen = np.array([_is_seen(likelihood, direction) for direction in directions.T])
        is_seen &= sizes > BLIND * sizes.max()
        is_unbounded = np.linalg.norm(axes[:, ~is_seen], axis=1) > 0.01
        return cls(
            directions[:, is_seen] / np.sqrt(sizes[is_seen]), directions[:, ~is_seen], is_unbounded
        )


def _is_seen(likelihood: Likelihood, direction: Array) -> bool:
    """Whether the linear or the quadratic term along it stands out from the simulation's noise."""
    parts = by_order(direction)[:, 1:]
    variance = (likelihood.covariance @ parts * parts).sum(axis=1)
    return bool(stands_out(likelihood.terms @ parts, variance).any())
