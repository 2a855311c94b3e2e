"""What a method declares. Each is the file `offaxis/limits/methods/NAME.py` with a `METHOD`."""

import importlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import numpy as np

from offaxis.arrays import Array
from offaxis.config.study import Selection
from offaxis.limits.selected import Selected
from offaxis.limits.symmetric import Symmetry
from offaxis.seeds import derive_seed
from offaxis.storage import load_bundle, restore, save_bundle


@dataclass(frozen=True)
class Process:
    """What is known of a channel's events, from the config and the generator."""

    is_triphoton: bool  # three photons from lepton beams, and nothing else
    has_truth: bool  # all of its scan events carry their true momenta
    has_lepton_beams: bool
    symmetry: Symmetry


class Binning(Protocol):
    """A dataclass whose fields are arrays and JSON values."""

    @classmethod
    def fit(cls, sample: Selected, seed: int, options: Any, process: Process) -> Self: ...

    @property
    def positions(self) -> Array:
        """(bins, dimensions): a bin with too little simulation is merged into the nearest."""

    def assign(self, features: Array) -> Array:
        """The bin of each event."""


@dataclass(frozen=True)
class MethodInfo:
    name: str
    label: str
    counts: bool  # the bins from some cut on, as one; or else it fits all bins
    is_bound: bool = False  # it sees true momenta: a bound on all analyses, and not one itself


@dataclass(frozen=True)
class Method:
    info: MethodInfo
    model: type[Binning]
    learns_from: Literal["nothing", "sm", "scan"]
    options_type: type | None = None  # filled from the study's key of the method's name
    options: object = None
    binning_name: str | None = None  # of its model's file, if two methods share one
    comes_with: Method | None = None  # it is run beside that method, and cannot be asked for

    @property
    def binning(self) -> str:
        return self.binning_name or self.info.name

    def serves(self, selection: Selection, process: Process) -> bool:
        """A model that only suits some channels says so with a function `serves`."""
        return not hasattr(self.model, "serves") or self.model.serves(selection, process)

    def train(self, sample: Selected, process: Process, seed: int, replicas: int) -> list[Binning]:
        """The first sees the sample as it is. The others see bootstrap copies, with other seeds,
        to show how much the training matters. A model that is `is_exact` needs none."""
        trained: list[Binning] = []
        for replica in range(replicas):
            own_seed = derive_seed(
                seed, _file_of(self.model), sample.description.sqrt_s_tev, replica
            )
            copy = sample
            if replica:
                factors = np.random.default_rng(own_seed).standard_exponential(
                    (len(sample), 1), "f4"
                )
                copy = replace(sample, weights=sample.weights * factors)
            trained.append(self.model.fit(copy, own_seed, self.options, process))
            if getattr(trained[0], "is_exact", False):
                break
        return trained


def _file_of(model: type) -> str:
    return model.__module__.rpartition(".")[2]


def save_binnings(path: Path, replicas: list[Binning]) -> None:
    save_bundle(path, {"name": _file_of(type(replicas[0])), "replicas": replicas})


def load_binnings(path: Path) -> list[Binning]:
    """The nominal binning, then its replicas."""
    stored = load_bundle(path)
    model = importlib.import_module(f"offaxis.limits.methods.{stored['name']}").Model
    return [restore(model, fields) for fields in stored["replicas"]]
