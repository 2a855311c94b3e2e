"""95% CL upper limits on the yield of a Gaussian peak, against its mass.

At each mass the residuals of the fit are weighted to suit a signal near the limit. Their sum
measures the yield, once the share of a signal that the background's fit would absorb is allowed
for. Its variance is V + k s for a true yield s, as for k times a Poisson count on a background of
B = V / k^2. That count N has the exact limit (Read, J. Phys. G 28 (2002) 2693)

    CLs = P(n <= N | s / k + B) / P(n <= N | B) = 0.05,

which is 3 events where there is no background, and the asymptotic CLs limit where there is much.
"""

from dataclasses import astuple, dataclass
from itertools import compress

import numpy as np
from scipy.special import gammaincc, gammainccinv, ndtr, ndtri

from offaxis.arrays import Array
from offaxis.stats.spectra.bins import Bins
from offaxis.stats.spectra.features import FWHM_PER_SIGMA
from offaxis.stats.spectra.fit import SpectrumFit
from offaxis.stats.spectra.model import Grid, Layout
from offaxis.stats.spectra.solver import posterior_covariance

CLS = 0.05
BAND_SIGMAS = (-2, -1, 0, 1, 2)
RESOLUTION = 0.01  # sigma over the mass above threshold, unless the user gives it
LEAST_SIGMAS_IN_RANGE = 50
BINS_PER_SIGMA, WINDOW_BINS = 2, 10  # the window reaches this far to each side
SAME_STATE = 0.3  # the correlation with the signal above which a fitted peak may be that signal


@dataclass(frozen=True, eq=False)
class UpperLimits:
    masses_gev: Array
    widths_gev: Array  # of the signal, at half maximum
    observed_events: Array
    expected_events: dict[int, Array]  # without a signal, at each of BAND_SIGMAS


@dataclass(frozen=True, eq=False)
class Signals:
    masses_gev: Array
    sigmas_gev: Array
    windows: Array  # (masses, bins nearby): the indices of those bins
    counts: Array  # the same shape: what one event of signal adds to them

    def __getitem__(self, rows: Array) -> Signals:
        return Signals(*(values[rows] for values in astuple(self)))


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit, in bins of about half the signal's sigma."""

    fit: SpectrumFit
    bins: Bins
    expected: Array
    jacobian: Array  # (parameters, bins)
    peaks: Array  # (peaks, bins): those that are reported, and any other that may be a signal
    parts: list[tuple[int, ...]]  # the features of each


def upper_limits(fit: SpectrumFit, resolution: float | None = None) -> UpperLimits:
    """A fitted peak counts as signal at its own mass, and as background elsewhere.

    The expected limits are those of the background without any of the peaks.
    """
    fitted = _fitted(fit, resolution)
    signals = _signals(fitted, resolution)
    relative = fitted.peaks / fitted.expected
    overlaps = np.einsum("mb,kmb->mk", signals.counts, relative[:, signals.windows])
    own_norms = (signals.counts**2 / fitted.expected[signals.windows]).sum(axis=1)
    norms = np.outer(own_norms, (relative * fitted.peaks).sum(axis=1))
    may_be_signal = overlaps > SAME_STATE * np.sqrt(norms)

    observed = np.empty(len(signals.masses_gev))
    for as_signal in np.unique(may_be_signal, axis=0):
        rows = (may_be_signal == as_signal).all(axis=1)
        count, background, scale = _as_counting(fitted, signals[rows], as_signal)
        observed[rows] = scale * counting_limit(count, background)
    for peak in (peak for peak in fit.peaks if peak.kind == "peak"):
        # Whatever its width, and between two masses too, a peak's own yield is not excluded.
        after = int(signals.masses_gev.searchsorted(peak.mass_gev))
        around = slice(max(after - 1, 0), after + 1)
        whole = peak.events + ndtri(1 - CLS) * peak.events_error
        observed[around] = np.maximum(observed[around], whole)

    _, b, scale = _as_counting(fitted, signals, np.ones(len(fitted.peaks), bool))
    # The quantiles of a Poisson count, without its steps (Cornish and Fisher).
    typical = {z: b + z * np.sqrt(b) + (z * z - 1) / 6 * np.tanh(3 * b) for z in BAND_SIGMAS}
    expected = {z: scale * counting_limit(count, b) for z, count in typical.items()}
    return UpperLimits(signals.masses_gev, FWHM_PER_SIGMA * signals.sigmas_gev, observed, expected)


