"""What a spectrum has besides its continuum: peaks, which add to it, and edges, which scale it."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
from scipy.special import ndtr

from offaxis.arrays import Array
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.line_shape import SCALE_RANGES, Tail, line_shape, normal_density

SIZE, CENTRE, LOG_SIGMA, KINK = range(4)  # places in Feature.values
FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
BROAD = 0.10  # FWHM / mass, above which a peak cannot be told from a hump of the continuum
NARROWEST_PEAK, NARROWEST_EDGE = 0.4, 0.12  # sigma, in bins
WIDEST_SIGMA = 0.2  # in t
DEEPEST_EDGE = 18.0
KINK_SPREAD = 2.0
MAX_TAILS = 4


def kink_reach(bins: Bins) -> float:
    """The distance in t over which the change of slope at an edge fades."""
    return min(0.25, 2 * bins.log_range)


class Kind(Enum):
    PEAK = 0
    RISE = 1
    FALL = -1


@dataclass(frozen=True)
class Box:
    """Where a feature is held during one fit."""

    low_gev: float
    high_gev: float
    widest_sigma_gev: float
    narrowest_sigma_gev: float = 1e-300


@dataclass(frozen=True, eq=False)
class Feature:
    """Its size is ln(events) of a peak, or ln(high side / low side) of an edge."""

    kind: Kind
    values: Array
    tails: tuple[Tail, ...] = ()
    tail_values: Array = field(default_factory=lambda: np.zeros(0))
    family: int = 0  # peaks of one family other than 0 have the same tails and similar widths
    kink_reach_gev: float = 0.0
    box: Box | None = None

    @classmethod
    def peak(cls, events: float, centre_gev: float, sigma_gev: float) -> Feature:
        return cls(Kind.PEAK, np.array([math.log(events), centre_gev, math.log(sigma_gev)]))

    @classmethod
    def edge(cls, log_step: float, centre_gev: float, sigma_gev: float, bins: Bins) -> Feature:
        reach = kink_reach(bins) * (centre_gev - bins.origin_gev)
        values = np.array([abs(log_step), centre_gev, math.log(sigma_gev), 0.0])
        return cls(Kind.RISE if log_step > 0 else Kind.FALL, values, kink_reach_gev=abs(reach))

    @classmethod
    def kink(cls, size: float, centre_gev: float, sigma_gev: float, bins: Bins) -> Feature:
        """An edge that only changes the slope, downwards for a positive size."""
        edge = cls.edge(0.0, centre_gev, sigma_gev, bins)
        edge.values[KINK] = size
        return edge

    @property
    def is_peak(self) -> bool:
        return self.kind is Kind.PEAK

    @property
    def size(self) -> float:
        return float(self.values[SIZE])

    @property
    def centre_gev(self) -> float:
        return float(self.values[CENTRE])

    @property
    def sigma_gev(self) -> float:
        return math.exp(self.values[LOG_SIGMA])

    @property
    def log_height(self) -> float:
        return float(self.values[SIZE] - self.values[LOG_SIGMA])

    @property
    def strength(self) -> float:
        """ln(events / sqrt(width)), which ranks peaks as their significance does."""
        return float(self.values[SIZE] - self.values[LOG_SIGMA] / 2)

    def may_take(self, tail: Tail) -> bool:
        """More of one kind would get around the bound on its weight."""
        most = 1 if self.is_peak and tail in (Tail.RADIATIVE, Tail.HIGH) else 2
        return len(self.tails) < MAX_TAILS and self.tails.count(tail) < most

    def with_tail(self, tail: Tail, weight: float, scale: float) -> Feature:
        values = np.append(self.tail_values, np.log([weight, scale]))
        return replace(self, tails=(*self.tails, tail), tail_values=values)

    def without_tail(self, index: int) -> Feature:
        values = np.delete(self.tail_values, [2 * index, 2 * index + 1])
        return replace(self, tails=self.tails[:index] + self.tails[index + 1 :], tail_values=values)

    def shape(self, bins: Bins, values: Array, tail_values: Array) -> tuple[Array, Array]:
        """A peak's events or an edge's ln(factor) in each bin, and a row for each derivative."""
        if self.is_peak:
            return self._peak(bins, values, tail_values)
        return self._edge(bins, values, tail_values)

    def _peak(self, bins: Bins, values: Array, tail_values: Array) -> tuple[Array, Array]:
        sigma = math.exp(values[LOG_SIGMA])
        z = (bins.edges_gev - values[CENTRE]) / sigma
        cumulative, density, by_tails = line_shape(z, self.tails, tail_values)
        rows = np.concatenate([[cumulative, density / -sigma, -z * density], by_tails])
        derivatives = math.exp(values[SIZE]) * (rows[:, 1:] - rows[:, :-1])
        return np.maximum(derivatives[SIZE], 0), derivatives

    def _edge(self, bins: Bins, values: Array, tail_values: Array) -> tuple[Array, Array]:
        """ln[F + (1 - F) exp(-size)], plus a change of slope that fades with distance."""
        sigma, direction = math.exp(values[LOG_SIGMA]), self.kind.value
        z = direction * (bins.centres_gev - values[CENTRE]) / sigma
        cumulative, density, by_tails = line_shape(z, self.tails, tail_values)
        floor = math.exp(-values[SIZE])
        factor = floor + (1 - floor) * cumulative
        by_profile = (1 - floor) / factor

        side, core = ndtr(z) - 0.5, normal_density(z)
        rate = sigma / self.kink_reach_gev
        cusp = np.exp(-rate * (z * side + core))  # the bracket is |z| / 2, rounded off
        kink = values[KINK] * cusp

        by_size = -floor * (1 - cumulative) / factor
        by_centre = direction / sigma * (kink * rate * side - by_profile * density)
        by_log_sigma = -by_profile * density * z - kink * rate * core
        rows = np.concatenate([[by_size, by_centre, by_log_sigma, cusp], by_profile * by_tails])
        return np.log(factor) + kink, rows

    def bounds(self, bins: Bins) -> tuple[list[float], list[float]]:
        """The least and the greatest of its values."""
        bin_gev = bins.widths_gev[bins.index(self.centre_gev)]
        first, last = bins.edges_gev[0], bins.edges_gev[-1]
        narrowest = math.log(bin_gev * (NARROWEST_PEAK if self.is_peak else NARROWEST_EDGE))
        above_origin = max(self.centre_gev, first) - bins.origin_gev
        widest = max(math.log(min(WIDEST_SIGMA, bins.log_range / 4) * above_origin), narrowest)
        if self.box:
            first, last = np.clip([self.box.low_gev, self.box.high_gev], first, last)
            narrowest = max(narrowest, math.log(self.box.narrowest_sigma_gev))
            widest = max(min(widest, math.log(self.box.widest_sigma_gev)), narrowest)
        if self.is_peak:
            scale = -math.log(bins.exposure[bins.index(self.centre_gev)])
            return [scale - 3, first, narrowest], [scale + 45, last, widest]
        return [0, first, narrowest, -5 * KINK_SPREAD], [
            DEEPEST_EDGE,
            last,
            widest,
            5 * KINK_SPREAD,
        ]

    def tail_prior(self) -> Array:
        """The mean, spread, least and greatest of each tail value: (values, 4)."""
        rows = []
        for tail in self.tails:
            if not self.is_peak or tail is Tail.LORENTZ:
                rows.append([0.0, 2.0, -9.0, 6.0])
            elif tail is Tail.RADIATIVE:
                rows.append([-2.3, 1.2, -9.0, -1.5])  # more would be a second maximum
            elif tail is Tail.WIDE:
                rows.append([-0.5, 1.5, -9.0, 0.3])  # more would be a wide state under a narrow one
            else:
                # A peak that is all one-sided tail would be an edge on a slope.
                rows.append([-1.2, 1.5, -9.0, 0.0 if tail is Tail.HIGH else 1.5])
            least, greatest = np.log(SCALE_RANGES[tail])
            spread = (greatest - least) / 4
            rows.append([least + 1.6 * spread, spread, least, greatest])
        return np.array(rows).reshape(-1, 4)
