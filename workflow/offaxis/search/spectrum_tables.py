"""The numbers behind the figures of the fits, in bins that suit the eye."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtr, xlogy

from offaxis.arrays import Array
from offaxis.search.axes import Axis
from offaxis.search.hunt import Hunt
from offaxis.stats.spectra.fit import SpectrumFit

MAX_SPECTRA = 9  # drawn: those with bumps first, then the fullest
MIN_DRAWN_EVENTS = 50  # unless a bump is listed in it
FEWEST_POINTS, MOST_POINTS = 25, 130
MOST_POINTS_WITH_PEAKS, CURVE_POINTS = 220, 300
WIDE_RANGE = 15  # highest over lowest mass, above which the bins grow with the mass
ZOOM_WIDTHS = 4  # on each side of a peak
ROUND_NUMBERS = np.array([1, 2, 2.5, 4, 5, 10])


def drawn_axes(hunt: Hunt) -> list[Axis]:
    first = {bump.axis: bump.number for bump in reversed(hunt.bumps) if not bump.is_repeat}
    events = {axis: hunt.spectra[axis].entries.sum() for axis in hunt.fits}
    worthy = [
        a
        for a in hunt.fits
        if a in first or a.is_histogram or (events[a] >= MIN_DRAWN_EVENTS and not a.slice)
    ]
    chosen = sorted(worthy, key=lambda axis: (first.get(axis, np.inf), -events[axis]))[:MAX_SPECTRA]
    return [axis for axis in hunt.fits if axis in chosen]


def spectrum_table(hunt: Hunt) -> pd.DataFrame:
    """The data and the fit over each whole spectrum."""
    parts = []
    for axis in drawn_axes(hunt):
        fit = hunt.fits[axis]
        low_gev, high_gev = _shown_range(fit)
        points = np.clip(1.5 * np.sqrt(fit.spectrum.entries.sum()), FEWEST_POINTS, MOST_POINTS)
        for peak in fit.peaks:
            if hunt.global_sigma(peak):
                resolving = 1.5 * (high_gev - low_gev) / peak.width_gev
                points = max(points, min(resolving, MOST_POINTS_WITH_PEAKS))
        if axis.is_histogram:
            edges = _own_edges(fit, *fit.range_gev, np.ptp(fit.range_gev) / (1.5 * points))
        elif high_gev > WIDE_RANGE * low_gev:
            ratio = 1 + _round_up(np.log(high_gev / low_gev) / min(1.5 * points, 200))
            edges = low_gev * ratio ** np.arange(np.log(high_gev / low_gev) / np.log(ratio))
        else:
            edges = _round_edges(fit, low_gev, high_gev, (high_gev - low_gev) / points)
        is_listed = np.array([hunt.global_sigma(peak) > 0 for peak in fit.peaks], bool)
        table = _binned(fit, edges, fit.curves.signals[is_listed].sum(axis=0))
        table["background"] = table["total"] - table["peak"]
        parts.append(pd.DataFrame({"channel": axis.name, "variable": axis.variable, **table}))
    return pd.concat(parts or [pd.DataFrame({"channel": []})])


def fit_table(hunt: Hunt) -> pd.DataFrame:
    """The data and the fit around each listed bump, then the fit's curves, with `mass_gev`."""
    parts = []
    for bump in hunt.bumps:
        fit, peak = hunt.fits[bump.axis], bump.peak
        reach_gev = (ZOOM_WIDTHS if peak.kind == "peak" else 2) * peak.width_gev
        step_gev = peak.width_gev / np.clip(peak.events / peak.events_error / 2, 2.5, 8)
        choose_edges = _own_edges if bump.axis.is_histogram else _round_edges
        edges = choose_edges(fit, peak.mass_gev - reach_gev, peak.mass_gev + reach_gev, step_gev)
        index = fit.peaks.index(peak)
        for table in (_binned(fit, edges, fit.curves.signals[index]), _curve(fit, edges, index)):
            parts.append(pd.DataFrame({"bump": bump.number, **table}))
    return pd.concat(parts or [pd.DataFrame({"bump": []})])