def _as_counting(fitted: Fitted, signals: Signals, as_signal: Array) -> tuple[Array, Array, Array]:
    """N, B and k at each mass, with these of the fitted peaks taken for signal."""
    solution, window = fitted.fit.solution, signals.windows
    in_peaks = fitted.peaks[as_signal].sum(axis=0)
    background = np.maximum(fitted.expected - in_peaks, 1e-9 * fitted.expected)
    floating = fitted.jacobian.copy()
    for parts in compress(fitted.parts, as_signal):
        for index in parts:
            floating[solution.layout.own[index]] = floating[solution.layout.tails[index]] = 0
    information = (floating / background) @ floating.T
    covariance = posterior_covariance(solution.layout, information, solution.precision)

    weights = _weights(signals.counts, background[window])

    def weighted(counts: Array) -> Array:
        return np.asarray((weights * counts).sum(axis=1))

    pulled = np.einsum("mb,pmb->mp", weights, floating[:, window])
    response = pulled @ covariance
    net_weights = weights - np.einsum("mp,pmb->mb", response, (floating / background)[:, window])
    whole, noise = weighted(signals.counts), weighted(weights * background[window])
    kept = np.maximum((net_weights * signals.counts).sum(axis=1), 1e-4 * whole)
    residual = weighted((fitted.bins.counts - fitted.expected)[window])
    estimate = residual / kept + weighted(in_peaks[window]) / whole
    variance = np.maximum(noise - (response * pulled).sum(axis=1), 1e-4 * noise) / kept**2
    scale = (net_weights**2 * signals.counts).sum(axis=1) / kept**2

    # Where the fit would absorb nearly all of a signal, all events there still bound it.
    plain_scale = weighted(weights * signals.counts) / whole**2
    everything = weighted(fitted.bins.counts[window]) / whole
    b = variance / scale**2
    is_blind = np.sqrt(variance) + scale > everything + 3 * plain_scale
    return (
        np.where(is_blind, everything / plain_scale, b + estimate / scale),
        np.where(is_blind, 0, b),
        np.where(is_blind, plain_scale, scale),
    )


def counting_limit(count: Array, background: Array) -> Array:
    """The CLs limit on the signal in a Poisson count.

    >>> counting_limit(np.array([0, 1, 3]), np.array([0, 0, 3])).round(2).tolist()
    [3.0, 4.74, 5.4]
    """
    # A deeper deficit than this is a flaw of the model, and must not tighten the limit.
    fewest = (background - 4 * np.sqrt(background)).clip(min=0)
    count = np.maximum(count, fewest)
    return np.asarray(gammainccinv(count + 1, CLS * gammaincc(count + 1, background)) - background)


def _signal_sigmas_gev(fit: SpectrumFit, masses_gev: Array, resolution: float | None) -> Array:
    """By default the width is narrow beside the whole range, and no less than a bin."""
    bins, energies_gev = fit.continuum.bins, np.abs(masses_gev - fit.spectrum.threshold_gev)
    bin_gev = np.interp(masses_gev, bins.centres_gev, bins.widths_gev)
    if resolution is not None:
        return (resolution * energies_gev).clip(min=1e-3 * bin_gev)
    sigmas_gev = (RESOLUTION * energies_gev).clip(max=bins.range_gev / LEAST_SIGMAS_IN_RANGE)
    return sigmas_gev.clip(min=bin_gev)


def _fitted(fit: SpectrumFit, resolution: float | None) -> Fitted:
    fine = fit.continuum.bins
    sigmas_gev = _signal_sigmas_gev(fit, fine.centres_gev, resolution)
    boundaries = fine.boundaries(sigmas_gev / BINS_PER_SIGMA)
    layout, grid = Layout(fit.solution.model), Grid.of(fit.continuum, fine)
    prediction = layout.predict(layout.start, grid)
    parts = [peak.parts for peak in fit.peaks if peak.parts]
    for index, feature in enumerate(layout.features):
        is_narrow = feature.sigma_gev < 3 * sigmas_gev[fine.index(feature.centre_gev)]
        if feature.is_peak and is_narrow and not any(index in listed for listed in parts):
            parts.append((index,))
    peaks = np.zeros((len(parts), len(fine)))
    for counts, indices in zip(peaks, parts, strict=True):
        counts += fine.exposure * sum(prediction.shapes[index] for index in indices)
    arrays = prediction.expected, layout.jacobian(prediction, grid), peaks
    expected, jacobian, peaks = (np.add.reduceat(x, boundaries[:-1], axis=-1) for x in arrays)
    return Fitted(fit, fine.merged(boundaries), expected, jacobian, peaks, parts)


def _signals(fitted: Fitted, resolution: float | None) -> Signals:
    """One at the centre of each bin, but for those at the very ends."""
    fit, bins = fitted.fit, fitted.bins
    masses_gev, edges = bins.centres_gev, bins.edges_gev
    sigmas_gev = _signal_sigmas_gev(fit, masses_gev, resolution)
    places = np.flatnonzero(np.minimum(masses_gev - edges[0], edges[-1] - masses_gev) > sigmas_gev)
    reach = places[:, None] + np.arange(-WINDOW_BINS, WINDOW_BINS + 2)
    z = (edges[np.clip(reach, 0, len(bins))] - masses_gev[places, None]) / sigmas_gev[places, None]
    windows = np.clip(reach[:, :-1], 0, len(bins) - 1)
    signals = np.diff(ndtr(z), axis=1) * bins.exposure[windows]
    return Signals(masses_gev[places], sigmas_gev[places], windows, signals)


def _weights(signals: Array, background: Array) -> Array:
    """ln(1 + s / b), the best weights to test a signal of about the size of the limit."""
    shapes = signals / signals.sum(axis=1, keepdims=True)
    rough_limit = 3 + 2 / np.sqrt((shapes**2 / background).sum(axis=1, keepdims=True))
    # With next to no background the weights are nearly flat, and the test is a plain count.
    signal_over_background = (rough_limit * shapes / background).clip(max=30)
    return np.log1p(signal_over_background)
