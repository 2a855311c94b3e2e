"""What every binning provides. It is the dataclass `Model` of `offaxis.limits.methods.NAME`."""

import importlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from offaxis.arrays import Array
from offaxis.storage import load_bundle, save_bundle


class Binning(Protocol):
    @property
    def positions(self) -> Array:
        """(bins, dimensions): a bin with too little simulation is merged into the nearest."""

    def assign(self, features: Array) -> Array:
        """The bin of each event: one row that serves every operator, or a row for each."""


def binning_class(name: str) -> Any:
    return importlib.import_module(f"offaxis.limits.methods.{name}").Model


def save_binnings(path: Path, name: str, replicas: list[Any]) -> None:
    save_bundle(path, {"name": name, "replicas": [asdict(replica) for replica in replicas]})


def load_binnings(path: Path) -> list[Any]:
    """The nominal binning, then the replicas that measure the scatter from training."""
    stored = load_bundle(path)
    return [binning_class(stored["name"])(**fields) for fields in stored["replicas"]]
