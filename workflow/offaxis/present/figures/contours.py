"""The allowed regions of pairs of coefficients."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from offaxis.limits.settings import Presenting
from offaxis.present.figures.labels import coefficient_label, energy_label, method_colours
from offaxis.present.figures.style import grid_of, legend_below, panels, plain
from offaxis.present.markup import exponent_of

ENDS = ["first_coefficient", "second_coefficient"]


def contours(numbers: pd.DataFrame, study: Presenting) -> tuple[Figure, pd.DataFrame]:
    if numbers.empty:
        figure, ((axes,),) = panels()
        axes.text(0.5, 0.5, "No pair is bounded", ha="center")
        axes.set_axis_off()
        return figure, numbers
    styles: dict[str, dict[str, Any]] = {
        name: {"ec": colour, "fc": to_rgba(colour, 0.25)}
        for name, colour in method_colours(study).items()
    }
    names = ["first_operator", "second_operator"]
    pairs = zip(numbers[names[0]], numbers[names[1]], strict=True)
    figure, cell = grid_of(numbers["sqrt_s_tev"], pairs, (2.8, 2.6))
    for (energy, *pair), own in numbers.groupby(["sqrt_s_tev", *names]):
        axes = cell(energy, tuple(pair))
        exponents = [exponent_of(size) for size in own[ENDS].abs().max()]
        for method, rows in own.groupby("method", sort=False):
            # Holes run the other way round than the outline, which leaves them unshaded.
            pieces = [
                x[ENDS].to_numpy() / np.power(10.0, exponents) for _, x in rows.groupby("piece")
            ]
            axes.add_patch(PathPatch(Path.make_compound_path(*map(Path, pieces)), **styles[method]))
        axes.plot(0, 0, "k+")
        axes.set_xlabel(coefficient_label(study, pair[0], exponents[0]))
        axes.set_ylabel(coefficient_label(study, pair[1], exponents[1]))
        axes.set_title(energy_label(energy))
    methods = numbers["method"].unique()
    handles = [Patch(label=plain(study.method_label(name)), **styles[name]) for name in methods]
    sm = Line2D([], [], color="k", marker="+", ls="", label="SM")
    legend_below(figure, [*handles, sm], entry_width_inch=1.4, title="S < 2 (86% CL)")
    return figure, numbers
