"""The limits of all methods, their ranking, and the contours of pairs of operators."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from offaxis.limits.context import LHC_LIMITS
from offaxis.limits.summary import conservative, ranking
from offaxis.present.figures.labels import (
    coefficient_label,
    energy_label,
    exponent_of,
    method_style,
    operator_label,
)
from offaxis.present.figures.style import grid_of, panels

Tables = Mapping[str, pd.DataFrame]


def _headline(tables: Tables) -> pd.DataFrame:
    return conservative(tables["limits"]).query("significance == 2 and systematics == 'none'")


def limits(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    """Half the width of each interval. The energies span five decades, so each has its panel."""
    numbers = _headline(tables)
    numbers = numbers.assign(
        half_width=(numbers["upper"] - numbers["lower"]) / 2,
        half_width_error=(numbers["upper_error"] + numbers["lower_error"]) / 2,
    )[["sqrt_s_tev", "luminosity_per_ab", "operator", "method", "half_width", "half_width_error"]]
    operators, methods = (list(dict.fromkeys(numbers[name])) for name in ("operator", "method"))
    count = numbers["sqrt_s_tev"].nunique()
    figure, grid = panels(-(-count // 2), min(count, 2), (5.0, 3.5) if count > 1 else (6.4, 4.4))
    for axes in grid.flat[count:]:
        axes.remove()
    lhc = {name: np.ptp(LHC_LIMITS[name]) / 2 for name in operators if name in LHC_LIMITS}
    for axes, (energy, own) in zip(grid.flat, numbers.groupby("sqrt_s_tev"), strict=False):
        for method, rows in own[np.isfinite(own["half_width"])].groupby("method", sort=False):
            offset = 0.7 * ((methods.index(method) + 0.5) / len(methods) - 0.5)
            x = rows["operator"].map(operators.index) + offset
            errors = rows["half_width_error"].clip(upper=0.9 * rows["half_width"])
            axes.errorbar(x, rows["half_width"], errors, ls="", lw=0.8, **method_style(method))
        if lhc:
            x = np.array([operators.index(name) for name in lhc])
            axes.hlines(list(lhc.values()), x - 0.4, x + 0.4, "k", ":", label="LHC (CMS, 95% CL)")
        unit = r" [TeV$^{-4}$]" if len(lhc) == len(operators) else ""
        axes.set(
            yscale="log",
            xlim=(-0.5, len(operators) - 0.5),
            ylabel=f"Half-width of the interval{unit}",
            title=f"{energy_label(energy)}, {own['luminosity_per_ab'].iloc[0]:g} ab$^{{-1}}$",
        )
        axes.set_xticks(range(len(operators)), map(operator_label, operators))
        axes.tick_params(axis="x", length=0)
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=5 if count > 1 else 3
    )
    published = pd.DataFrame({"operator": list(lhc), "lhc_half_width": list(lhc.values())})
    return figure, numbers.merge(published, how="left", on="operator") if lhc else numbers


def gains(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    numbers = _headline(tables)[
        ["sqrt_s_tev", "operator", "method", "luminosity_gain", "luminosity_gain_error"]
    ]
    ranked = ranking(tables["limits"]).query("systematics == 'none'")[::-1]
    figure, ((axes,),) = panels(size_inch=(6.4, 1.3 + 0.36 * len(ranked)))
    for y, row in enumerate(ranked.itertuples()):
        own = numbers.loc[numbers["method"] == row.method, "luminosity_gain"]
        colour = method_style(row.method)["color"]
        spread = np.linspace(-0.22, 0.22, len(own)) if len(own) > 1 else 0
        axes.plot(own, y + np.zeros(len(own)) + spread, "o", color=colour, ms=3, alpha=0.6, mew=0)
        if row.points:
            axes.vlines(row.luminosity_gain, y - 0.36, y + 0.36, colour, lw=2)
        text = f"{row.luminosity_gain:.2f}" if row.points else "none"
        axes.text(1.02, y, text, transform=axes.get_yaxis_transform(), va="center")
    axes.text(1.02, 1.01, "Mean", transform=axes.transAxes, va="bottom")
    axes.axvline(1, color="0.6", lw=0.8, zorder=0)
    axes.set_yticks(range(len(ranked)), [method_style(m)["label"] for m in ranked["method"]])
    axes.tick_params(axis="y", length=0)
    axes.set(xlabel="Luminosity gain over the PCA cut", xlim=(0, None))
    return figure, numbers


def contours(tables: Tables) -> tuple[Figure, pd.DataFrame]:
    numbers = tables["contours"]
    names = ["first_operator", "second_operator"]
    pairs = zip(numbers[names[0]], numbers[names[1]], strict=True)
    figure, cell = grid_of(numbers["sqrt_s_tev"], pairs, (2.8, 2.5))
    for (energy, *pair), own in numbers.groupby(["sqrt_s_tev", *names]):
        axes = cell(energy, tuple(pair))
        ends = own[["first_coefficient", "second_coefficient"]]
        exponents = [exponent_of(size) for size in ends.abs().max()]
        for (method, _), line in (ends / 10.0 ** np.array(exponents)).groupby(
            [own["method"], own["piece"]]
        ):
            axes.plot(*line.to_numpy().T, color=method_style(method)["color"])
        axes.plot(0, 0, "k+")
        axes.set_xlabel(coefficient_label(pair[0], exponents[0]))
        axes.set_ylabel(coefficient_label(pair[1], exponents[1]))
        axes.set_title(energy_label(energy))
    styles = map(method_style, dict.fromkeys(numbers["method"]))
    handles = [Line2D([], [], color=style["color"], label=style["label"]) for style in styles]
    handles.append(Line2D([], [], color="k", marker="+", ls="", label="SM"))
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure, numbers
