"""The search's part of the config: checked, and cut into the settings of each job."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import cast

from offaxis.config import search as sections
from offaxis.config.files import require_file
from offaxis.config.search import Decay, FileDataset, ToyDataset
from offaxis.config.section import refuse
from offaxis.config.validation import (
    Tree,
    merge,
    require_folder_name,
    subtree,
    suggestion,
    validate,
    without_nulls,
)
from offaxis.events.paths import expand_paths
from offaxis.events.readers.histograms import is_histogram
from offaxis.events.readers.source import Source
from offaxis.limits.methods.catalogue import choose_score
from offaxis.pipeline.conversions import Conversions
from offaxis.scores.interface import ScoreChoice, score_names
from offaxis.search import settings
from offaxis.search.pdg_particles import pdg_states, spelling, spellings
from offaxis.search.selection import parse_cuts
from offaxis.seeds import derive_seed
from offaxis.simulate.toys.cocktail import Cocktail, event_counts
from offaxis.simulate.toys.decays import STABLE, final_state

MAX_PARTICLES = 12


@dataclass
class Search:
    seed: int
    section: sections.Search
    scores: list[ScoreChoice]
    removed_states: list[str]  # entries of `known_states` that are null
    toys: dict[str, ToyDataset] = field(default_factory=dict)
    files: dict[str, FileDataset] = field(default_factory=dict)  # of events
    histograms: dict[str, FileDataset] = field(default_factory=dict)
    tables: dict[str, dict[str, str]] = field(default_factory=dict)  # by dataset and role

    @property
    def datasets(self) -> dict[str, ToyDataset | FileDataset]:
        return {**self.files, **self.histograms, **self.toys}

    def signals(self, name: str) -> list[str]:
        return list(self.toys[name].signals) if name in self.toys else []

    def toy(self, name: str, role: str) -> settings.Toy:
        """The data has the dataset's signals and its changes to the detector; the reference not."""
        dataset, is_data = self.toys[name], role == "data"
        events = dataset.events if is_data else dataset.reference_events
        signals = sorted(dataset.signals.items()) if is_data else []
        decays = self._decays([*dataset.typical, *dict(signals)], f"datasets.{name}")
        detector = dataset.data_detector if is_data else self.section.detector
        return settings.Toy(
            derive_seed(self.seed, "search", name, role),
            Cocktail(decays, self.section.production, detector),
            event_counts(dict(sorted(dataset.typical.items())), events),
            {signal: round(share * events) for signal, share in signals},
        )

    def cuts(self, name: str) -> settings.Cuts:
        dataset = self.datasets[name]
        has_list = isinstance(dataset, FileDataset) and isinstance(dataset.particle, list)
        return settings.Cuts(dataset.cuts, has_list, f"search.datasets.{name}.cuts")

    def names(self, name: str) -> settings.Names:
        hidden = sorted({*self.removed_states, *self.datasets[name].blind_to})
        return settings.Names(self.section.known_states, hidden)

    def scanning(self, name: str) -> settings.Scanning:
        resolution, tags = self.datasets[name].resolution, self.section.tags
        return settings.Scanning(
            self.cuts(name), tags, self.names(name), resolution, name in self.files
        )

    def histogram(self, name: str) -> settings.HistogramScanning:
        dataset = self.histograms[name]
        return settings.HistogramScanning(
            expand_paths(dataset.data),
            dataset.columns,
            dataset.tree,
            dataset.final_state,
            self.names(name),
            dataset.resolution,
        )

    def training(self, name: str) -> settings.Training:
        paper = self.section.paper
        return settings.Training(
            derive_seed(self.seed, "search", name, "training"),
            self.cuts(name),
            self.section.tags,
            self.scores,
            settings.PaperTraining(paper.latent, paper.patience, paper.max_epochs),
            self.section.false_positive_rate,
        )

    def flagging(self, name: str) -> settings.Flagging:
        return settings.Flagging(
            self.cuts(name),
            self.section.tags,
            self.scores,
            self.section.false_positive_rate,
            self.section.paper.mse_threshold,
            self.signals(name),
        )

    def compressing(self, name: str) -> settings.Compressing:
        return settings.Compressing(self.cuts(name), self.section.compression)

    def injecting(self, name: str) -> settings.Injecting:
        toy, grid = self.toy(name, "data"), self.toys[name].injection
        assert grid
        seed = derive_seed(self.seed, "search", name, "injection")
        return settings.Injecting(seed, toy, self.cuts(name), self.section.tags, grid)

    def add_toy(self, name: str, dataset: ToyDataset) -> None:
        self.toys[name] = dataset
        if both := sorted(dataset.typical.keys() & dataset.signals.keys()):
            refuse(f"search.datasets.{name}", f"{both[0]} is both typical and a signal. Keep one.")
        decays = self.toy(name, "data").cocktail.decays
        for decay in decays:
            if (count := len(final_state(decay, decays))) > MAX_PARTICLES:
                problem = f"it ends in {count} particles. Give it 2 to {MAX_PARTICLES}."
                refuse(f"search.decays.{decay}", problem)
        if columns := self._columns_in_cuts(name):
            refuse(self.cuts(name).key, f"a toy has no column {columns[0]}. Check its spelling.")
        roles = ["data", "reference"] if dataset.reference_events else ["data"]
        self.tables[name] = {x: f"results/search/{name}/events/{x}.parquet" for x in roles}

    def add_files(self, name: str, dataset: FileDataset, conversions: Conversions) -> None:
        place, files = f"search.datasets.{name}", expand_paths(dataset.data)
        for file in files:
            require_file(file)
        if is_histogram(Source(files[0], columns=dataset.columns, tree=dataset.tree)):
            for key in (key for key in ("cuts", "reference", "particle") if getattr(dataset, key)):
                refuse(f"{place}.{key}", f"{files[0]} is a histogram, with no events. Take it out.")
            self.histograms[name] = dataset
            return
        if dataset.final_state:
            refuse(f"{place}.final_state", "it is for histograms. For events, set `particle`.")
        self.files[name] = dataset
        particle = cast(str | list[str] | None, dataset.particle)
        options = particle, dataset.columns, dataset.tree, self._columns_in_cuts(name)
        self.tables[name] = {"data": conversions.dataset(f"{name}-data", dataset.data, *options)}
        if dataset.reference:
            self.tables[name]["reference"] = conversions.dataset(
                f"{name}-reference", dataset.reference, *options
            )
            searched = {file.resolve() for file in files}
            for file in (x for x in expand_paths(dataset.reference) if x.resolve() in searched):
                refuse(
                    place,
                    f"the reference is the data itself, in {file}. "
                    "Leave that file out, or set `reference: null` to train on the data.",
                )

    def _columns_in_cuts(self, name: str) -> list[str]:
        return sorted({column for cut in parse_cuts(self.cuts(name)) for column in cut.columns})

    def _decays(
        self, names: Sequence[str], place: str, parents: Sequence[str] = ()
    ) -> dict[str, Decay]:
        """The named decays and all that they lead to."""
        decays, found = self.section.decays, {}
        _require_names(place, names, [*decays, *(STABLE if parents else ())])
        for name in (name for name in names if name not in STABLE):
            if name in parents:
                refuse(f"search.decays.{name}", "it decays to itself. End the chain.")
            found[name] = decays[name]
            found |= self._decays(decays[name].to, f"decays.{name}.to", [*parents, name])
        return found


