"""Made-up spectra."""

import numpy as np
from scipy import stats

from offaxis.stats.spectra.fit import fit_spectrum
from offaxis.stats.spectra.spectrum import Spectrum

EDGES = np.linspace(2, 6, 201)


def binned(density, events, edges=EDGES):
    """The expected counts."""
    inside = edges[:-1, None] + np.diff(edges)[:, None] * np.linspace(0.025, 0.975, 20)
    mean = density(inside).mean(axis=1) * np.diff(edges)
    return events * mean / mean.sum()


def gaussian(events, mass, sigma, edges=EDGES):
    return events * np.diff(stats.norm.cdf(edges, mass, sigma))


def falling(events, edges=EDGES):
    return binned(lambda mass: np.exp(-mass / 2), events, edges)


def fitted(mean, seed=1, edges=EDGES):
    return fit_spectrum(Spectrum(edges, np.random.default_rng(seed).poisson(mean)))


def above(sigma, fit):
    return [peak for peak in fit.peaks if peak.global_sigma(fit.search_area) > sigma]
