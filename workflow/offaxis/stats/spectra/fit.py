"""One blind fit to a whole spectrum: a smooth background that may have edges, plus peaks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from offaxis.arrays import Array
from offaxis.stats.spectra import significance
from offaxis.stats.spectra.bins import Bins, filled_bins, prepare
from offaxis.stats.spectra.broad import broad_structures
from offaxis.stats.spectra.clusters import Cluster, end_cluster
from offaxis.stats.spectra.continuum import Continuum
from offaxis.stats.spectra.fitter import Fitter
from offaxis.stats.spectra.line_shape import Tail
from offaxis.stats.spectra.measurement import Peak
from offaxis.stats.spectra.model import Grid, Layout
from offaxis.stats.spectra.peaks import chi_square, measure_peaks
from offaxis.stats.spectra.proposals import peak_proposals
from offaxis.stats.spectra.selection import best_fit
from offaxis.stats.spectra.solver import Solution
from offaxis.stats.spectra.spectrum import Spectrum
from offaxis.stats.spectra.starts import start_with, starts

MOST_TESTED_BINS = 600  # more would dilute the goodness of fit, so the fit's wider ones are used
MANY_ENTRIES = 2000
ALLOWANCE = 10.0  # in 2 ln L: what the freer fit to the filled bins may gain by chance


@dataclass(frozen=True)
class Goodness:
    chi2: float
    degrees_of_freedom: float

    @property
    def p_value(self) -> float:
        """NaN if the spectrum has too few events for a test."""
        if self.degrees_of_freedom < 1:
            return float("nan")
        return float(chdtrc(self.degrees_of_freedom, self.chi2))


@dataclass(frozen=True)
class Window:
    low_gev: float
    high_gev: float
    observed: float
    background: float


@dataclass(frozen=True, eq=False)
class Curves:
    """Fitted sums of weights in the spectrum's own bins, over the fitted range."""

    edges_gev: Array
    background: Array  # with the broad structures
    signals: Array  # (peaks, bins), in the order of SpectrumFit.peaks; 0 for a broad one

    @property
    def total(self) -> Array:
        return self.background + self.signals.sum(axis=0)


@dataclass(frozen=True, eq=False)
class SpectrumFit:
    spectrum: Spectrum
    peaks: tuple[Peak, ...]  # in order of mass
    search_area: float  # the size of the search; those of several spectra add
    continuum: Continuum
    solution: Solution

    @property
    def range_gev(self) -> tuple[float, float]:
        edges = self.continuum.bins.edges_gev
        return float(edges[0]), float(edges[-1])

    def window(self, peak: Peak) -> Window:
        """The bins within two sigma of a peak. Other peaks count as its background."""
        bins, spectrum = self.continuum.bins, self.spectrum
        first, last = (bins.index(peak.mass_gev + z * peak.sigma_gev) for z in (-2, 2))
        low_gev, high_gev = bins.edges_gev[[first, last + 1]].tolist()
        observed = spectrum.counts[slice(*spectrum.edges_gev.searchsorted([low_gev, high_gev]))]
        others = self.curves.total - self.curves.signals[self.peaks.index(peak)]
        return Window(low_gev, high_gev, observed.sum(), others[first : last + 1].sum())

    @cached_property
    def largest_residual(self) -> tuple[float, float]:
        """The local significance, by a score test, and mass of the best peak that is not fitted."""
        best = peak_proposals(self.solution, self.continuum.bins, least_gain=0)
        return (best[0].gain ** 0.5, best[0].feature.centre_gev) if best else (0.0, float("nan"))

    @cached_property
    def goodness(self) -> Goodness:
        """The degrees of freedom are the bins less the effective parameters, tr(V I)."""
        fit, own = self.solution, self.continuum.bins
        if len(own) <= MOST_TESTED_BINS:
            chi2, bins = chi_square(own.counts, own.exposure * self.curves.total + own.pedestal)
        else:
            chi2, bins = chi_square(fit.grid.bins.counts, fit.prediction.expected)
        return Goodness(chi2, bins - float(np.sum(fit.covariance * fit.information)))

    @cached_property
    def curves(self) -> Curves:
        return self.curves_in(self.continuum.bins.edges_gev)

    def curves_in(self, edges_gev: Array) -> Curves:
        """The same in other bins, which lie in the fitted range and are no wider than its own."""
        empty = np.zeros(len(edges_gev) - 1)
        bins = Bins(edges_gev, empty, empty + 1, empty, empty, self.continuum.bins.origin_gev)
        layout = Layout(self.solution.model)
        prediction = layout.predict(layout.start, Grid.of(self.continuum, bins))
        signals = np.zeros((len(self.peaks), len(bins)))
        for signal, peak in zip(signals, self.peaks, strict=True):
            for index in peak.parts:
                signal += prediction.shapes[index]
        listed = {index for peak in self.peaks for index in peak.parts}
        background = prediction.background.copy()
        for index, feature in enumerate(layout.features):
            if feature.is_peak and index not in listed:
                background += prediction.shapes[index]
        return Curves(bins.edges_gev, background, signals)


