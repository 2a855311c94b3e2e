"""The look of every figure, and the three files that each one is saved as."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from offaxis.tables import write_csv

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")

mpl.rcParams.update(
    {
        "font.family": "STIXGeneral",
        "mathtext.fontset": "stix",
        "font.size": 11,
        "axes.titlesize": 11,
        "axes.prop_cycle": cycler(color=COLOURS),
        "xtick.direction": "in",
        "ytick.direction": "in",
        "xtick.top": True,
        "ytick.right": True,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        "figure.dpi": 130,
        "pdf.fonttype": 42,
    }
)


def panels(
    rows: int = 1, columns: int = 1, size_inch: tuple[float, float] = (3.6, 2.8), **shared: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) array of axes, each of the given size."""
    figure = Figure((size_inch[0] * columns, size_inch[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def wrapped_panels(
    count: int, size_inch: tuple[float, float], least_columns: int
) -> tuple[Figure, list[Any]]:
    """So many panels, row after row. Many of them fill a square."""
    columns = min(count, max(least_columns, math.isqrt(count)))
    figure, grid = panels(math.ceil(count / columns), columns, size_inch)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def grid_of(
    rows: Iterable[Any], columns: Iterable[Any], size_inch: tuple[float, float]
) -> tuple[Figure, Callable[[Any, Any], Any]]:
    """A figure with a row and a column for each distinct value, and a maker of its panels."""
    row_values, column_values = list(dict.fromkeys(rows)), list(dict.fromkeys(columns))
    shape = len(row_values), len(column_values)
    figure = Figure((size_inch[0] * shape[1], size_inch[1] * shape[0]), layout="constrained")
    grid = figure.add_gridspec(*shape)
    return figure, lambda row, column: figure.add_subplot(
        grid[row_values.index(row), column_values.index(column)]
    )


def legend_below(
    figure: Figure, handles: Sequence[Artist], entry_width_inch: float, title: str | None = None
) -> None:
    """The figure grows by the legend's rows, so that any number of entries leaves the data free."""
    most_columns = max(int(figure.get_figwidth() / entry_width_inch), 1)
    rows = math.ceil(len(handles) / most_columns)
    figure.set_figheight(figure.get_figheight() + 0.23 * (rows + bool(title)))
    columns = math.ceil(len(handles) / rows)
    figure.legend(handles=handles, loc="outside lower center", ncols=columns, title=title)


def plain(text: str) -> str:
    """The user's text, safe from being read as mathtext."""
    return text.replace("$", r"\$")


def save(figure: Figure, numbers: pd.DataFrame, paths: Sequence[Path]) -> None:
    """Write the figure to each .png and .pdf path, and the numbers behind it to the .csv."""
    # Laying out is half the cost of a figure, so it is done once for all formats.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    for path in paths:
        if path.suffix == ".csv":
            write_csv(path, numbers)
        else:
            figure.savefig(path, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)
