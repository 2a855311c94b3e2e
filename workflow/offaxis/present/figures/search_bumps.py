"""Figures of the fits to the spectra."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import LogLocator, MaxNLocator

from offaxis.arrays import Array
from offaxis.present.figures.search_common import (
    Drawn,
    decades,
    mass_axis,
    nothing,
    pretty,
    title,
    wrapped,
)
from offaxis.present.figures.style import COLOURS, panels, plain
from offaxis.present.markup import with_error

AXIS_LABELS = {"mass": "$M$ [GeV]", "mass_difference": r"$M - m_{\ell\ell} + m_\mathrm{tag}$ [GeV]"}
MAX_FITS = 12
SHOWN_PULL = 4.5
LOG_CONTRAST = 12  # tallest over median bin, above which the events' axis is logarithmic
PANEL_INCH = (4.6, 3.8)
LABELLED_SIGMA = 3
BLUE, RED = COLOURS[:2]


def draw_spectra(spectra: pd.DataFrame, bumps: pd.DataFrame) -> Drawn:
    if spectra.empty:
        return nothing("No spectrum has enough events to draw.")
    figure, cells = wrapped(spectra["channel"].nunique(), 3, PANEL_INCH)
    for cell, (channel, bins) in zip(cells, spectra.groupby("channel", sort=False), strict=True):
        axes, heights = _draw_fit(figure, cell, bins, bins["variable"].iloc[0])
        title(axes, pretty(str(channel)))
        notable = (bumps["global_sigma"] >= LABELLED_SIGMA) | bumps["known_as"].notna()
        _label_peaks(axes, bumps[notable & (bumps["channel"] == channel)], bins, heights)
    _legend(figure.axes[0])
    return figure, spectra


def draw_fits(fits: pd.DataFrame, bumps: pd.DataFrame) -> Drawn:
    if bumps.empty:
        return nothing("No bump was found.")
    shown = bumps.head(MAX_FITS)
    figure, cells = wrapped(len(shown), 3, PANEL_INCH)
    for cell, (_, bump) in zip(cells, shown.iterrows(), strict=True):
        rows = fits[fits["bump"] == bump["bump"]]
        is_curve = rows["mass_gev"].notna()
        axes, _ = _draw_fit(figure, cell, rows[~is_curve], bump["variable"], rows[is_curve])
        axes.set_ylim(top=axes.get_ylim()[1] * 1.2)
        verdict = f"{bump['local_sigma']:.1f}σ local, {bump['global_sigma']:.1f}σ global"
        lines = [
            f"{_name(bump)}: {'no significance' if bump['kind'] == 'broad' else verdict}",
            f"$M$ = {with_error(bump['mass_gev'], bump['mass_error_gev'])} GeV",
            f"FWHM = {with_error(bump['width_gev'], bump['width_error_gev'])} GeV",
            f"$N$ = {with_error(bump['excess'], bump['excess_error'])}",
        ]
        axes.text(
            0.035,
            0.96,
            "\n".join(lines),
            color=_colour(bump),
            transform=axes.transAxes,
            va="top",
            fontsize=9,
        )
        title(axes, pretty(bump["channel"]))
    figure.axes[0].legend(loc="upper right", bbox_to_anchor=(1, 0.92))
    return figure, fits


def draw_upper_limits(limits: pd.DataFrame, spectra: pd.DataFrame) -> Drawn:
    """Of the spectra that are drawn."""
    limits = limits[limits["channel"].isin(spectra["channel"])]
    if limits.empty:
        return nothing("No spectrum has enough events for a limit.")
    figure, cells = wrapped(limits["channel"].nunique(), 3, (PANEL_INCH[0], 3.2))
    for cell, (channel, rows) in zip(cells, limits.groupby("channel", sort=False), strict=True):
        axes, masses = figure.add_subplot(cell), rows["mass_gev"].to_numpy()
        for sigma, colour in ((2, "#F5D547"), (1, "#5FB760")):
            band = rows[f"expected_minus_{sigma}_sigma"], rows[f"expected_plus_{sigma}_sigma"]
            axes.fill_between(masses, *band, color=colour, linewidth=0, label=f"±{sigma}σ")
        axes.plot(masses, rows["expected_events"], "k--", linewidth=1, label="expected")
        axes.plot(masses, rows["observed_events"], "k", linewidth=0.9, label="observed")
        decades(axes.yaxis)
        least = rows["expected_minus_2_sigma"].min() / 1.5
        greatest = rows[["observed_events", "expected_plus_2_sigma"]].to_numpy().max()
        axes.set_ylim(least, max(greatest * (greatest / least) ** 0.2, 3.3 * least, 12))
        if greatest < 30 * least:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel=_axis_label(rows["variable"].iloc[0]), ylabel="95% CL limit on events")
        _mass_axis(axes, masses[0], masses[-1], logarithmic=masses[-1] > 15 * masses[0] > 0)
        title(axes, pretty(str(channel)))
    _legend(figure.axes[0])
    return figure, limits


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


def _draw_fit(
    figure: Figure,
    cell: SubplotSpec,
    bins: pd.DataFrame,
    variable: str,
    curve: pd.DataFrame | None = None,
) -> tuple[Axes, Array]:
    """Data and fit above, pulls below. Returns the upper axes and the height of each bin there.

    A zoom has a smooth curve. Without one the fit is drawn bin by bin, as a peak may be narrower.
    """
    grid = cell.subgridspec(2, 1, height_ratios=(4, 1), hspace=0)
    axes, pulls = figure.add_subplot(grid[0]), figure.add_subplot(grid[1])
    edges = np.append(bins["low_gev"], bins["high_gev"].iloc[-1])
    middles = (edges[:-1] + edges[1:]) / 2
    unit, scale, growing = _bin_unit(edges)
    events, down, up, total = (
        bins[name].to_numpy() * scale for name in ("events", "error_down", "error_up", "total")
    )
    heights, filled = np.maximum(events + up, total), events != 0
    axes.vlines(middles[filled], (events - down)[filled], (events + up)[filled], "k", linewidth=0.5)
    size = 1.4 if len(bins) > 100 else 2.6
    axes.plot(middles[filled], events[filled], "ko", markersize=size, label="data")
    if curve is None:
        masses, rows = np.repeat(edges, 2)[1:-1], bins.iloc[np.arange(2 * len(bins)) // 2]
        _draw_components(axes, masses, rows, np.repeat(scale, 2))
    else:
        masses = curve["mass_gev"].to_numpy()
        _draw_components(axes, masses, curve, np.interp(masses, middles, scale))
        heights = np.maximum(heights, curve["total"].max() * np.median(scale))
    has_many = (events > 10 * up).any()
    has_contrast = heights.max() > LOG_CONTRAST * np.median(total)
    if curve is None and has_contrast and has_many:
        decades(axes.yaxis)
        least = 0.4 * events[events > 0].min()
        axes.set_ylim(least, heights.max() * (heights.max() / least) ** 0.38)
    else:
        axes.set_ylim(min(0, (events - down).min()), 1.38 * heights.max())
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], prune="lower"))
        axes.ticklabel_format(axis="y", scilimits=(-3, 4), useMathText=True)
    axes.set_ylabel(f"Events / {unit}")
    pulls.stairs(np.clip(bins["pull"], -SHOWN_PULL, SHOWN_PULL), edges, fill=True, color="grey")
    pulls.set(xlabel=_axis_label(variable), ylabel="Pull")
    pulls.set(ylim=(-SHOWN_PULL, SHOWN_PULL), yticks=(-3, 0, 3))
    for panel in (axes, pulls):
        _mass_axis(panel, edges[0], edges[-1], logarithmic=growing)
    axes.tick_params(labelbottom=False)
    return axes, heights


def _draw_components(axes: Axes, masses: Array, rows: pd.DataFrame, scale: Array) -> None:
    background, peak, total = (rows[n].to_numpy() * scale for n in ("background", "peak", "total"))
    axes.plot(masses, total, color=RED, linewidth=1, label="fit", zorder=4)
    axes.plot(masses, background, "--", color=BLUE, linewidth=1, label="background", zorder=3)
    if peak.any():
        axes.fill_between(masses, 0, peak, color=RED, alpha=0.18, linewidth=0, label="peak")


def _bin_unit(edges: Array) -> tuple[str, Array, bool]:
    """The width that the axis states, each bin's factor to it, and whether bins grow with mass."""
    widths = np.diff(edges)
    growing = bool(edges[0] > 0 and widths[-1] > 3 * widths[0] and edges[-1] > 4 * edges[0])
    if growing and np.allclose(widths / edges[:-1], widths[0] / edges[0], rtol=0.02):
        return f"{100 * widths[0] / edges[0]:.2g}% of $M$", np.ones(len(widths)), True
    is_even = np.allclose(widths, np.median(widths), rtol=0.02)
    width_gev = float(f"{np.median(widths):.{3 if is_even else 1}g}")
    unit = f"{1000 * width_gev:g} MeV" if width_gev < 1 else f"{width_gev:g} GeV"
    if is_even:
        return unit, np.ones(len(widths)), False
    return unit, width_gev / widths, growing


