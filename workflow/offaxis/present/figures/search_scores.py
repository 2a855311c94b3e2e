"""The paper's four figures, and those of the per-event scores."""

from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from offaxis.present.figures.search_common import Drawn, decades, mass_axis, nothing, title, wrapped
from offaxis.present.figures.style import COLOURS, plain
from offaxis.search.flagger import BASELINE, PAPER
from offaxis.search.flagging import EDGES, PAPER_CALIBRATED
from offaxis.search.paper import INPUTS

UNTRAINED = "Too few events to train a model."
MASS_LABEL = "Invariant mass [GeV]"


def draw_mass(histograms: pd.DataFrame) -> Drawn:
    """The paper's Figure 1."""
    rows = histograms[histograms["quantity"] == "mass_gev"]
    if rows.empty:
        return nothing("No event has two or more tracks.")
    figure, axes = _single((6.4, 4.0))
    _draw_labels(axes, rows, "mass_gev", sorted(set(rows["label"])))
    mass_axis(axes, rows["low"].min(), rows["high"].max())
    axes.set(xlabel=MASS_LABEL, ylabel="Events / bin")
    axes.legend(loc="upper right", ncols=2)
    return figure, rows


def draw_network(latent: int) -> Drawn:
    """The paper's Figure 2."""
    if not latent:
        return nothing(UNTRAINED)
    layers = {"input": len(INPUTS), "latent, ReLU": latent, "output, sigmoid": len(INPUTS)}
    figure = Figure((5.2, 4.2))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.45, 2.45), ylim=(-11.5, 13))
    heights = [np.linspace(1, -1, n) * min(n * 0.7, 10) for n in layers.values()]
    for x, (left, right) in enumerate(pairwise(heights)):
        links = [[(x, a), (x + 1, b)] for a in left for b in right]
        axes.add_collection(LineCollection(links, colors="0.75", linewidths=0.3, zorder=0))
    for x, (name, y) in enumerate(zip(layers, heights, strict=True)):
        axes.plot(np.full(len(y), x), y, "o", color=COLOURS[x % 2], markersize=8)
        axes.text(x, 11.3, f"{name} ({len(y)})", ha="center")
    for name, height in zip(INPUTS, heights[0], strict=True):
        axes.text(-0.08, height, name, ha="right", va="center", fontsize=9)
    axes.set_axis_off()
    return figure, pd.DataFrame({"layer": list(layers), "units": list(layers.values())})


def draw_loss(history: Mapping[str, Sequence[float]]) -> Drawn:
    if not history:
        return nothing(UNTRAINED)
    table = pd.DataFrame({"training": history["loss"], "validation": history["val_loss"]})
    table.insert(0, "epoch", table.index + 1)
    figure, axes = _single((4.4, 3.2))
    axes.plot(table["epoch"], table[["training", "validation"]], label=["training", "validation"])
    axes.set(xlabel="Epoch", ylabel="Mean squared error")
    axes.legend(loc="upper right")
    return figure, table


def draw_mse(histograms: pd.DataFrame, signals: Sequence[str], threshold: float) -> Drawn:
    """The paper's Figure 3."""
    rows = _pooled(histograms, "mse", signals)
    if rows.empty:
        return nothing(UNTRAINED)
    figure, axes = _single((5.2, 3.6))
    _draw_labels(axes, rows, "mse", _order(rows, signals))
    axes.axvline(threshold, color="grey", linestyle=":")
    decades(axes.xaxis)
    axes.set(xlabel="Mean squared error", ylabel="Events / bin")
    axes.set_xlim(rows["low"].min(), max(rows["high"].max(), 2 * threshold))
    axes.legend(loc="upper right")
    return figure, rows


def draw_flagged_mass(histograms: pd.DataFrame, signals: Sequence[str]) -> Drawn:
    """The paper's Figure 4, and the same for our scores."""
    rows = _pooled(histograms, "flagged_mass_gev", signals)
    rows = rows[~rows["method"].isin([PAPER_CALIBRATED, BASELINE])]
    if rows.empty:
        return nothing("No event was flagged.")
    figure = _by_method(rows, "flagged_mass_gev", signals, merge=5)
    for axes in figure.axes:
        mass_axis(axes, rows["low"].min() / 1.05, rows["high"].max() * 1.05)
        axes.set(xlabel=MASS_LABEL, ylabel="Flagged events / bin")
    return figure, rows


