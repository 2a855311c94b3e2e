"""Adaptive multichannel sampling.

Points come from the mixture g = sum_c share_c g_c of all channels, each behind a grid that is
constant in bins of each variable. Whatever the shares and grids, f / g has the integral of f as
its mean: adapting them changes only its variance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.ndimage import convolve1d

from offaxis.arrays import Array
from offaxis.simulate.amplitudes.channels import Channel
from offaxis.simulate.amplitudes.mappings import Collider, Inverse, Points, dimensions, draw

BINS = 40
# The bins narrow as a cube towards 0 and 1, where soft and collinear peaks lie.
_HALF = 0.5 * np.linspace(0, 1, BINS // 2 + 1) ** 3
EDGES = np.concatenate([_HALF, 1 - _HALF[-2::-1]])
WIDTHS = np.diff(EDGES)
EVEN_SHARE = 0.02  # of each grid, so that no bin is starved by a pilot that missed it
EVENTS_IN_CACHE = 4096


def bin_of(unit: Array) -> Array:
    from_end = np.minimum(unit, 1 - unit).astype(np.float32)
    index = (np.cbrt(2 * from_end) * (BINS // 2)).astype(np.intp).clip(0, BINS // 2 - 1)
    return np.where(unit < 0.5, index, BINS - 1 - index)


@dataclass(frozen=True)
class Sampler:
    collider: Collider
    channels: Sequence[Channel]
    shares: Array
    grids: Sequence[Array]  # for each channel, the (dimensions, BINS) probabilities

    @classmethod
    def even(cls, collider: Collider, channels: Sequence[Channel]) -> Self:
        start = 0.8 * WIDTHS + 0.2 / BINS
        grids = [np.tile(start, (dimensions(channel, collider), 1)) for channel in channels]
        return cls(collider, channels, np.full(len(channels), 1 / len(channels)), grids)

    def draw(self, trials: int, rng: np.random.Generator) -> Points:
        """The points of those trials that have the energy for the final state."""
        parts = []
        sizes = rng.multinomial(trials, self.shares)
        with np.errstate(all="ignore"):
            for channel, grid, size in zip(self.channels, self.grids, sizes, strict=True):
                steps = np.pad(grid.cumsum(axis=1), ((0, 0), (1, 0)))
                unit = np.array([np.interp(rng.random(size), x, EDGES) for x in steps])
                azimuths = rng.random((len(channel.splits), size))
                parts.append(draw(channel, self.collider, unit, azimuths))
        points = Points.joined(parts)
        momenta = points.momenta
        is_open = momenta[0, 0] + momenta[1, 0] > self.collider.threshold_gev(self.collider.final)
        return points.take(np.flatnonzero(is_open & np.isfinite(momenta).all(axis=(0, 1))))

    def density(self, points: Points) -> Array:
        total = np.zeros(points.momenta.shape[-1])
        with np.errstate(all="ignore"):
            for start in range(0, len(total), EVENTS_IN_CACHE):
                rows = np.arange(start, min(start + EVENTS_IN_CACHE, len(total)))
                total[rows] = sum(density for density, _ in self._parts(points.take(rows)))
        return total

    def adapted(self, points: Points, importance: Array) -> Self:
        """A step towards the least variance of `importance`, which is an integrand over g.

        The variance is stationary when sum(importance^2 g_c / g) is the same for all channels, and
        likewise for all bins. Each probability moves by the square root of its own sum.
        """
        with np.errstate(all="ignore"):
            parts = list(self._parts(points))
            scaled = importance**2 / sum(density for density, _ in parts)
            claims = [np.nan_to_num(density * scaled, posinf=0) for density, _ in parts]
        grids = [
            _refined(grid, bins, claim)
            for grid, (_, bins), claim in zip(self.grids, parts, claims, strict=True)
        ]
        shares = np.sqrt(self.shares * [claim.sum() for claim in claims])
        shares = shares / shares.sum() + EVEN_SHARE / len(shares)
        return replace(self, shares=shares / shares.sum(), grids=grids)

    def useful(self, points: Points, importance: Array, tolerance: float) -> Array:
        """The channels that remain if the variance may rise by a share `tolerance`."""
        with np.errstate(all="ignore"):
            parts = np.array([density for density, _ in self._parts(points)])
            parts = np.nan_to_num(parts / parts.sum(axis=0))
        squares, kept = importance**2, np.ones(len(parts), bool)
        for channel in np.argsort(self.shares)[:-1]:
            kept[channel] = False
            remaining = kept @ parts / self.shares[kept].sum()
            # No point may lose most of its density: it could stand for a peak that is barely seen.
            variance = (squares / np.maximum(remaining, 1e-30)).sum()
            heaviest = (importance / np.maximum(remaining, 1e-30)).max()
            if variance > (1 + tolerance) * squares.sum() or heaviest > 2 * importance.max():
                kept[channel] = True
        return np.flatnonzero(kept)

    def only(self, rows: Array) -> Self:
        return replace(
            self,
            channels=[self.channels[row] for row in rows],
            shares=self.shares[rows] / self.shares[rows].sum(),
            grids=[self.grids[row] for row in rows],
        )

    def _parts(self, points: Points) -> Iterator[tuple[Array, list[Array]]]:
        """Each channel's share of the density at the points, and their bins in its variables."""
        inverse = Inverse(points, self.collider)
        radiation = cache(lambda way: _binned(*inverse.radiation(way)))
        split = cache(lambda step: _binned(*inverse.split(step)))
        for channel, share, grid in zip(self.channels, self.shares, self.grids, strict=True):
            located = [radiation(channel.radiative_return), *map(split, channel.splits)]
            bins = [index for indices, _ in located for index in indices]
            density = np.full(points.momenta.shape[-1], share)
            for _, factor in located:
                density *= factor
            for heights, index in zip(grid / WIDTHS, bins, strict=True):
                density *= heights.take(index)
            yield density, bins


def _binned(units: Sequence[Array], density: Array) -> tuple[list[Array], Array]:
    return [bin_of(unit) for unit in units], density


def _refined(grid: Array, bins: Sequence[Array], claim: Array) -> Array:
    if not claim.any():
        return grid
    claim = claim / claim.sum()
    sums = np.array([np.bincount(index, claim, BINS) for index in bins])
    # Neighbours are pooled, and the old grid counts as a few events, against the pilot's noise.
    prior = 3 * (claim @ claim)
    wanted, present = (convolve1d(x, [0.2, 0.6, 0.2], mode="nearest") for x in (sums, grid))
    grid = grid * np.sqrt((wanted / present + prior) / (1 + prior))
    grid = np.maximum(grid / grid.sum(axis=1, keepdims=True), EVEN_SHARE * WIDTHS)
    return grid / grid.sum(axis=1, keepdims=True)
