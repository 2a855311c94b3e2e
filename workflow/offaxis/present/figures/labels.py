"""Names and colours that the limit study's figures share."""

import re
from typing import Any

from offaxis.present.figures.style import COLOURS, plain

METHODS = {
    "cut_based": ("Cut-based", COLOURS[7], "s"),
    "pca": ("PCA cut", COLOURS[0], "o"),
    "pca_shape": ("PCA shape", COLOURS[5], "o"),
    "autoencoder": ("Autoencoder cut", COLOURS[3], "^"),
    "autoencoder_shape": ("Autoencoder shape", COLOURS[4], "^"),
    "cells": ("Cells", COLOURS[1], "D"),
    "optimal": ("Optimal", COLOURS[2], "v"),
    "ceiling": ("Ceiling", COLOURS[6], "_"),
}


def method_style(method: str) -> dict[str, Any]:
    other = (method.replace("_", " "), "#6B4C9A", "X" if method.endswith("_shape") else "P")
    label, colour, marker = METHODS.get(method, other)
    return {"label": label, "color": colour, "marker": marker}


def operator_label(operator: str) -> str:
    return rf"$O_{{T,{operator[1]}}}$" if re.fullmatch(r"T\d", operator) else plain(operator)


def coefficient_label(operator: str, exponent: int = 0) -> str:
    """With its unit: a power of ten, and TeV^-4 where the operator is known to have it."""
    power = f"10^{{{exponent}}}" if exponent else ""
    if re.fullmatch(r"T\d", operator):
        return rf"$f_{{T,{operator[1]}}}/\Lambda^4$ [${power}\,\mathrm{{TeV}}^{{-4}}$]"
    return plain(operator) + (f" [${power}$]" if power else "")


def energy_label(sqrt_s_tev: float) -> str:
    return rf"$\sqrt{{s}}$ = {sqrt_s_tev:g} TeV"


def exponent_of(size: float) -> int:
    return int(f"{size:e}".partition("e")[2])
