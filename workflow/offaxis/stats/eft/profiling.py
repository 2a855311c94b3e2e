"""Limits on one coefficient while others are free: the ends of the region S < level along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.intervals import Range, split_ranges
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

    def ranges(self, operator: str) -> tuple[list[Range], Range]:
        """The allowed ranges of one coefficient, and the errors on the ends of that around zero.

        The region may be curved or in pieces, so each of several points in it is pushed as far as
        it goes either way. All that lies between its two ends is then allowed.
        """
        index = self.likelihood.operators.index(operator)
        if self._axes.is_unbounded[index]:
            return [(-np.inf, np.inf)], (np.inf, np.inf)
        row = self._axes.measured[index]
        size, unit = np.linalg.norm(row), row / np.linalg.norm(row)
        pieces = [[np.zeros(len(unit))] * 2]  # the two outermost points of each
        starts = np.vstack([self._starts, self._allowed_on(np.array([unit, -unit]))])
        for side, outwards in enumerate((-unit, unit)):
            for start in _spread_out(starts, outwards):
                piece = [start, start]
                piece[side] = self._pushed(start, outwards)
                if not self._is_seen_from_zero(start):
                    piece[1 - side] = self._pushed(start, -outwards)
                else:
                    piece[1 - side] = 0 * start
                pieces.append(piece)
        pieces.sort(key=lambda piece: unit @ piece[0])
        joined = pieces[:1]
        for low, high in pieces[1:]:
            if unit @ low <= unit @ joined[-1][1]:
                low, high = joined[-1][0], max(joined.pop()[1], high, key=lambda x: unit @ x)
            joined.append([low, high])

        def value(x: Array) -> float:
            return float(row @ x * (1 if np.abs(x).max() < FARTHEST / 2 else np.inf))

        low, high = next(x for x in joined if unit @ x[0] <= 0 <= unit @ x[1])
        errors = size * self._error_of_position(low), size * self._error_of_position(high)
        return [(value(low), value(high)) for low, high in joined], errors

    def interval(self, operator: str) -> Range:
        return split_ranges(self.ranges(operator)[0])[0]

    def principal_axes(self) -> list[tuple[Array, bool]]:
        """Orthogonal unit vectors of coefficients, each with whether it is blind."""
        measured, blind = self._axes.measured, self._axes.blind
        flat = np.linalg.qr(blind).Q
        across = measured - flat @ (flat.T @ measured)
        seen = np.linalg.svd(across, full_matrices=False).U
        axes = [(axis, False) for axis in seen.T] + [(axis, True) for axis in flat.T]
        return [(axis * np.sign(axis[np.abs(axis).argmax()]), is_blind) for axis, is_blind in axes]

    def _pushed(self, start: Array, unit: Array) -> Array:
        """The allowed point with the largest `unit` . x near the start, in the measured axes."""
        from scipy.optimize import minimize  # slow to import, and unbounded fits do without

        found: Array = minimize(
            lambda x: (-unit @ x, -unit),
            start,
            jac=True,
            method="SLSQP",
            bounds=[(-FARTHEST, FARTHEST)] * len(unit),
            constraints={"type": "ineq", "fun": self._room, "jac": self._room_slope},
            options={"ftol": 1e-5, "maxiter": 150},
        ).x
        is_better = unit @ found > unit @ start and self._room(found) > -0.005 * self.level
        return found if is_better else start

    def _is_seen_from_zero(self, x: Array) -> bool:
        line = np.linspace(0, 1, 12)[1:-1, None] * (self._axes.measured @ x)
        return bool((self.likelihood.squared_significance(line) < self.level**2).all())

    def _error_of_position(self, x: Array) -> float:
        if not x.any() or np.abs(x).max() > FARTHEST / 2:
            return np.inf
        return self._significance_error(x) / float(np.linalg.norm(self._room_slope(x)))

    @cached_property
    def _axes(self) -> Axes:
        return Axes.of(self.likelihood)

    @cached_property
    def _starts(self) -> Array:
        """Allowed points far out in many directions, and along each coefficient alone."""
        measured = self._axes.measured
        count = measured.shape[1]
        to_axes = np.linalg.inv(np.hstack([measured, self._axes.blind]))[:count]
        rays = np.vstack([np.random.default_rng(0).standard_normal((RAYS, count)), to_axes.T])
        rays = rays[rays.any(axis=1)]
        return self._allowed_on(rays / np.linalg.norm(rays, axis=1, keepdims=True))

    def _allowed_on(self, rays: Array) -> Array:
        """On each ray, the last allowed point before S reaches the level, and the farthest one.

        They are judged without systematics, which only widen the region.
        """
        directions = rays @ self._axes.measured.T
        total = self.likelihood.terms.sum(axis=0)
        _, linear, quadratic = np.array([total @ by_order(x) for x in directions]).T
        # Where the interference cancels the quadratic term, an island may lie between two radii.
        mirror = np.clip(-linear / np.where(quadratic > 0, quadratic, np.inf), -FARTHEST, FARTHEST)
        radii = np.vstack([np.outer(np.append(0.01, RADII), np.ones(len(rays))), mirror])
        squared = self._statistical.squared_significance(radii[..., None] * directions)
        is_allowed = (squared.reshape(radii.shape) < self.level**2) & (abs(radii) < FARTHEST / 2)
        is_near = np.logical_and.accumulate(is_allowed[:-1])
        chosen = (is_near * radii[:-1]).max(axis=0), (is_allowed * radii)[:-1].max(axis=0)
        points = np.vstack([x[:, None] * rays for x in (*chosen, is_allowed[-1] * mirror)])
        return np.unique(points[points.any(axis=1)], axis=0)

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
    """The points that reach farthest along `unit`, no two of them close together."""
    chosen: list[Array] = []
    for point in points[np.argsort(-points @ unit)]:
        size = np.linalg.norm(point)
        if all(np.linalg.norm(point - x) > 0.6 * max(size, np.linalg.norm(x)) for x in chosen):
            chosen.append(point)
    nearest = min(points[points @ unit >= 0], key=np.linalg.norm, default=0.01 * unit)
    return [*chosen[:STARTS], nearest]


@dataclass(frozen=True)
class Axes:
    """Directions in the coefficients, as columns."""

    measured: Array  # scaled so that S is about 1 at their ends
    blind: Array
    is_unbounded: Array  # of each coefficient: it takes part in a direction that changes nothing

    @classmethod
    def of(cls, likelihood: Likelihood) -> Axes:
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
