"""Figures of the bump scan."""

from typing import Any

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.present.figures.search_common import (
    Drawn,
    decades,
    mass_axis,
    nothing,
    pretty,
    threshold_axis,
    title,
    wrapped,
)
from offaxis.present.figures.style import COLOURS, panels, plain

AXIS_LABELS = {"mass": "$M$ [GeV]", "mass_difference": r"$M - m_{\ell\ell} + m_\mathrm{tag}$ [GeV]"}
MAX_FITS = 12
SHOWN_SIGMA = 8


def draw_spectra(spectra: pd.DataFrame, bumps: pd.DataFrame) -> Drawn:
    if spectra.empty:
        return nothing("No spectrum has enough events to draw.")
    figure, cells = wrapped(spectra["channel"].nunique(), 3, (4.4, 3.5))
    for cell, (channel, bins) in zip(cells, spectra.groupby("channel", sort=False), strict=True):
        top, bottom = map(
            figure.add_subplot, cell.subgridspec(2, 1, height_ratios=(3, 1), hspace=0)
        )
        edges, middles = _edges(bins), (bins["low_gev"] + bins["high_gev"]) / 2
        top.stairs(bins["events"], edges, color="black", linewidth=0.8, label="data")
        top.plot(middles, bins["background"], color=COLOURS[0], label="sideband fit")
        ceiling = bins["events"].max()
        for bump in bumps[bumps["channel"] == channel].itertuples():
            height = bins["events"][np.abs(middles - bump.mass_gev).nsmallest(3).index].max()
            top.text(bump.mass_gev, 1.3 * height, _name(bump), ha="center", **_ink(bump))
        decades(top.yaxis)
        top.set(ylabel="Events / bin", ylim=(0.5, 10 * ceiling))
        title(top, pretty(channel))
        local = np.minimum(bins["local_sigma"], SHOWN_SIGMA)
        bottom.stairs(local, edges, fill=True, color=COLOURS[1])
        bottom.set(xlabel=AXIS_LABELS[bins["variable"].iloc[0]], ylabel="Local σ")
        bottom.set(ylim=(0, SHOWN_SIGMA), yticks=(0, 3, 6))
        for axes in (top, bottom):
            threshold_axis(axes, edges[0], edges[-1], bins["threshold_gev"].iloc[0])
        top.tick_params(labelbottom=False)
    figure.axes[0].legend(loc="best")
    return figure, spectra


def draw_fits(fits: pd.DataFrame, bumps: pd.DataFrame) -> Drawn:
    if bumps.empty:
        return nothing("No bump was found.")
    shown = bumps.head(MAX_FITS)
    figure, cells = wrapped(len(shown), 3, (4.0, 3.1))
    for cell, bump in zip(cells, shown.itertuples(), strict=True):
        axes, bins = figure.add_subplot(cell), fits[fits["bump"] == bump.bump]
        middles, total = (bins["low_gev"] + bins["high_gev"]) / 2, bins["background"] + bins["peak"]
        axes.plot(middles, total, color=COLOURS[1], label="fit")
        axes.plot(middles, bins["background"], "--", color=COLOURS[0], label="background")
        axes.errorbar(middles, bins["events"], np.sqrt(bins["events"]), fmt="k.", linewidth=0.7)
        digits = int(np.clip(1 - np.floor(np.log10(max(bump.mass_error_gev, 1e-6))), 1, 5))
        summary = (
            f"{_name(bump)}\n{bump.mass_gev:.{digits}f} ± {bump.mass_error_gev:.{digits}f} GeV\n"
            f"{bump.excess:.0f} ± {bump.excess_error:.0f} events\n{bump.global_sigma:.1f}σ global"
        )
        axes.text(0.04, 0.96, summary, transform=axes.transAxes, va="top", **_ink(bump))
        ceiling = 1.45 * max(bins["events"].max(), total.max())
        axes.set(xlabel=AXIS_LABELS[bump.variable], ylabel="Events / bin", ylim=(0, ceiling))
        mass_axis(axes, *_edges(bins)[[0, -1]])
        title(axes, pretty(bump.channel))
    figure.axes[0].legend(loc="upper right")
    return figure, fits


def draw_discovery(curve: pd.DataFrame) -> Drawn:
    figure, ((chance, median),) = panels(1, 2)
    for signal, points in curve.groupby("signal"):
        values = points["events"], points["discovered"], points["discovered_error"]
        chance.errorbar(*values, fmt="o-")
        median.plot(points["events"], points["median_global_sigma"], "o-", label=plain(signal))
    chance.set(xlabel="Signal events", ylabel="Share of trials above 5σ", ylim=(-0.03, 1.05))
    median.set(xlabel="Signal events", ylabel="Median global significance [σ]")
    median.axhline(5, color="grey", linestyle=":")
    median.legend(loc="upper left")
    return figure, curve


def _edges(bins: pd.DataFrame) -> Array:
    return np.append(bins["low_gev"], bins["high_gev"].iloc[-1])


def _name(bump: Any) -> str:
    return "unknown" if pd.isna(bump.known_as) else pretty(bump.known_as)


def _ink(bump: Any) -> dict[str, Any]:
    return {"fontsize": 9, "color": COLOURS[1] if pd.isna(bump.known_as) else "black"}
