"""The selected events of one channel and role, as `limits/prepare.py` stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.config.study import Selection
from offaxis.errors import InputError
from offaxis.limits.checks.spectra import Spectra
from offaxis.limits.templates import Layout, Template
from offaxis.storage import restore

FEWEST_TRAINING_EVENTS = 50
MOST_TRAINING_EVENTS = 5_000_000
NOMINAL, UP, DOWN = range(3)  # the energy scale


@dataclass(frozen=True)
class ScanSummary:
    layout: Layout
    scales: Array  # (sources, 2): evaluation and tuning events each stand for a whole sample
    energy_scale: float
    steps: list[str]
    cutflow: Template  # a bin for each step, with all events that passed it
    generator: Template  # the cuts on true momenta


@dataclass(frozen=True)
class Description:
    sqrt_s_tev: float
    selection: Selection
    described_as: str
    operator: str | None  # of a signal sample
    events: int
    tuning_events: int
    scan: ScanSummary | None
    prediction: Spectra | None = None  # of a scan: what observed events are checked against


@dataclass(frozen=True)
class Selected:
    description: Description
    features: Array
    is_inside: Array  # (events, 3): in the fit region at the NOMINAL, UP and DOWN energy scale
    weights: Array  # (events, columns), in fb
    source: Array  # the sample that an event came from
    is_tuning: Array  # chooses cuts and bins, and so takes no part in the limits
    softest_pt_tev: Array
    shifted: list[Array] = field(default_factory=list)  # the user's features, UP and DOWN

    def __len__(self) -> int:
        return len(self.source)

    @property
    def layout(self) -> Layout:
        assert self.description.scan
        return self.description.scan.layout

    @property
    def weight(self) -> Array:
        """Of the SM, in a scan sample."""
        if self.description.scan:
            return self.terms(self.layout.operators[:1])[0]
        return self.weights[:, 0]

    def terms(self, operators: Sequence[str]) -> Array:
        """(monomials, events)."""
        matrices = [self.layout.matrix(source, operators) for source in self.layout.sources]
        terms = np.zeros((len(matrices[0]), len(self)))
        for index in np.unique(self.source):
            rows, matrix = self.source == index, matrices[index]
            terms[:, rows] = matrix @ self.weights[rows, : matrix.shape[1]].T
        return terms

    def take(self, keep: Array) -> Selected:
        rows = np.flatnonzero(keep)
        columns = {name: getattr(self, name).T.take(rows, -1).T for name in COLUMNS}
        return replace(self, **columns, shifted=[])

    def in_region(self) -> Selected:
        """The events in the fit region, where there are enough to learn from."""
        region = self.take(self.is_inside[:, NOMINAL])
        if len(region) < FEWEST_TRAINING_EVENTS:
            raise InputError(
                f"At {self.description.sqrt_s_tev:g} TeV only {len(region)} events of "
                f"{self.description.described_as} can serve for training in the fit region, and "
                f"it needs {FEWEST_TRAINING_EVENTS}. Use more events, or loosen the selection."
            )
        return region


COLUMNS = ("features", "is_inside", "weights", "source", "is_tuning", "softest_pt_tev")
SHIFTED = ("features_up", "features_down")


def read_description(path: Path) -> Description:
    from offaxis.events import parquet  # slow to import, and the config needs only the types here

    return restore(Description, parquet.read_metadata(path)["description"])


def iterate_selected(path: Path, truth: bool = False) -> Iterator[Selected]:
    """Batches, each from one source. With `truth`, the features are those before the detector."""
    from offaxis.events import parquet

    description = read_description(path)
    for stored in parquet.read_arrays(path, skip="features" if truth else "true_momenta_tev"):
        if truth:
            photons_gev = 1000 * stored["true_momenta_tev"].astype(np.float32)
            first, second = np.hsplit(photons_gev, 2)
            x, y, z = np.hstack([first, second, -first - second]).reshape(-1, 3).T
            energies_gev = np.sqrt(x * x + y * y + z * z)
            stored["features"] = np.column_stack([energies_gev, x, y, z]).reshape(-1, 12)
        shifted = [stored[name] for name in SHIFTED if name in stored]
        yield Selected(description, **{name: stored[name] for name in COLUMNS}, shifted=shifted)


def read_selected(
    path: Path, tuning_only: bool = False, truth: bool = False, most: int = MOST_TRAINING_EVENTS
) -> Selected:
    """The events in memory, thinned evenly to `most`, with weights that make up for it."""
    description = read_description(path)
    step = 1 + (description.tuning_events if tuning_only else description.events) // most
    batches = []
    for batch in iterate_selected(path, truth):
        if tuning_only:
            batch = batch.take(batch.is_tuning)
        batches.append(batch.take(np.arange(len(batch)) % step == 0) if step > 1 else batch)
    columns = {name: np.concatenate([getattr(x, name) for x in batches]) for name in COLUMNS}
    columns["weights"] *= step
    return Selected(description, **columns, shifted=[])
