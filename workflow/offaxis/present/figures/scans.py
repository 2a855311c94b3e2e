"""Figures 4 to 6 of arXiv:2304.01505, and its check on the number of components."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from offaxis.limits.scan_rows import TERM_NAMES
from offaxis.present.figures.labels import (
    coefficient_label,
    energy_label,
    exponent_of,
    operator_label,
)
from offaxis.present.figures.style import grid_of, panels
from offaxis.stats.eft.parabola import powers

Tables = Mapping[str, pd.DataFrame]


def fitted_parabolas(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    points = tables["scan_points"]
    selection = "pca" if "pca" in set(points["selection"]) else "generator"
    points = points[points["selection"] == selection]
    fits = tables["parabolas"].set_index(["sqrt_s_tev", "operator", "selection"])
    figure, cell = grid_of(points["sqrt_s_tev"], points["operator"], (2.4, 2.05))
    for (energy, operator), own in points.groupby(["sqrt_s_tev", "operator"]):
        axes, f = cell(energy, operator), own["coefficient"]
        exponent = exponent_of(f.abs().max())
        curve = np.linspace(f.min(), f.max(), 60)
        terms = fits.loc[(energy, operator, selection), list(TERM_NAMES)].to_numpy(float)
        axes.plot(curve / 10.0**exponent, 1000 * powers(curve) @ terms, color="C1")
        values, errors = 1000 * own["cross_section_fb"], 1000 * own["error_fb"]
        axes.errorbar(f / 10.0**exponent, values, errors, fmt="o", color="C0", ms=2.5, lw=0.8)
        axes.set_xlabel(coefficient_label(operator, exponent))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.text(0.5, 0.92, energy_label(energy), transform=axes.transAxes, ha="center", va="top")
        if axes.get_subplotspec().is_first_col():
            axes.set_ylabel(r"$\sigma$ [ab]")
    return figure, points


def _cut_scan(tables: Tables, column: str, label: str, corner: str) -> tuple[Figure, pd.DataFrame]:
    scan = tables["cut_scan"]
    scan = scan[(scan["method"] == "pca") & scan["sets_the_cut"]]
    count = scan["sqrt_s_tev"].nunique()
    figure, grid = panels(-(-count // 2), min(count, 2))
    for axes in grid.flat[count:]:
        axes.remove()
    for axes, (energy, own) in zip(grid.flat, scan.groupby("sqrt_s_tev"), strict=False):
        axes.errorbar(own["cut"], own[column], own.get(f"{column}_error"), fmt="o-", ms=3, lw=0.8)
        for cut in own.loc[own["chosen"], "cut"]:
            axes.axvline(cut, color="C1", ls="--", lw=1, label=f"Chosen: $d$ > {cut:g}")
        axes.set_title(f"{energy_label(energy)}, {operator_label(own['operator'].iloc[0])}")
        axes.legend(loc=corner)
        axes.set(xlabel="Cut $d$", ylabel=label)
    return figure, scan


def signal_over_background(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    return _cut_scan(tables, "signal_over_background", r"$N_s/N_\mathrm{bg}$", "upper left")


def significance(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    return _cut_scan(tables, "significance", r"$\mathcal{S}_\mathrm{stat}$", "lower left")


def component_count(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    """The upper limit on the first operator, since lower limits can jump between ranges."""
    table = tables["components"]
    table = table[table["operator"] == table.groupby("sqrt_s_tev")["operator"].transform("first")]
    figure, ((axes,),) = panels(size_inch=(4.8, 3.4))
    for index, (energy, own) in enumerate(table[table["note"] == "ok"].groupby("sqrt_s_tev")):
        four = np.interp(4, own["components"], own["upper"])
        label = f"{energy_label(energy)}, {operator_label(own['operator'].iloc[0])}"
        style = {"marker": "os^Dv"[index % 5], "fillstyle": "none", "label": label, "lw": 0.8}
        axes.errorbar(own["components"], own["upper"] / four, own["upper_error"] / four, **style)
    axes.axhline(1, color="0.6", lw=0.8, zorder=0)
    axes.set(
        xlabel="Number of principal components", ylabel="Upper limit relative to four components"
    )
    axes.legend()
    return figure, table
