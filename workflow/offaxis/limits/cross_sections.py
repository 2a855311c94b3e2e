"""Cross sections at one energy: in each bin, after each cut, and as the paper's parabolas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from offaxis.limits.choose import benchmark
from offaxis.limits.energy import Energy, RegionYields
from offaxis.limits.templates import Template
from offaxis.stats.eft.monomials import monomials, powers, quadratic_form, term_name
from offaxis.stats.eft.pairs import blind_directions

GENERATOR = "generator"


@dataclass(frozen=True)
class BlindDirection:
    sqrt_s_tev: float
    direction: int
    operator: str
    coefficient: float


@dataclass(frozen=True)
class CutflowStep:
    sqrt_s_tev: float
    channel: str
    process: str
    cut: str
    cross_section_fb: float
    efficiency: float  # of all cuts so far
    error_fb: float


@dataclass(frozen=True)
class ScannedCut:
    sqrt_s_tev: float
    operator: str
    method: str
    coefficient: float
    cut: float
    signal_over_background: float
    significance: float
    significance_error: float
    chosen: bool
    sets_the_cut: bool
    channel: str


@dataclass(frozen=True)
class Parabola:
    sqrt_s_tev: float
    operator: str
    selection: str
    sm_fb: float
    sm_fb_error: float
    interference_fb: float
    interference_fb_error: float
    quadratic_fb: float
    quadratic_fb_error: float
    channel: str


@dataclass(frozen=True)
class ScanPoint:
    sqrt_s_tev: float
    operator: str
    selection: str
    coefficient: float
    cross_section_fb: float
    error_fb: float
    channel: str


def yields_table(energies: Sequence[Energy]) -> pd.DataFrame:
    """A cross term that no sample gives is left out, and so is a bound, which is no analysis."""
    tables = []
    for energy in energies:
        names = np.array(list(map(term_name, monomials(energy.operators))))
        for region, method in product(energy.regions, energy.methods):
            if method.name not in region.analyses or method.is_bound:
                continue
            own = region.analyses[method.name].template.yields(energy.operators)
            index, process, term = np.nonzero(np.isfinite(own.terms_fb).swapaxes(0, 1))
            columns = {
                "sqrt_s_tev": energy.sqrt_s_tev,
                "channel": region.name,
                "method": method.name,
                "bin": index,
                "process": np.array(own.processes)[process],
                "term": names[term],
                "cross_section_fb": own.terms_fb[process, index, term],
                "error_fb": np.sqrt(np.abs(own.covariance[process, index, term, term])),
                "luminosity_share": region.luminosity_share,
            }
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables)


def blind(energy: Energy) -> Iterator[BlindDirection]:
    """Combinations that cancel in the amplitudes of every channel."""
    likelihood = energy.likelihood(energy.methods[0].name, energy.operators, systematics=False)
    if not likelihood.has_cross_terms:
        return
    total = sum(x.cutflow.yields(energy.operators).total_fb[-1] for x in energy.regions)
    for number, direction in enumerate(blind_directions(quadratic_form(np.asarray(total))), 1):
        for index in np.flatnonzero(direction):
            yield BlindDirection(
                energy.sqrt_s_tev, number, energy.operators[index], direction[index]
            )


def cutflow(energy: Energy) -> Iterator[CutflowStep]:
    """Of the SM. "All events" are those that were generated."""
    for region in energy.regions:
        own = region.cutflow.yields(energy.operators[:1])
        steps = region.steps if region.channel != energy.regions[0].channel else region.steps[:-1]
        for (row, process), (index, step) in product(enumerate(own.processes), enumerate(steps)):
            value, everything = own.terms_fb[row, [index, 0], 0]
            error = np.sqrt(own.covariance[row, index, 0, 0])
            yield CutflowStep(
                energy.sqrt_s_tev, region.name, process, step, value, value / everything, error
            )


def scanned_cuts(energy: Energy) -> Iterator[ScannedCut]:
    for region in energy.regions:
        for method, analysis in region.analyses.items():
            if not (chosen := analysis.cut):
                continue
            for operator, scan in chosen.scans.items():
                for index, first_bin in enumerate(scan.first_bin):
                    yield ScannedCut(
                        energy.sqrt_s_tev,
                        operator,
                        method,
                        benchmark(region.scan_points[operator]),
                        chosen.cuts[first_bin],
                        scan.signal_over_background[index],
                        scan.significance[index],
                        scan.significance_error[index],
                        bool(first_bin == chosen.first_bin),
                        operator == energy.cut_operator,
                        region.name,
                    )


def parabolas(energy: Energy) -> Iterator[Parabola]:
    """sigma = sigma_SM + f sigma_int + f^2 sigma_NP after each selection (arXiv:2304.01505).

    With scan files it is their least-squares fit. Reweighted events carry the three terms.
    """
    for region, operator in product(energy.regions, energy.operators):
        for name, template in _selections(energy, region, counting_only=False).items():
            own = template.yields([operator])
            variances = abs(own.total_covariance[0].diagonal())
            errors = np.sqrt(variances)
            values = np.column_stack([own.total_fb[0], errors]).ravel().tolist()
            yield Parabola(energy.sqrt_s_tev, operator, name, *values, channel=region.name)  # type: ignore[misc]


def scan_points(energy: Energy) -> Iterator[ScanPoint]:
    """From the scan files that set one operator alone, or else by reweighting."""
    for region, operator in product(energy.regions, energy.operators):
        for name, template in _selections(energy, region, counting_only=True).items():
            points = template.layout.points
            if any(operator in point for point in points):
                is_own = np.array([set(point) <= {operator} for point in points])
                coefficients = np.array([point.get(operator, 0.0) for point in points])[is_own]
                values, variances = (column[is_own] for column in template.at_points())
            else:
                coefficients, own = region.scan_points[operator], template.yields([operator])
                terms = powers(coefficients)
                values = terms @ own.total_fb[0]
                variances = (terms @ own.total_covariance[0] * terms).sum(axis=1)
            for f, value, variance in sorted(zip(coefficients, values, variances, strict=True)):
                error = np.sqrt(abs(variance))
                yield ScanPoint(energy.sqrt_s_tev, operator, name, f, value, error, region.name)


def _selections(energy: Energy, region: RegionYields, counting_only: bool) -> dict[str, Template]:
    selections = {GENERATOR: region.generator}
    for method in energy.methods:
        is_wanted = method.counts if counting_only else not method.is_bound
        if is_wanted and method.name in region.analyses:
            selections[method.name] = region.analyses[method.name].template.inclusive()
    return selections
