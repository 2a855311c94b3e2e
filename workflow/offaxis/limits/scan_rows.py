"""The rows of cut_scan.csv, parabolas.csv and scan_points.csv at one energy."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.energy import Energy
from offaxis.limits.expected_rows import UNBOUNDED, Row, fit, interval_columns
from offaxis.stats.eft.parabola import powers
from offaxis.stats.eft.yields import Yields, sum_groups

TERM_NAMES = ("sm_fb", "interference_fb_tev4", "quadratic_fb_tev8")


def cut_scan_rows(energy: Energy) -> Iterator[Row]:
    for score in (method for method in energy.methods if method in energy.first_bins):
        cuts = [0.0, *energy.scored[score]["cuts"][0]]
        if cuts[1] <= 0:  # a score that can be negative has no natural start
            cuts[0] = -np.inf
        for operator in dict.fromkeys(
            [*energy.settings["operators"], energy.settings["cut_operator"]]
        ):
            scan = energy.cut_scan(score, operator)
            for i, first_bin in enumerate(scan.first_bin):
                yield {
                    "sqrt_s_tev": energy.settings["sqrt_s_tev"],
                    "operator": operator,
                    "method": score,
                    "coefficient": energy.benchmark(operator),
                    "cut": cuts[first_bin],
                    "signal_over_background": scan.signal_over_background[i],
                    "significance": scan.significance[i],
                    "significance_error": scan.significance_error[i],
                    "chosen": bool(first_bin == energy.first_bins[score][0]),
                    "sets_the_cut": operator == energy.settings["cut_operator"],
                }


def parabola_rows(energy: Energy) -> tuple[list[Row], list[Row]]:
    """The fitted terms after each selection, and the scan points."""
    sample, parabolas, points = energy.scored["pca"]["sample"], [], []
    for operator in energy.settings["operators"]:
        selections = {"generator": _generator_level(sample, operator)}
        for method in (m for m in energy.methods if m != "ceiling"):
            analysis = energy.analyses(method, operator, energy.luminosity_per_fb, 1)[0]
            sums = [
                sum_groups(analysis.histogram[name][analysis.events], analysis.groups).sum(axis=0)
                for name in ("points", "variances")
                if energy.is_counting(method)
            ]
            selections[method] = analysis.yields.total(), sums
        for selection, (yields, sums) in selections.items():
            key = {
                "sqrt_s_tev": energy.settings["sqrt_s_tev"],
                "operator": operator,
                "selection": selection,
            }
            row = dict(key)
            for i, name in enumerate(TERM_NAMES):
                row[name] = yields.terms_fb[0, i]
                row[f"{name}_error"] = np.sqrt(abs(yields.covariance[0, i, i]))
            parabolas.append(row)
            if sums:
                points += [
                    key | {"coefficient": f, "cross_section_fb": value, "error_fb": variance**0.5}
                    for f, value, variance in _points(energy, sample, operator, yields, sums)
                ]
    return parabolas, points


def _generator_level(sample: Mapping[str, Any], operator: str) -> tuple[Yields, list[Array]]:
    terms, covariance, points = np.zeros(3), np.zeros((3, 3)), np.zeros((2, len(sample["points"])))
    for part in sample["parts"]:
        matrix = np.array(part["terms"][sample["operators"].index(operator)])
        sums, products = np.array(part["generator_sums"]), np.array(part["generator_products"])
        terms += matrix @ sums
        covariance += matrix @ products @ matrix.T
        points += [sums, np.diag(products)] @ np.reshape(part["points"], (-1, len(sums))).T
    return Yields(terms[None], covariance[None], np.zeros((1, 3))), list(points)


def _points(
    energy: Energy, sample: Mapping[str, Any], operator: str, yields: Yields, sums: list[Array]
) -> list[tuple[float, float, float]]:
    """(coefficient, cross section, variance): from separate samples, or by reweighting."""
    if any(owner == operator for owner, _ in sample["points"]):
        entries = zip(sample["points"], *sums, strict=True)
        return sorted((f, x, v) for (owner, f), x, v in entries if owner in (operator, None))
    return [
        (f, yields.terms_fb[0] @ powers(f), yields.variance_at(f)[0])
        for f in energy.scan_points(operator)
    ]


def component_rows(variants: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[Row]:
    """The S = 2 limits of the PCA cut with other numbers of components, each at its best cut."""
    for count, histogram, cuts in zip(
        variants["components"], variants["histograms"], variants["cuts"], strict=True
    ):
        scored = {"pca": {"histograms": [histogram], "cuts": [cuts]}}
        energy = Energy(scored, {**settings, "pca_cut": None})
        for operator in settings["operators"]:
            analyses = energy.analyses("pca", operator, energy.luminosity_per_fb)
            own = fit(analyses, energy.luminosity_per_fb, 2, None)
            found = (own["none"].interval(2), own["none"].errors(2)) if own else UNBOUNDED
            yield {
                "sqrt_s_tev": settings["sqrt_s_tev"],
                "operator": operator,
                "components": count,
                "cut": [0.0, *cuts][energy.first_bins["pca"][0]],
                **interval_columns(*found),
            }
