"""The likelihood of one energy as pyhf workspaces."""

from dataclasses import dataclass

import numpy as np

from offaxis.config.study import Workspace, operator_name
from offaxis.limits.choose import benchmark
from offaxis.limits.energy import Energy
from offaxis.stats.eft import workspace
from offaxis.stats.eft.expected import Curve


@dataclass(frozen=True)
class Exported:
    """`test_statistic` is -2 ln[L(mu = 1) / L(mu = 0)], to check a fit against."""

    sqrt_s_tev: float
    luminosity_per_ab: float
    operator: str
    method: str
    coefficient: float
    data: str
    test_statistic: float


def export(energy: Energy, wanted: Workspace) -> tuple[workspace.Json, workspace.Json, Exported]:
    """At one value of one coefficient, and in all coefficients."""
    method, operator = wanted.method, operator_name(wanted.operator or energy.operators[0])
    assert method
    likelihood, coefficient = energy.likelihood(method, [operator], True), wanted.coefficient
    if coefficient is None:
        limit = Curve(likelihood, 2).interval(2)[1] if likelihood.has_signal else np.inf
        fallback = benchmark(energy.regions[0].scan_points[operator])
        coefficient = float(f"{limit:.3g}") if limit < np.inf else fallback
    counts = energy.observed(method) if energy.has_observed else likelihood.sm
    at_sm, at_coefficient = likelihood.deviance(counts, [0, coefficient])
    data = "observed" if energy.has_observed else "SM expectation"
    key = energy.sqrt_s_tev, energy.luminosities_per_ab[0], operator, method
    return (
        workspace.at_one_point(likelihood, np.array([coefficient]), counts),
        workspace.in_all_coefficients(energy.likelihood(method, energy.operators, True), counts),
        Exported(*key, coefficient, data, at_coefficient - at_sm),
    )
