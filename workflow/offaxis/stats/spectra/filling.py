"""A spectrum from masses, in bins so fine that the fit loses nothing by them."""

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.spectra.spectrum import Spectrum

BIN_WIDTH = 0.001  # in ln(M - threshold)
ENERGY_RANGE_GEV = (1e-3, 1e5)  # above threshold
BINS = int(np.log(ENERGY_RANGE_GEV[1] / ENERGY_RANGE_GEV[0]) / BIN_WIDTH)
EMPTY_MARGIN = 400  # bins kept beyond the last event, which show that a lone peak is one


class LogHistogram:
    def __init__(self, threshold_gev: float) -> None:
        self.threshold_gev = threshold_gev
        # Untouched pages of zeros take no memory, so rare channels cost next to none.
        self.counts, self.variances = np.zeros(BINS), np.zeros(BINS)

    def fill(self, masses_gev: Array, weights: Array | None = None) -> None:
        energies_gev = np.maximum(masses_gev - self.threshold_gev, ENERGY_RANGE_GEV[0] / 2)
        position = np.log(energies_gev / ENERGY_RANGE_GEV[0]) / BIN_WIDTH
        inside = (position >= 0) & (position < BINS)
        bins = position[inside].astype(np.int64)
        added = np.ones(len(bins)) if weights is None else weights[inside].astype(np.float64)
        np.add.at(self.counts, bins, added)
        np.add.at(self.variances, bins, added**2)

    def spectrum(self) -> Spectrum:
        filled = np.flatnonzero(self.variances)
        first = max(int(filled.min(initial=BINS)) - EMPTY_MARGIN, 0)
        stop = min(int(filled.max(initial=first)) + 1 + EMPTY_MARGIN, BINS)
        energies_gev = ENERGY_RANGE_GEV[0] * np.exp(BIN_WIDTH * np.arange(first, stop + 1))
        counts, variances = self.counts[first:stop].copy(), self.variances[first:stop].copy()
        weighted = not np.array_equal(counts, variances)
        edges_gev = self.threshold_gev + energies_gev
        return Spectrum(edges_gev, counts, variances if weighted else None, self.threshold_gev)
