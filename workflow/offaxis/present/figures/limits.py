"""The intervals of all methods, their ranking, and the reach against luminosity."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from offaxis.limits.ranking import headline, ranking
from offaxis.limits.settings import Presenting
from offaxis.present.figures.labels import coefficient_label, colours, energy_label, method_colours
from offaxis.present.figures.style import legend_below, panels, plain, wrapped_panels
from offaxis.present.markup import exponent_of, scaled_unit, to_mathtext

FARTHEST = 6  # an interval is cut off at so many times the typical one of its row


def intervals(limits: pd.DataFrame, study: Presenting) -> tuple[Figure, pd.DataFrame]:
    """A panel for each energy. Each operator has its own unit, since they span decades."""
    rows = headline(limits).query("systematics == 'none'")
    colour, operators = method_colours(study), list(rows["operator"].unique())
    height_inch = 0.8 + len(operators) * max(0.075 * len(study.methods), 0.45)
    figure, each = wrapped_panels(rows["sqrt_s_tev"].nunique(), (4.6, height_inch), least_columns=2)
    for axes, (energy, own) in zip(each, rows.groupby("sqrt_s_tev"), strict=True):
        labels = [_bars(axes, own, x, y, study) for y, x in enumerate(operators)]
        axes.set_yticks(range(len(operators)), labels, fontsize=9)
        axes.tick_params(axis="y", length=0)
        axes.axvline(0, color="0.3", lw=0.6)
        luminosity = f"{own['luminosity_per_ab'].iloc[0]:g} ab$^{{-1}}$"
        axes.set(ylim=(len(operators) - 0.5, -0.5), xlim=(-10.5, 10.5))
        axes.set(xlabel="Expected interval at S = 2", title=f"{energy_label(energy)}, {luminosity}")
    handles = [
        Line2D([], [], color=colour[name], lw=3, label=plain(method.label))
        for name, method in study.methods.items()
    ]
    legend_below(figure, handles, entry_width_inch=1.9)
    columns = ["sqrt_s_tev", "luminosity_per_ab", "operator", "method", "lower", "upper"]
    return figure, rows[[*columns, "lower_error", "upper_error"]]


def _bars(axes: Axes, rows: pd.DataFrame, operator: str, y: int, study: Presenting) -> str:
    """Draw one operator's intervals within -10 and 10, and return its label with their unit."""
    rows, colour, names = (
        rows[rows["operator"] == operator],
        method_colours(study),
        [*study.methods],
    )
    ranges = {x.method: [(x.lower, x.upper), *x.further_ranges] for x in rows.itertuples()}
    sizes = [size for own in ranges.values() if (size := np.abs(own).max()) < np.inf] or [10]
    largest = min(max(sizes), FARTHEST * float(np.median(sizes)))
    exponent = exponent_of(largest / 10)
    factor = next(x for x in (1, 2, 5, 10) if x * 10.0 ** (exponent + 1) >= largest)
    factor, exponent = (1, exponent + 1) if factor == 10 else (factor, exponent)
    if y % 2:
        axes.axhspan(y - 0.5, y + 0.5, color="0.95", lw=0, zorder=0)
    bars = [(name, ends) for name, own in ranges.items() for ends in own]
    if bars:
        heights = [y + 0.84 * ((names.index(name) + 0.5) / len(names) - 0.5) for name, _ in bars]
        ends = np.clip(np.array([x for _, x in bars]) / (factor * 10.0**exponent), -11, 11)
        axes.hlines(heights, ends[:, 0], ends[:, 1], [colour[name] for name, _ in bars], lw=3)
    coefficient = study.coefficients[operator]
    unit = scaled_unit(coefficient.unit, exponent)
    if factor > 1:
        unit = f"{factor}×{unit}" if exponent else f"{factor} {unit}".strip()
    return to_mathtext(coefficient.label or operator) + (f"\n[{to_mathtext(unit)}]" if unit else "")


def gains(limits: pd.DataFrame, study: Presenting) -> tuple[Figure, pd.DataFrame]:
    columns = ["sqrt_s_tev", "operator", "method", "luminosity_gain", "luminosity_gain_error"]
    numbers = headline(limits).query("systematics == 'none'")[columns]
    ranked, colour = ranking(limits).query("systematics == 'none'")[::-1], method_colours(study)
    figure, ((axes,),) = panels(size_inch=(6.4, 1.3 + 0.36 * len(ranked)))
    for y, row in enumerate(ranked.itertuples()):
        own = numbers.loc[numbers["method"] == row.method, "luminosity_gain"]
        spread = np.linspace(-0.22, 0.22, len(own)) if len(own) > 1 else np.zeros(1)
        axes.plot(own, y + spread, "o", color=colour[row.method], ms=3, alpha=0.6, mew=0)
        if row.points:
            axes.vlines(row.luminosity_gain, y - 0.36, y + 0.36, colour[row.method], lw=2)
        text = f"{row.luminosity_gain:.2f}" if row.points else "none"
        axes.text(1.02, y, text, transform=axes.get_yaxis_transform(), va="center")
    axes.text(1.02, 1.01, "Mean", transform=axes.transAxes, va="bottom")
    axes.axvline(1, color="0.6", lw=0.8, zorder=0)
    axes.set_yticks(range(len(ranked)), [plain(study.method_label(x)) for x in ranked["method"]])
    axes.tick_params(axis="y", length=0)
    where = f", {study.channels[0]}" if len(study.channels) > 1 else ""
    axes.set(xlabel=plain(f"Luminosity gain over {study.baseline.label}{where}"), xlim=(0, None))
    return figure, numbers


def reach(numbers: pd.DataFrame, study: Presenting) -> tuple[Figure, pd.DataFrame]:
    """The weaker end of the interval, with a panel for each operator and a line for each energy."""
    operators = list(numbers["operator"].unique()) or list(study.coefficients)[:1]
    colour = dict(zip(study.energies_tev, colours(len(study.energies_tev)), strict=True))
    figure, each = wrapped_panels(len(operators), (3.2, 2.7), least_columns=3)
    for axes, operator in zip(each, operators, strict=True):
        rows = numbers[numbers["operator"] == operator]
        for (energy, systematics), own in rows.groupby(["sqrt_s_tev", "systematics"]):
            weaker, is_plain = np.maximum(-own["lower"], own["upper"]), systematics == "none"
            style = {"ls": "-" if is_plain else "--", "marker": "o" if is_plain else ""}
            marks = own["is_nominal"].tolist()
            axes.plot(own["luminosity_per_ab"], weaker, c=colour[energy], markevery=marks, **style)
        axes.set(xscale="log", yscale="log", xlabel="Luminosity [ab$^{-1}$]")
        axes.minorticks_off()
        axes.set_ylabel(f"Limit on {coefficient_label(study, operator)}")
    handles = [Line2D([], [], color=x, label=energy_label(energy)) for energy, x in colour.items()]
    handles.append(Line2D([], [], color="0.4", ls="--", label="With systematics"))
    legend_below(figure, handles, entry_width_inch=1.5)
    if len(numbers):
        figure.suptitle(plain(f"{study.method_label(numbers['method'].iloc[0])}, S = 2"))
    return figure, numbers
