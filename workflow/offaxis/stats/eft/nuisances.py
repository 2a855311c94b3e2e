"""A channel with its uncertainties, and how nuisance parameters move the expected events."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.yields import Yields


@dataclass(frozen=True)
class Channel:
    """Uncertainties are relative. Those of shape come with the yields."""

    name: str
    yields: Yields
    luminosity_per_fb: float
    rates: dict[str, float] = field(default_factory=dict)  # by nuisance parameter, on all events
    normalisation: float = 0  # of each process's SM cross section
    limited_simulation: bool = False


@dataclass(frozen=True)
class Nuisances:
    """theta holds the rates, then each process's normalisation, then the shapes."""

    log_rates: Array  # (rates, bins)
    log_normalisations: Array  # (processes,)
    sm: Array  # (processes, bins)
    shifts: Array  # (shapes, bins, monomials), of all processes together
    sm_shifts: Array  # (shapes, processes, bins)

    @classmethod
    def of(cls, channels: Sequence[Channel]) -> Self:
        rates = sorted({name for x in channels for name in x.rates})
        processes = sorted(
            {name for x in channels if x.normalisation for name in x.yields.processes}
        )
        shapes = sorted({name for x in channels for name in x.yields.shifts_fb})
        bins, width = sum(x.yields.bins for x in channels), channels[0].yields.terms_fb.shape[2]
        log_rates, log_sizes = np.zeros((len(rates), bins)), np.zeros(len(processes))
        sm, sm_shifts = (
            np.zeros((len(processes), bins)),
            np.zeros((len(shapes), len(processes), bins)),
        )
        shifts = np.zeros((len(shapes), bins, width))
        start = 0
        for channel in channels:
            yields, luminosity = channel.yields, channel.luminosity_per_fb
            own = slice(start, start := start + yields.bins)
            for name, size in channel.rates.items():
                log_rates[rates.index(name), own] = np.log1p(size)
            for name, shift in yields.shifts_fb.items():
                shifts[shapes.index(name), own] = luminosity * shift.sum(axis=0)
            for index, process in enumerate(yields.processes if channel.normalisation else ()):
                row = processes.index(process)
                log_sizes[row] = np.log1p(channel.normalisation)
                sm[row, own] = luminosity * yields.terms_fb[index, :, 0]
                for name, shift in yields.shifts_fb.items():
                    sm_shifts[shapes.index(name), row, own] = luminosity * shift[index, :, 0]
        # Rates that scale the same bins alike act as one, so fewer parameters give the same fit.
        _, sizes, directions = np.linalg.svd(log_rates, full_matrices=False)
        log_rates = (sizes[:, None] * directions)[sizes > 1e-12]
        return cls(log_rates, log_sizes, sm, shifts, sm_shifts)

    @property
    def count(self) -> int:
        return len(self.log_rates) + len(self.sm) + len(self.shifts)

    def shifts_at(self, values: Array) -> Array:
        """(shapes, points, bins)."""
        return values @ self.shifts.transpose(0, 2, 1)

    def apply(self, theta: Array, nominal: Array, shifts: Array) -> tuple[Array, Array]:
        """The expected (points, bins) events, and their logarithm's derivatives by theta."""
        first_process, first_shape = len(self.log_rates), len(self.log_rates) + len(self.sm)
        rates, shapes = theta[:, :first_process], theta[:, first_shape:]
        extra = np.expm1(self.log_normalisations * theta[:, first_process:first_shape])
        growth = self.log_normalisations * (1 + extra)
        total = nominal + _mixed(extra, self.sm)
        slopes = np.empty((self.count, *total.shape))
        slopes[:first_process] = self.log_rates[:, None]
        for index, sm in enumerate(self.sm):
            moved_sm = sm + _mixed(shapes, self.sm_shifts[:, index])
            np.multiply(growth[:, index, None], moved_sm, out=slopes[first_process + index])
        for index, slope in enumerate(slopes[first_shape:]):
            np.add(shifts[index], _mixed(extra, self.sm_shifts[index]), out=slope)
            total += shapes[:, index, None] * slope
        np.maximum(total, 1e-2 * nominal, out=total)
        slopes[first_process:] *= 1 / total
        return np.exp(_mixed(rates, self.log_rates)) * total, slopes.swapaxes(0, 1)


def _mixed(factors: Array, rows: Array) -> Array:
    """factors @ rows. BLAS is slow on a single row, which is the usual case."""
    return factors * rows if len(rows) == 1 else factors @ rows