def draw_scores(histograms: pd.DataFrame, signals: Sequence[str], rate: float) -> Drawn:
    rows = _pooled(histograms, "p_value", signals)
    rows = rows[rows["method"] != PAPER]
    if rows.empty:
        return nothing(UNTRAINED)
    figure = _by_method(rows, "p_value", signals, merge=20)
    for axes in figure.axes:
        decades(axes.xaxis)
        axes.axvline(rate, color="grey", linestyle=":")
        axes.set(xlabel="p-value", ylabel="Events / bin", xlim=(rows["low"].min() / 2, 1))
    return figure, rows


def draw_roc(curves: pd.DataFrame, rate: float) -> Drawn:
    curves = curves[curves["method"] != PAPER_CALIBRATED]
    if curves.empty:
        return nothing(UNTRAINED)
    figure, (*cells, spare) = wrapped(curves["signal"].nunique() + 1, 2, (3.9, 3.1))
    for cell, (signal, methods) in zip(cells, curves.groupby("signal"), strict=True):
        axes = figure.add_subplot(cell)
        for method, points in methods.groupby("method", sort=False):
            x, dashes = points["false_positive_rate"].clip(lower=1e-9), method in (PAPER, BASELINE)
            axes.step(x, points["efficiency"], "--" if dashes else "-", where="post", label=method)
        axes.axvline(rate, color="grey", linestyle=":")
        decades(axes.xaxis)
        axes.set(xlabel="False-positive rate", ylabel="Efficiency", xlim=(1e-5, 1), ylim=(0, 1.03))
        title(axes, plain(signal))
    box = spare.get_position(figure)
    figure.legend(handles=axes.get_lines()[:-1], loc="center", bbox_to_anchor=box, fontsize=11)
    return figure, curves


def _single(size_inch: tuple[float, float]) -> tuple[Figure, Any]:
    figure, (cell,) = wrapped(1, 1, size_inch)
    return figure, figure.add_subplot(cell)


def _pooled(histograms: pd.DataFrame, quantity: str, signals: Sequence[str]) -> pd.DataFrame:
    """With all decays that are no signal under one label."""
    rows = histograms[histograms["quantity"] == quantity]
    labels = rows["label"].where(rows["label"].isin([*signals, "data"]), "typical")
    keys = ["method", "label", "low", "high"]
    return rows.assign(label=labels).groupby(keys, sort=False, as_index=False)["events"].sum()


def _order(rows: pd.DataFrame, signals: Sequence[str]) -> list[str]:
    return ["data"] if "data" in set(rows["label"]) else ["typical", *signals]


def _by_method(rows: pd.DataFrame, quantity: str, signals: Sequence[str], merge: int) -> Figure:
    figure, cells = wrapped(rows["method"].nunique(), 3, (3.9, 3.0))
    for cell, (method, bins) in zip(cells, rows.groupby("method", sort=False), strict=True):
        axes = figure.add_subplot(cell)
        _draw_labels(axes, bins, quantity, _order(rows, signals), merge)
        title(axes, method)
    figure.axes[0].legend(loc="upper left")
    return figure


def _draw_labels(
    axes: Any, rows: pd.DataFrame, quantity: str, labels: Sequence[str], merge: int = 1
) -> None:
    edges, highest = EDGES[quantity][::merge], 1
    for index, (label, colour) in enumerate(zip(labels, cycle(COLOURS))):
        bins = rows[rows["label"] == label]
        middles = (bins["low"] + bins["high"]) / 2
        counts = np.histogram(middles, edges, weights=bins["events"])[0]
        dashes = "-" if index < len(COLOURS) else "--"
        steps = np.maximum(np.append(counts, 0), 0.1)
        axes.step(edges, steps, dashes, where="post", color=colour, label=plain(label), lw=1)
        highest = max(highest, counts.max())
    decades(axes.yaxis)
    axes.set_ylim(0.5, 30 * highest)