def load_search(given: Tree, seed: int, conversions: Conversions) -> Search | None:
    """None if the config switches the search off. The user's files go to `conversions`."""
    if not given:
        return None
    tree = without_nulls(given)
    own = {key: value for key, value in tree.items() if key not in ("datasets", "scores")}
    section = validate(sections.Search, own, "search", ["datasets", "scores"])
    _require_names("scores", list(subtree(tree, "scores")), score_names())
    scores = [
        choose_score(name, subtree(tree, "scores", name), f"search.scores.{name}")
        for name in sorted(subtree(tree, "scores"))
    ]
    removed = [name for name, state in subtree(given, "known_states").items() if state is None]
    search = Search(seed, section, scores, removed)
    for name, dataset in subtree(tree, "datasets").items():
        require_folder_name(name, "search.datasets")
        place = f"search.datasets.{name}"
        if isinstance(dataset, dict) and "typical" in dataset:
            detector = merge(tree["detector"], subtree(dataset, "data_detector"))
            search.add_toy(name, validate(ToyDataset, dataset | {"data_detector": detector}, place))
        else:
            search.add_files(name, validate(FileDataset, dataset, place), conversions)
    if search.tables and not scores:
        refuse("search.scores", "every score is null. Keep at least one.")
    _check_states(search)
    return search


def _check_states(search: Search) -> None:
    own = search.section.known_states
    listed = {x for state in pdg_states() for x in spellings(state)}
    for name, state in own.items():
        if spelling(name) not in listed and None in (state.mass_gev, state.topologies):
            problem = "the PDG lists no such state. Give its `mass_gev` and `topologies`."
            refuse(f"search.known_states.{name}", problem)
    for name, dataset in search.datasets.items():
        for hidden in dataset.blind_to:
            if spelling(hidden) not in {*listed, *map(spelling, own)}:
                close = difflib.get_close_matches(hidden, [*own, *(x.name for x in pdg_states())])
                hint = (
                    f"Did you mean {' or '.join(close)}?" if close else "Use a name of bumps.csv."
                )
                refuse(f"search.datasets.{name}.blind_to", f"'{hidden}' is not defined. {hint}")


def _require_names(place: str, names: Sequence[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            refuse(f"search.{place}", f"'{name}' is not defined. {suggestion(name, known)}")
