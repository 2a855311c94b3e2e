"""The distribution of each feature in a channel, for the SM by process and for the signals."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offaxis.events.cuts import object_names
from offaxis.limits.choose import benchmark
from offaxis.limits.energy import Energy
from offaxis.limits.selected import NOMINAL, read_selected
from offaxis.limits.settings import Region
from offaxis.limits.symmetric import symmetric_features, symmetric_names
from offaxis.stats.eft.monomials import powers
from offaxis.stats.quantiles import weighted_quantiles

BINS = 30
MOST_EVENTS = 200_000
SHOWN_OPERATORS = 3


@dataclass(frozen=True)
class FeatureBin:
    """Of a process in the SM, or of what an operator adds to all of them."""

    sqrt_s_tev: float
    feature: str
    process: str
    operator: str
    coefficient: float
    low: float
    high: float
    cross_section_fb: float
    error_fb: float


def distributions(scan: Path, yields: Path, region: Region) -> Iterator[FeatureBin]:
    """The signals are those of the first operators, at the upper end of their scans."""
    energy, sample = Energy.load(yields), read_selected(scan, most=MOST_EVENTS)
    sample, selection = sample.take(sample.is_inside[:, NOMINAL]), sample.description.selection
    values, names = sample.features, selection.features
    if not names:
        values = symmetric_features(values, selection.objects, "rotation")
        names = symmetric_names(selection.objects, object_names(selection.objects))
    processes = np.array([source.process for source in sample.layout.sources])[sample.source]
    weights = {
        (x, "", 0.0): sample.weight * (processes == x) for x in np.unique(processes).tolist()
    }
    (own,) = (x for x in energy.regions if (x.channel, x.run) == (region.channel, region.run))
    for operator in energy.operators[:SHOWN_OPERATORS]:
        coefficient = benchmark(own.scan_points[operator])
        weights["", operator, coefficient] = powers(coefficient)[1:] @ sample.terms([operator])[1:]
    importance = sum(np.abs(w) / (np.abs(w).sum() or 1) for w in weights.values())
    for name, column in zip(names, values.T, strict=True):
        low, high = weighted_quantiles(column, np.asarray(importance), np.array([0.001, 0.999]))
        edges = np.histogram_bin_edges(column, BINS, (low, high))
        for key, weight in weights.items():
            sums, squares = (np.histogram(column, edges, weights=w)[0] for w in (weight, weight**2))
            for row in zip(edges, edges[1:], sums, np.sqrt(np.abs(squares)), strict=False):
                yield FeatureBin(energy.sqrt_s_tev, name, *key, *row)
