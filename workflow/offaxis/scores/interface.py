"""What every anomaly score provides, and how one is found by name and stored.

A score is any module `offaxis.scores.NAME` with a dataclass `Model`, whose fields are arrays, JSON
values or lists of them. It may have a `LABEL` for figures and tables.
"""

import importlib
import inspect
import pkgutil
from dataclasses import asdict, dataclass, make_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, Self

from offaxis.arrays import Array
from offaxis.config.section import Section

# The caller supplies these arguments of `fit`. All others are settings of the config.
SUPPLIED = ("features", "weights", "seed", "px_columns")


class Score(Protocol):
    @classmethod
    def fit(cls, features: Array, weights: Array, seed: int) -> Self:
        """Learn ordinary events from (events, features) in any units.

        Further keyword arguments, with annotations and defaults, are its settings in both jobs.
        """

    def score(self, features: Array) -> Array:
        """One number an event: the higher, the more anomalous."""


@dataclass(frozen=True)
class ScoreChoice:
    model: type[Score]
    settings: dict[str, object]

    @property
    def name(self) -> str:
        return self.model.__module__.rpartition(".")[2]

    def fit(
        self, features: Array, weights: Array, seed: int, px_columns: range = range(0)
    ) -> Score:
        """`px_columns` tells a score that asks for it where the features hold px and py."""
        settings = dict(self.settings)
        if "px_columns" in inspect.signature(self.model.fit).parameters:
            settings["px_columns"] = px_columns
        return self.model.fit(features, weights, seed, **settings)


@cache
def score_names() -> list[str]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    return [x for x in names if hasattr(importlib.import_module(f"offaxis.scores.{x}"), "Model")]


def model_class(name: str) -> type[Score]:
    model: type[Score] = importlib.import_module(f"offaxis.scores.{name}").Model
    return model


def score_label(name: str) -> str:
    return str(getattr(inspect.getmodule(model_class(name)), "LABEL", name.replace("_", " ")))


@cache
def settings_class(name: str) -> type:
    """A section of the config with the keyword arguments of the score's `fit`."""
    fields = [
        (x.name, object if x.annotation is x.empty else x.annotation, x.default)
        for x in inspect.signature(model_class(name).fit, eval_str=True).parameters.values()
        if x.name not in SUPPLIED and x.default is not x.empty
    ]
    return make_dataclass("Settings", fields, bases=(Section,), frozen=True)


def to_state(model: Any) -> dict[str, Any]:
    """A trained model in the form that `offaxis.storage.save_bundle` takes."""
    return {"name": type(model).__module__.rpartition(".")[2], "fields": asdict(model)}


def from_state(state: dict[str, Any]) -> Score:
    return model_class(state["name"])(**state["fields"])
