"""Pairs of operators, blind directions and the pyhf workspace at one energy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator

from offaxis.limits.energy import WHOLE, Energy, yields_of
from offaxis.limits.expected_rows import Row
from offaxis.limits.observed_rows import observed_counts
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.likelihood import Likelihood, Systematics
from offaxis.stats.eft.pairs import blind_directions, significance_map
from offaxis.stats.eft.workspace import to_workspace
from offaxis.stats.eft.yields import sum_groups

CONTOUR_LEVEL = 2


def _pair_index(histogram: Any, first: str, second: str) -> int:
    return [set(pair) for pair in histogram["layout"]["pairs"]].index({first, second})


def contour_rows(energy: Energy, pairs: Sequence[Sequence[str]]) -> Iterator[Row]:
    """The S = 2 contours without systematics, for the methods whose bins serve every operator."""
    luminosity = energy.luminosity_per_fb
    for first, second in pairs:
        for method in (m for m in ("pca", "cells") if m in energy.methods):
            analysis = energy.analyses(method, first, luminosity, 1)[0]
            histogram, groups = analysis.histogram, analysis.groups
            other = yields_of(histogram, analysis.events, second).merged(groups)
            cross = histogram["cross"][analysis.events, :, _pair_index(histogram, first, second)]
            mesh = significance_map(
                analysis.yields, other, sum_groups(cross, groups), luminosity, CONTOUR_LEVEL
            )
            lines: Any = contour_generator(*mesh).lines(CONTOUR_LEVEL)
            for piece, line in enumerate(lines):
                for x, y in line:
                    yield {
                        "sqrt_s_tev": energy.settings["sqrt_s_tev"],
                        "luminosity_per_ab": energy.settings["luminosities_per_ab"][0],
                        "first_operator": first,
                        "second_operator": second,
                        "method": method,
                        "piece": piece,
                        "first_coefficient": x,
                        "second_coefficient": y,
                    }


def blind_rows(energy: Energy) -> Iterator[Row]:
    histogram = energy.scored["pca"]["histograms"][0]
    paired = {name for pair in histogram["layout"]["pairs"] for name in pair}
    operators = [name for name in energy.settings["operators"] if name in paired]

    def quadratic(a: str, b: str) -> Any:
        if a == b:
            return yields_of(histogram, WHOLE, a).terms_fb[:, 2].sum()
        return histogram["cross"][WHOLE, :, _pair_index(histogram, a, b)].sum() / 2

    form = np.reshape([quadratic(a, b) for a in operators for b in operators], [len(operators)] * 2)
    for number, direction in enumerate(blind_directions(form), 1):
        key = {"sqrt_s_tev": energy.settings["sqrt_s_tev"], "direction": number}
        for index in np.flatnonzero(direction):
            yield key | {"operator": operators[index], "coefficient": direction[index]}


def export_workspace(
    energy: Energy, method: str, operator: str, coefficient: float | None
) -> tuple[dict[str, Any], Row]:
    """The workspace, and our value of -2 ln[L(mu = 1) / L(mu = 0)] to check a fit against."""
    analysis = energy.analyses(method, operator, energy.luminosity_per_fb, 1)[0]
    systematics = Systematics(**energy.settings["systematics"])
    likelihood = Likelihood(analysis.yields, energy.luminosity_per_fb, systematics)
    if coefficient is None:
        limit = Curve(likelihood, 2).interval(2)[1] if analysis.yields.has_signal() else np.inf
        coefficient = float(f"{limit:.3g}") if limit < np.inf else energy.benchmark(operator)
    has_data = "observed" in energy.scored["pca"]
    counts = likelihood.expected(0.0)
    if has_data:
        counts = observed_counts(energy, method, operator, analysis.groups)
    at_sm, at_coefficient = likelihood.deviance(counts, [0, coefficient])
    return to_workspace(likelihood, coefficient, counts), {
        "sqrt_s_tev": energy.settings["sqrt_s_tev"],
        "luminosity_per_ab": energy.settings["luminosities_per_ab"][0],
        "operator": operator,
        "method": method,
        "coefficient": coefficient,
        "data": "observed" if has_data else "SM expectation",
        "test_statistic": at_coefficient - at_sm,
    }
