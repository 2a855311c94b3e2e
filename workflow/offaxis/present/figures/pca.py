"""Figures 2, 3, 5 and 6 of arXiv:2304.01505, and its check on the number of components."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from offaxis.present.figures.labels import colours, energy_label, operator_label
from offaxis.present.figures.style import legend_below, panels, wrapped_panels


def spreads(eigenvectors: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    numbers = eigenvectors[["sqrt_s_tev", "component", "spread", "spread_error"]]
    numbers = numbers.drop_duplicates(["sqrt_s_tev", "component"])
    figure, ((axes,),) = panels(size_inch=(5.4, 3.4))
    axes.set_prop_cycle(color=colours(numbers["sqrt_s_tev"].nunique()))
    for index, (energy, own) in enumerate(numbers.groupby("sqrt_s_tev")):
        style = {"marker": "os^Dv"[index % 5], "fillstyle": "none", "label": energy_label(energy)}
        axes.errorbar(own["component"], own["spread"], own["spread_error"], lw=0.8, **style)
    axes.set(xlabel="Principal component $j$", ylabel=r"Standard deviation $\tilde\epsilon_j$")
    axes.set_xticks(sorted(set(numbers["component"])))
    _legend_below(figure)
    return figure, numbers


def distances(numbers: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    figure, grid = panels(numbers["sqrt_s_tev"].nunique(), 4, (2.6, 2.1), sharex=True, sharey=True)
    for row, (energy, at_energy) in zip(grid, numbers.groupby("sqrt_s_tev"), strict=True):
        for axes, (component, own) in zip(row, at_energy.groupby("component"), strict=True):
            for name, bins in own.groupby("sample", sort=False):
                edges = [*bins["distance_low"], bins["distance_high"].iloc[-1]]
                axes.stairs(bins["density"], edges, lw=1.3, label=operator_label(name))
            axes.set(xlabel=f"$d_{component}$", ylabel="Normalised density", xlim=(0, edges[-1]))
            axes.set_xticks(range(0, int(edges[-1]), 2))
            axes.label_outer()
        row[0].legend(title=energy_label(energy), title_fontsize=9, loc="upper right")
    return figure, numbers


def _cut_scan(
    scan: pd.DataFrame, column: str, label: str, corner: str
) -> tuple[Figure, pd.DataFrame]:
    scan = scan[scan["channel"] == scan["channel"].iloc[0]]
    scan = scan[(scan["method"] == "pca") & scan["sets_the_cut"]]
    figure, each = wrapped_panels(scan["sqrt_s_tev"].nunique(), (3.6, 2.8), least_columns=2)
    for axes, (energy, own) in zip(each, scan.groupby("sqrt_s_tev"), strict=True):
        axes.errorbar(own["cut"], own[column], own.get(f"{column}_error"), fmt="o-", ms=3, lw=0.8)
        for cut in own.loc[own["chosen"], "cut"]:
            axes.axvline(cut, color="C1", ls="--", lw=1, label=f"Chosen: $d$ > {cut:g}")
        axes.set_title(f"{energy_label(energy)}, {operator_label(own['operator'].iloc[0])}")
        axes.legend(loc=corner)
        axes.set(xlabel="Cut $d$", ylabel=label)
    return figure, scan


def signal_over_background(scan: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    return _cut_scan(scan, "signal_over_background", r"$N_s/N_\mathrm{bg}$", "upper left")


def significance(scan: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    return _cut_scan(scan, "significance", r"$\mathcal{S}_\mathrm{stat}$", "lower left")


def component_count(table: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """The upper limit on the first operator, since lower limits can jump between ranges."""
    table = table[table["operator"] == table.groupby("sqrt_s_tev")["operator"].transform("first")]
    figure, ((axes,),) = panels(size_inch=(5.4, 3.4))
    axes.set_prop_cycle(color=colours(table["sqrt_s_tev"].nunique()))
    for index, (energy, own) in enumerate(table[table["note"] == "ok"].groupby("sqrt_s_tev")):
        four = np.interp(4, own["components"], own["upper"])
        label = f"{energy_label(energy)}, {operator_label(own['operator'].iloc[0])}"
        style = {"marker": "os^Dv"[index % 5], "fillstyle": "none", "label": label, "lw": 0.8}
        axes.errorbar(own["components"], own["upper"] / four, own["upper_error"] / four, **style)
    axes.axhline(1, color="0.6", lw=0.8, zorder=0)
    axes.set(
        xlabel="Number of principal components", ylabel="Upper limit relative to four components"
    )
    _legend_below(figure)
    return figure, table


def _legend_below(figure: Figure) -> None:
    if handles := figure.axes[0].get_legend_handles_labels()[0]:
        legend_below(figure, handles, entry_width_inch=1.8)
