"""The distribution of each feature in a channel, for the SM by process and for the signals."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.config.study import Selection
from offaxis.events.cuts import Particle, Scope, object_names, parse
from offaxis.limits.choose import benchmark
from offaxis.limits.energy import Energy
from offaxis.limits.selected import NOMINAL, read_selected
from offaxis.limits.settings import Region
from offaxis.stats.eft.monomials import powers
from offaxis.stats.quantiles import weighted_quantiles

BINS = 30
MOST_EVENTS = 200_000
SHOWN_OPERATORS = 3
SHOWN_PAIRS = 6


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
        names, values = _usual_features(selection, values)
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


def _usual_features(selection: Selection, momenta_gev: Array) -> tuple[list[str], Array]:
    """In place of the four-momenta: what one would cut on, as it is written in a cut."""
    objects = object_names(selection.objects)
    visible = [name for name in objects if not name.startswith("missing")]
    names = [f"{name}.pt" for name in objects]
    names += [f"{name}.{x}" for x in ("eta", "e") for name in visible]
    names += [f"mass({a}, {b})" for a, b in combinations(visible, 2)][:SHOWN_PAIRS]
    rows = momenta_gev.T.reshape(len(objects), 4, -1).astype(np.float64)
    scope = Scope(
        {x: Particle(p, np.zeros(p.shape[1])) for x, p in zip(objects, rows, strict=True)}
    )
    return names, np.column_stack([parse(name).evaluate(scope) for name in names])
