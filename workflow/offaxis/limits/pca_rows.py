"""What the paper shows of its PCA: its Tables 5 to 10, Figures 2 and 3, and Eq. 3."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.histogram import score_sample
from offaxis.limits.methods import scored
from offaxis.limits.objects import feature_names
from offaxis.limits.selected import Selected
from offaxis.scores import pca
from offaxis.scores.interface import to_state

Row = dict[str, Any]
DISTANCE_EDGES = np.linspace(0, 12, 61)
COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8, 12)


def describe(
    replicas: list[scored.Model], training: Selected, signal: Selected | None
) -> dict[str, list[Row]]:
    """Errors are the scatter over the bootstrap replicas, but for the means' own."""
    models: list[Any] = [replica.score_model for replica in replicas]
    model, names = models[0], feature_names(len(training.objects))
    scatter = {
        name: np.std([np.abs(getattr(other, name)) for other in models], axis=0, ddof=1)
        for name in ("std", "axes", "spreads")
    }
    share = training.weight / training.weight.sum(dtype=np.float64)
    tables = {
        "standardisation": [
            {
                "feature": name,
                "mean_gev": model.mean[i],
                "std_gev": model.std[i],
                "mean_error_gev": np.linalg.norm(share * (training.features[:, i] - model.mean[i])),
                "std_error_gev": scatter["std"][i],
            }
            for i, name in enumerate(names)
        ],
        "eigenvectors": [
            {
                "component": j + 1,
                "spread": model.spreads[j],
                "spread_error": scatter["spreads"][j],
                "feature": name,
                "value": model.axes[j, i],
                "value_error": scatter["axes"][j, i],
            }
            for j in range(len(names))
            for i, name in enumerate(names)
        ],
        "conservation": list(_conservation(model, names)),
        "distances": [
            row
            for label, sample in (
                ("SM", training),
                (signal and signal.metadata["operator"], signal),
            )
            if sample
            for row in _distances(model, sample, str(label))
        ],
    }
    energy = {"sqrt_s_tev": training.sqrt_s_tev}
    return {name: [energy | row for row in rows] for name, rows in tables.items()}


def _conservation(model: pca.Model, names: list[str]) -> Iterator[Row]:
    """How far each of the last four components is one of the sums of E, px, py and pz."""
    sums: Array = np.tile(np.eye(4), len(names) // 4) * model.std
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    for component in range(len(names) - 4, len(names)):
        axis = model.axes[component]
        overlaps = (sums @ axis) ** 2
        which = int(overlaps.argmax())
        yield {
            "component": component + 1,
            "spread": model.spreads[component],
            "conserved_sum": " + ".join(names[which::4]),
            "overlap": overlaps[which],
            "factor_per_gev": (axis / model.std)[which::4].mean(),
        }


def _distances(model: pca.Model, sample: Selected, label: str) -> Iterator[Row]:
    share = sample.weight / sample.weight.sum(dtype=np.float64) / DISTANCE_EDGES[1]
    for j, distances in enumerate(replace(model, components=4).distances(sample.features)):
        bins = np.minimum(distances / DISTANCE_EDGES[1], len(DISTANCE_EDGES) - 1).astype(np.intp)
        density, variance = (np.bincount(bins, w, len(DISTANCE_EDGES)) for w in (share, share**2))
        for i, (low, high) in enumerate(pairwise(DISTANCE_EDGES)):
            yield {
                "sample": label,
                "component": j + 1,
                "distance_low": low,
                "distance_high": high,
                "density": density[i],
                "density_error": np.sqrt(variance[i]),
            }


def score_component_counts(binning: scored.Model, scan: Path) -> Mapping[str, Any]:
    """The scan sample scored with more and fewer components, each as a replica."""
    model: Any = binning.score_model
    counts = [count for count in COMPONENT_COUNTS if count <= len(model.mean)]
    variants = [replace(binning, state=to_state(replace(model, components=n))) for n in counts]
    return {**score_sample(scan, variants, [], 0, False), "components": counts}
