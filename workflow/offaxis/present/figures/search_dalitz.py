"""The Dalitz plots of three-body parents."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from offaxis.arrays import Array
from offaxis.present.figures.search_common import Drawn, nothing, pretty, title
from offaxis.present.figures.style import wrapped_panels


def draw_dalitz(cells: pd.DataFrame, bumps: pd.DataFrame) -> Drawn:
    if cells.empty:
        return nothing("No peak is of three bodies.")
    figure, panels = wrapped_panels(cells["bump"].nunique(), (4.6, 3.8), least_columns=3)
    for axes, (number, rows) in zip(panels, cells.groupby("bump", sort=False), strict=True):
        (x_edges, x_bins), (y_edges, y_bins) = _grid(rows, "x"), _grid(rows, "y")
        counts = np.full((len(y_edges) - 1, len(x_edges) - 1), np.nan)
        counts[y_bins, x_bins] = rows["events"]
        norm = PowerNorm(0.6, vmin=0)
        mesh = axes.pcolormesh(
            x_edges, y_edges, counts, cmap="viridis_r", norm=norm, rasterized=True
        )
        figure.colorbar(mesh, label="Events / bin", pad=0.02)
        axes.use_sticky_edges = False
        _label(axes, rows, bumps.set_index("bump").loc[number])
    return figure, cells


def _grid(rows: pd.DataFrame, name: str) -> tuple[Array, Array]:
    """The edges along one axis, and the bin of each row."""
    lows, highs = rows[f"{name}_low_gev2"].to_numpy(), rows[f"{name}_high_gev2"].to_numpy()
    step = np.mean(highs - lows)
    bins = np.rint((lows - lows.min()) / step).astype(int)
    return lows.min() + step * np.arange(bins.max() + 2), bins


def _label(axes: Axes, rows: pd.DataFrame, bump: pd.Series) -> None:
    labels = [f"$m^2$({pretty(rows[name].iloc[0])}) [GeV$^2$]" for name in "xy"]
    axes.set(xlabel=labels[0], ylabel=labels[1])
    name = bump["known_as"] if pd.notna(bump["known_as"]) else f"{bump['mass_gev']:.4g} GeV"
    title(axes, pretty(f"{name}->{bump['decay'].replace(' 1', ' ').removeprefix('1')}"))
