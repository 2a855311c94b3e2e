"""Figure 4 of arXiv:2304.01505: the scan points and their parabolas."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from offaxis.limits.cross_sections import GENERATOR
from offaxis.limits.settings import Presenting
from offaxis.present.figures.labels import coefficient_label, energy_label
from offaxis.present.figures.style import grid_of
from offaxis.present.markup import exponent_of
from offaxis.stats.eft.monomials import powers

AB_PER_FB = 1000
KEYS = ["sqrt_s_tev", "operator", "selection", "channel"]


def fitted_parabolas(
    points: pd.DataFrame, parabolas: pd.DataFrame, study: Presenting
) -> tuple[Figure, pd.DataFrame]:
    """In the first channel, after the baseline's cut if it has one."""
    points = points[points["channel"] == points["channel"].iloc[0]]
    selection = (
        study.baseline.name if study.baseline.name in set(points["selection"]) else GENERATOR
    )
    points = points[points["selection"] == selection]
    terms_fb = parabolas.set_index(KEYS)[["sm_fb", "interference_fb", "quadratic_fb"]]
    figure, cell = grid_of(points["sqrt_s_tev"], points["operator"], (2.4, 2.05))
    for key, own in points.groupby(KEYS):
        energy, operator, *_ = key
        axes, f = cell(energy, operator), own["coefficient"]
        exponent, curve = exponent_of(f.abs().max()), np.linspace(f.min(), f.max(), 60)
        parabola_fb = powers(curve) @ terms_fb.loc[key].to_numpy(float)
        axes.plot(curve / 10.0**exponent, AB_PER_FB * parabola_fb, color="C1")
        values, errors = AB_PER_FB * own["cross_section_fb"], AB_PER_FB * own["error_fb"]
        axes.errorbar(f / 10.0**exponent, values, errors, fmt="o", color="C0", ms=2.5, lw=0.8)
        axes.set_xlabel(coefficient_label(study, operator, exponent))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.text(0.5, 0.92, energy_label(energy), transform=axes.transAxes, ha="center", va="top")
        if axes.get_subplotspec().is_first_col():
            axes.set_ylabel(r"$\sigma$ [ab]")
    return figure, points