def _shown_range(fit: SpectrumFit) -> tuple[float, float]:
    """The fitted range, less a few stray events far out, but with every peak."""
    bins = fit.continuum.bins
    share_below = np.append(0, np.cumsum(bins.counts)) / bins.counts.sum()
    low_gev, high_gev = bins.edges_gev[share_below.searchsorted([0.0005, 0.9995])]
    margin_gev = 0.1 * (high_gev - low_gev)
    low_gev, high_gev = low_gev - margin_gev, high_gev + margin_gev
    for peak in fit.peaks:
        low_gev = min(low_gev, peak.mass_gev - 3 * peak.width_gev)
        high_gev = max(high_gev, peak.mass_gev + 3 * peak.width_gev)
    return max(low_gev, fit.range_gev[0]), min(high_gev, fit.range_gev[1])


def _round_up(value: float) -> float:
    candidates = ROUND_NUMBERS * 10 ** np.floor(np.log10(value))
    return float(candidates[candidates.searchsorted(value * (1 - 1e-9))])


def _round_edges(fit: SpectrumFit, low_gev: float, high_gev: float, step_gev: float) -> Array:
    """Equal bins of a round width, inside the fitted range."""
    low_gev, high_gev = max(low_gev, fit.range_gev[0]), min(high_gev, fit.range_gev[1])
    bins = fit.continuum.bins
    step_gev = max(step_gev, bins.widths_gev[bins.index(high_gev)])
    step_gev = _round_up(min(step_gev, (high_gev - low_gev) / 6))
    return step_gev * np.arange(np.ceil(low_gev / step_gev), np.floor(high_gev / step_gev) + 1)


def _own_edges(fit: SpectrumFit, low_gev: float, high_gev: float, step_gev: float) -> Array:
    """The histogram's own bins, merged where they are much finer than the step."""
    bins = fit.continuum.bins
    first, stop = max(bins.index(low_gev) - 2, 0), min(bins.index(high_gev) + 3, len(bins))
    factor = max(int(step_gev / np.mean(bins.widths_gev[first:stop])), 1)
    return bins.edges_gev[first : stop + 1 : min(factor, stop - first)]


def _curve(fit: SpectrumFit, edges_gev: Array, peak_index: int) -> dict[str, Array]:
    """In events per bin of the data."""
    masses_gev, step_gev = np.linspace(edges_gev[0], edges_gev[-1], CURVE_POINTS + 1, retstep=True)
    curves, middles = fit.curves_in(masses_gev), masses_gev[1:] - step_gev / 2
    bin_gev = np.interp(middles, (edges_gev[1:] + edges_gev[:-1]) / 2, np.diff(edges_gev))
    return {
        "mass_gev": middles,
        "background": curves.background * bin_gev / step_gev,
        "peak": curves.signals[peak_index] * bin_gev / step_gev,
        "total": curves.total * bin_gev / step_gev,
    }


def _binned(fit: SpectrumFit, edges_gev: Array, signal: Array) -> dict[str, Array]:
    spectrum, curves, bins = fit.spectrum, fit.curves, fit.continuum.bins

    def below(values: Array, own_edges_gev: Array = curves.edges_gev) -> Array:
        return np.interp(edges_gev, own_edges_gev, np.append(0, np.cumsum(values)))

    if spectrum.variances is None:
        # A fine bin that an edge cuts is shared out in whole events. The bars are Garwood's.
        counts = below(spectrum.counts, spectrum.edges_gev)
        events = np.diff(np.round(counts) if np.all(spectrum.counts % 1 == 0) else counts)
        lower = np.where(events > 0, gammaincinv(np.maximum(events, 1e-3), ndtr(-1)), 0)
        error_down, error_up = events - lower, gammaincinv(events + 1, ndtr(1)) - events
    else:
        events = np.diff(below(spectrum.counts, spectrum.edges_gev))
        error_down = error_up = np.sqrt(np.diff(below(spectrum.variances, spectrum.edges_gev)))
    seen = np.diff(below(bins.counts))
    expected = np.diff(below(bins.exposure * curves.total + bins.pedestal)) + 1e-10
    deviance = 2 * (xlogy(seen, seen / expected) - seen + expected)
    return {
        "low_gev": edges_gev[:-1],
        "high_gev": edges_gev[1:],
        "events": events,
        "error_down": error_down,
        "error_up": error_up,
        "background": np.diff(below(curves.background)),
        "peak": np.diff(below(signal)),
        "total": np.diff(below(curves.total)),
        "pull": np.sign(seen - expected) * np.sqrt(np.maximum(deviance, 0)),
    }
