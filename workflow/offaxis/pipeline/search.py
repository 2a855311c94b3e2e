"""The search's part of the config: checked, and cut into the settings of each job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from offaxis.config import search as sections
from offaxis.config.validation import (
    Tree,
    merge,
    require_folder_name,
    subtree,
    suggestion,
    validate,
    without_nulls,
)
from offaxis.errors import InputError
from offaxis.events.paths import Paths, expand_paths
from offaxis.limits.methods.catalogue import choose_score
from offaxis.scores.interface import model_class, score_names
from offaxis.seeds import derive_seed

MAX_TRACKS = 12
OFF: dict[str, Any] = {"datasets": {}, "tags": {"states": {}}, "compression": {}}


def _checked(tree: Tree) -> dict[str, Any]:
    own = {key: value for key, value in tree.items() if key not in ("datasets", "scores")}
    checked = asdict(validate(sections.Search, own, "search", ["datasets", "scores"]))
    checked["datasets"], checked["scores"] = {}, {}
    _require_names("scores", list(subtree(tree, "scores")), dict.fromkeys(score_names()))
    for name in subtree(tree, "scores"):
        settings = subtree(tree, "scores", name)
        checked["scores"][name] = choose_score(name, settings, f"search.scores.{name}").settings
    for name, dataset in subtree(tree, "datasets").items():
        require_folder_name(name, "search.datasets")
        place = f"search.datasets.{name}"
        if isinstance(dataset, dict) and "typical" in dataset:
            detector = merge(tree["detector"], subtree(dataset, "data_detector"))
            toy = validate(sections.ToyDataset, dataset | {"data_detector": detector}, place)
            checked["datasets"][name] = asdict(toy)
        else:
            checked["datasets"][name] = asdict(validate(sections.FileDataset, dataset, place))
    return without_nulls(checked)


class Search:
    def __init__(self, tree: Tree, seed: int, convert: Callable[..., str]) -> None:
        """`convert` registers a user's files and returns the path of their event table."""
        self.seed, self.config = seed, _checked(without_nulls(tree)) if tree else OFF
        self.datasets: dict[str, Any] = self.config["datasets"]
        self.toys = [name for name, dataset in self.datasets.items() if "data" not in dataset]
        self.tags = {**self.config["tags"], "states": _sorted(self.config["tags"]["states"])}
        self.tables: dict[str, dict[str, str]] = {}
        if self.datasets and not self.config["scores"]:
            raise InputError("config, search.scores: every score is null. Keep at least one.")
        for name, dataset in self.datasets.items():
            known = self.config["known_states"]
            _require_names(f"datasets.{name}.blind_to", dataset["blind_to"], known)
            if name in self.toys:
                self._check_toy(name)
                roles = ["data", "reference"] if dataset["reference_events"] else ["data"]
                self.tables[name] = {r: f"results/search/{name}/events/{r}.parquet" for r in roles}
            else:
                options = {key: dataset.get(key) for key in ("particle", "columns", "tree")}
                roles = [role for role in ("data", "reference") if role in dataset]
                self.tables[name] = {role: convert(dataset[role], **options) for role in roles}
                if "reference" in dataset:
                    _require_other_files(name, dataset["data"], dataset["reference"])

    @property
    def injected(self) -> list[str]:
        return [
            name for name in self.toys if "injection" in self.datasets[name] and self.signals(name)
        ]

    def signals(self, name: str) -> list[str]:
        return list(self.datasets[name].get("signals", ()))

    def toy(self, name: str, role: str) -> dict[str, Any]:
        """The data has the dataset's signals and its changes to the detector; the reference not."""
        dataset, is_data = self.datasets[name], role == "data"
        signals = _sorted(dataset.get("signals", {})) if is_data else {}
        events = dataset["events"] if is_data else dataset["reference_events"]
        changes = dataset.get("data_detector", {}) if is_data else {}
        return {
            "seed": derive_seed(self.seed, "search", name, role),
            "events": events,
            "typical": _sorted(dataset["typical"]),
            "signals": {signal: round(share * events) for signal, share in signals.items()},
            "cocktail": {
                "decays": self._decays([*dataset["typical"], *signals], f"datasets.{name}"),
                "production": self.config["production"],
                "detector": self.config["detector"] | changes,
            },
        }

    def training(self, name: str) -> dict[str, Any]:
        return {
            "seed": derive_seed(self.seed, "search", name, "training"),
            "scores": _sorted(self.config["scores"]),
            "paper": {k: v for k, v in self.config["paper"].items() if k != "mse_threshold"},
            **self._scoring(),
        }

    def flagging(self, name: str) -> dict[str, Any]:
        threshold = self.config["paper"]["mse_threshold"]
        return {"mse_threshold": threshold, "signals": self.signals(name), **self._scoring()}

    def scan(self, name: str) -> dict[str, Any]:
        hidden, states = self.datasets[name].get("blind_to", ()), self.config["known_states"]
        known = {key: state for key, state in states.items() if key not in hidden}
        return {"tags": self.tags, "known_states": known}

    def injection(self, name: str) -> dict[str, Any]:
        seed = derive_seed(self.seed, "search", name, "injection")
        grid = self.datasets[name]["injection"]
        return self.toy(name, "data") | {"seed": seed, "tags": self.tags, "grid": grid}

    def _scoring(self) -> dict[str, Any]:
        return {
            "tags": self.tags,
            "false_positive_rate": self.config["false_positive_rate"],
            "models": [model_class(name) for name in sorted(self.config["scores"])],
        }

    def _check_toy(self, name: str) -> None:
        dataset, place = self.datasets[name], f"config, search.datasets.{name}"
        if both := sorted(dataset["typical"].keys() & set(self.signals(name))):
            raise InputError(f"{place}: {both[0]} is both typical and a signal. Keep one.")
        for decay in self.toy(name, "data")["cocktail"]["decays"]:
            if not 2 <= (tracks := self._count_tracks(decay)) <= MAX_TRACKS:
                raise InputError(
                    f"config, search.decays.{decay}: it ends in {tracks} tracks. "
                    f"Give it 2 to {MAX_TRACKS}."
                )

    def _count_tracks(self, name: str) -> int:
        if name.endswith(("+", "-")):
            return 1
        return sum(map(self._count_tracks, self.config["decays"][name].get("to", ())))

    def _decays(self, names: Sequence[str], place: str, parents: Sequence[str] = ()) -> Any:
        """The named decays and all that they lead to."""
        decays = self.config["decays"]
        found: dict[str, Any] = {}
        names = [name for name in names if not name.endswith(("+", "-"))]
        _require_names(place, names, decays)
        for name in names:
            if name in parents:
                raise InputError(
                    f"config, search.decays.{name}: it decays to itself. End the chain."
                )
            children = self._decays(
                decays[name].get("to", ()), f"decays.{name}.to", [*parents, name]
            )
            found |= {name: decays[name], **children}
        return found


def _require_other_files(name: str, data: Paths, reference: Paths) -> None:
    searched = {file.resolve() for file in expand_paths(data)}
    for file in expand_paths(reference):
        if file.resolve() in searched:
            raise InputError(
                f"config, search.datasets.{name}: the reference is the data itself, in {file}. "
                "Leave that file out, or set `reference: null` to train on the data."
            )


def _require_names(place: str, names: Sequence[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            hint = suggestion(name, list(known))
            raise InputError(f"config, search.{place}: '{name}' is not defined. {hint}")


def _sorted(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """The order of keys in a config must not change a result."""
    return dict(sorted(mapping.items()))
