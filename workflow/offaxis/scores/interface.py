"""What every anomaly score provides, and how one is found by name and stored.

A score is the module `offaxis.scores.NAME` with a dataclass `Model`, whose fields are arrays, JSON
values or lists of them. It is registered by one line in `workflow/schemas/scores.schema.yaml`.
"""

import importlib
from dataclasses import asdict
from typing import Any, Protocol, Self

from offaxis.arrays import Array


class Score(Protocol):
    @classmethod
    def fit(cls, features: Array, weights: Array, seed: int) -> Self:
        """Learn ordinary events from (events, features) in any units.

        Further settings are keyword arguments with defaults.
        """

    def score(self, features: Array) -> Array:
        """One number an event: the higher, the more anomalous."""


def model_class(name: str) -> Any:
    return importlib.import_module(f"offaxis.scores.{name}").Model


def to_state(model: Any) -> dict[str, Any]:
    """A trained model in the form that `offaxis.storage.save_bundle` takes."""
    return {"name": type(model).__module__.rpartition(".")[2], "fields": asdict(model)}


def from_state(state: dict[str, Any]) -> Any:
    return model_class(state["name"])(**state["fields"])
