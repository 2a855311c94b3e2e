"""Figures 2 and 3 of arXiv:2304.01505. Each function is named as its files are."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from offaxis.present.figures.labels import energy_label, operator_label
from offaxis.present.figures.style import panels

Tables = Mapping[str, pd.DataFrame]


def spreads(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    numbers = tables["eigenvectors"][["sqrt_s_tev", "component", "spread", "spread_error"]]
    numbers = numbers.drop_duplicates(["sqrt_s_tev", "component"])
    figure, ((axes,),) = panels(size_inch=(4.8, 3.4))
    for index, (energy, own) in enumerate(numbers.groupby("sqrt_s_tev")):
        style = {"marker": "os^Dv"[index % 5], "fillstyle": "none", "label": energy_label(energy)}
        axes.errorbar(own["component"], own["spread"], own["spread_error"], lw=0.8, **style)
    axes.set(xlabel="Principal component $j$", ylabel=r"Standard deviation $\tilde\epsilon_j$")
    axes.set_xticks(sorted(set(numbers["component"])))
    axes.legend()
    return figure, numbers


def distances(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    numbers = tables["distances"]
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
