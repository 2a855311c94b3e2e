"""The selected events of one energy and role, as `limits/prepare.py` stores them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events import parquet

FEWEST_TRAINING_EVENTS = 50
MOST_TRAINING_EVENTS = 5_000_000


@dataclass(frozen=True)
class Selected:
    metadata: dict[str, Any]
    features: Array
    margin: Array  # above 1 in the fit region
    weights: Array  # (events, columns), in fb
    part: Array  # the file that an event came from
    is_tuning: Array  # chooses cuts and bins, and so takes no part in the limits

    @property
    def sqrt_s_tev(self) -> float:
        return float(self.metadata["sqrt_s_tev"])

    @property
    def objects(self) -> list[str]:
        return list(self.metadata["objects"])

    @property
    def operators(self) -> list[str]:
        return list(self.metadata["operators"])

    @property
    def weight(self) -> Array:
        return self.weights[:, 0]

    def terms(self, operator: int) -> Array:
        """(3, events): the SM, interference and quadratic weights of a scan sample."""
        terms = np.zeros((3, len(self.part)))
        for index in np.unique(self.part):
            matrix = np.array(self.metadata["parts"][index]["terms"][operator])
            rows = self.part == index
            terms[:, rows] = matrix @ self.weights[rows, : matrix.shape[1]].T
        return terms

    def take(self, keep: Array) -> "Selected":
        return replace(self, **{name: getattr(self, name).compress(keep, 0) for name in _COLUMNS})

    def in_region(self) -> "Selected":
        """The events in the fit region, where there are enough to learn from."""
        region = self.take(self.margin > 1)
        if len(region.part) < FEWEST_TRAINING_EVENTS:
            raise InputError(
                f"At {self.sqrt_s_tev:g} TeV only {len(region.part)} events of "
                f"{self.metadata['described_as']} lie in the fit region, and training needs "
                f"{FEWEST_TRAINING_EVENTS}. Use more events, or loosen triphoton.selection."
            )
        return region


_COLUMNS = ("features", "margin", "weights", "part", "is_tuning")


def iterate_selected(path: Path, truth: bool = False) -> Iterator[Selected]:
    """Batches, each from one part. With `truth`, the features are those before the detector."""
    metadata = parquet.read_metadata(path)
    for columns in parquet.read_batches(path):
        if truth:
            columns["features"] = columns["true_features"]
        yield Selected(metadata, *(parquet.to_numpy(columns[name]) for name in _COLUMNS))


def read_selected(path: Path, tuning_only: bool = False, truth: bool = False) -> Selected:
    """The events in memory, thinned evenly to MOST_TRAINING_EVENTS."""
    metadata = parquet.read_metadata(path)
    step = 1 + metadata["tuning_events" if tuning_only else "events"] // MOST_TRAINING_EVENTS
    batches = []
    for batch in iterate_selected(path, truth):
        if tuning_only:
            batch = batch.take(batch.is_tuning)
        batches.append(batch.take(np.arange(len(batch.part)) % step == 0) if step > 1 else batch)
    return Selected(metadata, *(np.concatenate([getattr(b, n) for b in batches]) for n in _COLUMNS))