def _mass_axis(axes: Axes, low_gev: float, high_gev: float, logarithmic: bool) -> None:
    if logarithmic:
        mass_axis(axes, low_gev, high_gev)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.set_xlim(low_gev, high_gev)


def _label_peaks(axes: Axes, bumps: pd.DataFrame, bins: pd.DataFrame, heights: Array) -> None:
    """Each name above the data under it, and above any lighter state's that is in its way."""
    to_axes = (axes.transScale + axes.transLimits).transform
    middles = (bins["low_gev"] + bins["high_gev"]).to_numpy() / 2
    places, skyline = to_axes(np.column_stack([middles, heights])).T
    line_height, letter_width = 0.075, 0.017  # as shares of the axes
    placed: list[tuple[float, float, float]] = []
    for _, bump in bumps.sort_values("mass_gev").iterrows():
        name, (at, _) = _name(bump), to_axes((bump["mass_gev"], heights.max()))
        if name == "unknown":
            name = f"{bump['mass_gev']:.4g} GeV"
        half = letter_width * len(re.sub(r"\\[a-z]+|[${}^_]", "", name)) / 2 + 0.012
        x = float(np.clip(at, half + 0.02, 0.98 - half))
        under = np.abs(places - x) < half + 0.01 + np.diff(places).max() / 2
        y = skyline[under].max(initial=0) + 0.02
        for other_x, other_half, other_y in sorted(placed, key=lambda label: label[2]):
            if abs(x - other_x) < half + other_half and abs(y - other_y) < line_height:
                y = other_y + line_height
        if y + line_height > 0.9:  # no room: the zoom names it
            continue
        placed.append((x, half, y))
        axes.text(
            x,
            y,
            name,
            color=_colour(bump),
            transform=axes.transAxes,
            ha="center",
            va="bottom",
            bbox={"color": "white", "pad": 0.5},
            fontsize=9,
        )
        top = skyline[np.argmin(np.abs(places - at))] + 0.02
        if y - top > 0.04:
            axes.plot(
                [at, at], [top, y], color="grey", linewidth=0.5, zorder=1, transform=axes.transAxes
            )


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper center", ncols=4, columnspacing=1, handlelength=1.5, borderaxespad=0.3)


def _axis_label(variable: str) -> str:
    return AXIS_LABELS.get(variable, AXIS_LABELS["mass"])


def _name(bump: pd.Series) -> str:
    if pd.notna(bump["known_as"]):
        return pretty(bump["known_as"])
    return "unknown" if bump["kind"] == "peak" else str(bump["kind"])


def _colour(bump: pd.Series) -> str:
    return RED if _name(bump) == "unknown" else "black"
