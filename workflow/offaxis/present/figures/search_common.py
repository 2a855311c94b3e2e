"""What the figures of the search share."""

import re
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from offaxis.present.markup import to_mathtext

type Drawn = tuple[Figure, pd.DataFrame]
SYMBOLS = {
    "mu": "μ",
    "pi": "π",
    "psi": "ψ",
    "Upsilon": "Υ",
    "rho": "ρ",
    "omega": "ω",
    "phi": "φ",
    "eta": "η",
    "chi": "χ",
    "gamma": "γ",
    "Lambda": "Λ",
    "Sigma": "Σ",
    "Delta": "Δ",
    "Xi": "Ξ",
    "Omega": "Ω",
    "->": " → ",
}


def pretty(name: str) -> str:
    """Greek letters, subscripts and charges in a channel or a state."""
    pattern = rf"(?<![A-Za-z])({'|'.join(list(SYMBOLS)[:-1])})(?![a-z])|->"
    greek = re.sub(pattern, lambda match: SYMBOLS[match[0]], name)
    scripted = re.sub(r"(?<=[χηΛΣΞΩBDh])_(c[0-2]|b[12]|[bcs])(?![a-z_])", r"_{\1}", greek)
    return to_mathtext(re.sub(r"(?<=[μπeKpBDΣΞΩρ)}])(\+\+|[-+0])(?=$|[ ,])", r"^{\1}", scripted))


def nothing(message: str) -> Drawn:
    figure = Figure((4.5, 0.8))
    figure.text(0.5, 0.5, message, ha="center", va="center")
    return figure, pd.DataFrame({"note": [message]})


def decades(axis: Any) -> None:
    """A logarithmic axis without minor ticks, which are most of the time that drawing takes."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_locator(LogLocator(numticks=7))
    axis.set_minor_locator(NullLocator())


def mass_axis(axes: Any, low_gev: float, high_gev: float) -> None:
    """Logarithmic where the range is wide, and labelled with plain numbers."""
    if high_gev > 3 * low_gev:
        axes.set_xscale("log")
        steps = (1, 2, 3, 4, 5, 7) if high_gev < 12 * low_gev else (1, 2, 5)
        axes.xaxis.set_major_locator(LogLocator(subs=steps if high_gev < 500 * low_gev else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlim(low_gev, high_gev)


def wrapped(count: int, columns: int, size_inch: tuple[float, float]) -> tuple[Figure, list[Any]]:
    """A figure and `count` cells of a grid. Its margins are fixed, which saves a costly layout."""
    columns = min(columns, count)
    rows = -(-count // columns)
    width, height = size_inch[0] * columns, size_inch[1] * rows
    figure = Figure((width, height))
    left, right, bottom, top = 0.68, 0.14, 0.52, 0.32  # inches around each panel
    grid = figure.add_gridspec(
        rows,
        columns,
        left=left / width,
        right=1 - right / width,
        bottom=bottom / height,
        top=1 - top / height,
        wspace=(left + right) / (size_inch[0] - left - right),
        hspace=(bottom + top) / (size_inch[1] - bottom - top),
    )
    return figure, [grid[index] for index in range(count)]


def title(axes: Any, text: str) -> None:
    axes.set_title(text, y=1.0)  # a given height spares a search for a free one
