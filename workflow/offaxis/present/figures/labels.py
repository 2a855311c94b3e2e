"""Names and colours that the limit study's figures share."""

import re
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.typing import ColorType

from offaxis.limits.settings import Presenting
from offaxis.present.figures.style import COLOURS, plain
from offaxis.present.markup import scaled_unit, to_mathtext


def colours(count: int) -> Sequence[ColorType]:
    if count <= len(COLOURS):
        return COLOURS[:count]
    return list(map(tuple, mpl.colormaps["viridis"](np.linspace(0, 0.92, count))))


def method_colours(study: Presenting) -> dict[str, ColorType]:
    """The clearest go to the baseline and to the last methods. A bound is black."""
    names = dict.fromkeys([study.baseline.name, *reversed(study.methods)])
    bounds = [name for name, method in study.methods.items() if method.is_bound]
    analyses = [name for name in names if name not in bounds]
    palette = [x for x in colours(len(analyses) + 1) if x != COLOURS[6]]
    return dict(zip(analyses, palette, strict=False)) | dict.fromkeys(bounds, COLOURS[6])


def operator_label(operator: str) -> str:
    return rf"$O_{{T,{operator[1]}}}$" if re.fullmatch(r"T\d", operator) else plain(operator)


def coefficient_label(study: Presenting, operator: str, exponent: int = 0, joint: str = " ") -> str:
    """With its unit, times a power of ten."""
    coefficient = study.coefficients[operator]
    unit = to_mathtext(scaled_unit(coefficient.unit, exponent))
    return to_mathtext(coefficient.label or operator) + (f"{joint}[{unit}]" if unit else "")


def energy_label(sqrt_s_tev: float) -> str:
    return rf"$\sqrt{{s}}$ = {sqrt_s_tev:g} TeV"
