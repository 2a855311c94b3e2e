"""Each feature of a channel: the SM stacked by process, and what the operators add to it."""

import re

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from offaxis.limits.settings import Presenting
from offaxis.present.figures.labels import colours, energy_label
from offaxis.present.figures.style import COLOURS, legend_below, plain, wrapped_panels
from offaxis.present.markup import to_mathtext

IN_GEV = re.compile(r"\w+\.(pt|e|px|py|pz)|(mass|pt|recoil_mass)\([^()]*\)")
SIGNAL_COLOURS = (COLOURS[6], COLOURS[1], "#6B4C9A")


def features(numbers: pd.DataFrame, study: Presenting) -> tuple[Figure, pd.DataFrame]:
    groups = numbers.groupby("feature", sort=False)
    figure, each = wrapped_panels(len(groups), (3.0, 2.4), least_columns=3)
    for axes, (name, rows) in zip(each, groups, strict=True):
        edges = np.unique(rows[["low", "high"]])
        processes, stack = rows[rows["process"] != ""].groupby("process"), np.zeros(len(edges) - 1)
        for colour, (process, own) in zip(colours(len(processes)), processes, strict=True):
            below, stack = stack, stack + own["cross_section_fb"].to_numpy()
            label = plain(f"SM, {process}") if len(processes) > 1 else "SM"
            axes.stairs(stack, edges, baseline=below, fill=True, fc=colour, alpha=0.4, label=label)
        signals = rows[rows["operator"] != ""].groupby(["operator", "coefficient"], sort=False)
        for colour, ((operator, value), own) in zip(SIGNAL_COLOURS, signals, strict=False):
            coefficient, signal = study.coefficients[operator], own["cross_section_fb"].to_numpy()
            label = to_mathtext(f"{coefficient.label or operator} = {value:g} {coefficient.unit}")
            for sign, style in ((1, "-"), (-1, ":")):
                shown = np.where(sign * signal > 0, sign * signal, np.nan)
                axes.stairs(shown, edges, baseline=None, color=colour, ls=style, label=label)
                label = "_"
        top = max(stack.max(), rows["cross_section_fb"].abs().max())
        axes.set(yscale="log", ylim=(1e-4 * top, 3 * top), xlim=edges[[0, -1]], ylabel="fb per bin")
        axes.minorticks_off()
        axes.set_xlabel(plain(name) + (" [GeV]" if IN_GEV.fullmatch(name) else ""))
    handles, _ = each[0].get_legend_handles_labels()
    title = f"{energy_label(numbers['sqrt_s_tev'].iloc[0])}. Dotted: a deficit"
    legend_below(figure, handles, entry_width_inch=2.2, title=title)
    return figure, numbers
