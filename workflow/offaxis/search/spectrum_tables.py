"""The numbers behind the figures of the bump scan."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.search.hunt import Hunt
from offaxis.stats.spectra import bumps
from offaxis.stats.spectra.windows import sideband_background, sigma

MAX_SPECTRA = 12  # drawn: those with bumps first, then the fullest
MIN_DRAWN_EVENTS = 50  # unless a bump is listed in it
POINTS = 150


def spectrum_table(hunt: Hunt, listed: Collection[str]) -> pd.DataFrame:
    """Each spectrum in coarse bins, with a sideband background and the best local significance."""
    ranked = sorted(hunt.scans, key=lambda a: (a.name not in listed, -hunt.spectra[a].sum()))
    ranked = [a for a in ranked if a.name in listed or hunt.spectra[a].sum() >= MIN_DRAWN_EVENTS]
    parts = []
    for axis in sorted(ranked[:MAX_SPECTRA], key=lambda axis: axis.channel):
        counts, scan = hunt.spectra[axis], hunt.scans[axis]
        filled = np.flatnonzero(counts)
        step = max((filled[-1] - filled[0]) // POINTS, 2)
        edges = np.arange(filled[0], filled[-1] + step + 1, step)
        local = np.zeros(len(edges) - 1)
        starts, widths, _, tested = bumps.compare_windows(counts, scan.usable)
        middles = [*(starts + widths / 2), *(peak.centre for peak in scan.peaks)]
        log_p = np.array([*tested.log_p, *(peak.window.log_p for peak in scan.peaks)])
        index = np.clip(np.searchsorted(edges, middles) - 1, 0, len(local) - 1)
        np.maximum.at(local, index, sigma(log_p))
        columns = {
            "channel": axis.name,
            "variable": axis.variable,
            "threshold_gev": axis.threshold_gev,
            "low_gev": axis.mass_gev(edges[:-1]),
            "high_gev": axis.mass_gev(edges[1:]),
            "events": _rebin(counts, edges),
            "background": _smooth_background(counts, scan, edges),
            "local_sigma": local,
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts or [pd.DataFrame({"channel": []})])


def fit_table(hunt: Hunt, listed: pd.DataFrame) -> pd.DataFrame:
    """The data and the fit around each listed bump."""
    parts = []
    for bump in listed.itertuples():
        axis = next(axis for axis in hunt.scans if axis.name == bump.channel)
        peak = next(p for p in hunt.scans[axis].peaks if axis.mass_gev(p.centre) == bump.mass_gev)
        position, background, signal = peak.curve
        step = max(round(peak.width / 2), 1)
        edges = round(peak.centre) + step * np.arange(-20, 21)
        edges = edges[(edges >= position[0]) & (edges <= position[-1])]
        fine = np.arange(edges[0], edges[-1]) + 0.5
        columns: dict[str, Any] = {"bump": bump.bump, "low_gev": axis.mass_gev(edges[:-1])}
        columns |= {
            "high_gev": axis.mass_gev(edges[1:]),
            "events": _rebin(hunt.spectra[axis], edges),
        }
        for name, curve in (("background", background), ("peak", signal)):
            columns[name] = np.interp(fine, position, curve).reshape(-1, step).sum(axis=1)
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts or [pd.DataFrame({"bump": []})])


def _rebin(counts: Array, edges: Array) -> Array:
    return np.diff(np.concatenate([[0], np.cumsum(counts)]).take(edges, mode="clip"))


def _smooth_background(counts: Array, scan: bumps.Scan, edges: Array) -> Array:
    """The scan's sideband fit for a window that is each bin, with the bumps masked."""
    step = edges[1] - edges[0]
    usable = scan.usable.copy()
    usable[: edges[0]] = usable[edges[-1] :] = False
    starts, width = edges[:-1] - step // 2, 2 * step
    cells, exposure = bumps.cell_contents(counts, usable, starts, np.full(len(starts), width))
    background = sideband_background(cells, exposure, width * bumps.BIN_WIDTH) / 2
    for peak in scan.peaks:  # under a bump, that of its own fit
        middles = edges[:-1] + step / 2
        under = np.abs(middles - peak.centre) < 5 * peak.width + step
        background[under] = np.interp(middles[under], *peak.curve[:2]) * step
    return background