def fit_spectrum(spectrum: Spectrum) -> SpectrumFit | None:
    """None if the spectrum has too few bins or events to fit."""
    fit = None
    if bins := prepare(spectrum, filled_bins(spectrum)):
        fitter = Fitter(Continuum.over(bins))
        fit = _measured(spectrum, fitter, best_fit(fitter, starts(fitter)))
    low, high = (_doubtful_cluster(spectrum, fit, direction) for direction in (1, -1))
    choices = [(low, high), (low, None), (None, high)] if low and high else [(low, high)]
    for ends in choices if low or high else ():
        if wider := _with_empty_bins(spectrum, fit, *ends):
            return wider
    return fit


def _doubtful_cluster(
    spectrum: Spectrum, fit: SpectrumFit | None, direction: int
) -> Cluster | None:
    """With many events, a cluster for which the fit has taken edges and no peak is no peak."""
    cluster = end_cluster(spectrum, direction)
    if not (cluster and fit):
        return cluster
    inside = [feature for feature in fit.solution.features if cluster.holds(feature)]
    has_only_edges = inside and not any(feature.is_peak for feature in inside)
    return None if has_only_edges and cluster.entries > MANY_ENTRIES else cluster


def _with_empty_bins(
    spectrum: Spectrum, fit: SpectrumFit | None, low: Cluster | None, high: Cluster | None
) -> SpectrumFit | None:
    """The fit that reaches beyond these clusters, if each is then one peak."""
    filled = filled_bins(spectrum)
    start = low.outermost_bin if low else filled.start
    stop = high.outermost_bin + 1 if high else filled.stop
    if not (bins := prepare(spectrum, slice(start, stop))):
        return None
    fitter = Fitter(Continuum.over(bins, free_ends=(not low, not high)))
    clusters = [cluster for cluster in (low, high) if cluster]
    peaks = [cluster.as_peak(spectrum) for cluster in clusters]
    if len(peaks) == 2 and clusters[0].holds(peaks[1]):
        del peaks[1]
    others = [
        replace(feature, family=0)
        for feature in (fit.solution.features if fit else ())
        if not any(cluster.holds(feature) for cluster in clusters)
    ]
    features = [*peaks, *others]
    solution = start_with(fitter, features, Grid.around(fitter.continuum, features))
    for index in range(len(peaks)):
        solution = fitter.add_tails(solution, index, most=2)
    if fit and _loss(SpectrumFit(spectrum, (), 0, fitter.continuum, solution), fit) > 3 * ALLOWANCE:
        return None
    wider = _measured(spectrum, fitter, best_fit(fitter, [solution]))
    is_as_good = not fit or _loss(wider, fit) < ALLOWANCE
    return wider if is_as_good and all(_is_one_peak(c, wider) for c in clusters) else None


def _is_one_peak(cluster: Cluster, fit: SpectrumFit) -> bool:
    """Several peaks, or one with a tail to high mass, could make a threshold's shape too."""
    inside = [f for f in fit.solution.features if cluster.holds(f)]
    if not inside or not all(feature.is_peak for feature in inside):
        return False
    main = max(inside, key=lambda feature: feature.size)
    others_small = all(feature is main or feature.size < main.size - 2 for feature in inside)
    return others_small and Tail.HIGH not in main.tails


def _loss(wider: SpectrumFit, fit: SpectrumFit) -> float:
    """Of 2 ln L in the filled bins. A window or a phase space ends too abruptly for a peak."""
    bins = fit.continuum.bins
    below = np.interp(
        bins.edges_gev, wider.curves.edges_gev, np.append(0, np.cumsum(wider.curves.total))
    )
    return _deviance(bins, np.diff(below)) - _deviance(bins, fit.curves.total)


def _deviance(bins: Bins, events: Array) -> float:
    """-2 ln L, but for a constant."""
    expected = bins.exposure * events + bins.pedestal + 1e-10
    return float(2 * (expected.sum() - bins.counts @ np.log(expected)))


def _measured(spectrum: Spectrum, fitter: Fitter, solution: Solution) -> SpectrumFit:
    fitted = measure_peaks(fitter, solution)
    narrow = [peak for peak in fitted if peak.kind == "peak"]
    peaks = tuple(sorted([*narrow, *broad_structures(solution, fitted)], key=lambda p: p.mass_gev))
    area = significance.search_area(fitter.bins)
    return SpectrumFit(spectrum, peaks, area, fitter.continuum, solution)
