"""The user's config over the defaults, checked before any job runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Ge

from offaxis.config.madgraph import MadGraph, physics_keys
from offaxis.config.section import Section, refuse
from offaxis.config.validation import Tree, merge, read_yaml, require_folder_name, subtree, validate
from offaxis.limits.plan import Plan
from offaxis.pipeline.study_config import load_plan

# Folders of results/ and targets that a study cannot be named after.
RESERVED = {"all", "triphoton", "search", "events", "logs", "madgraph", "outdated", "report"}


@dataclass(frozen=True)
class TopLevel(Section):
    seed: Annotated[int, Ge(0)]
    triphoton: Tree | None
    studies: dict[str, Tree | None] | None
    study_defaults: Tree
    madgraph: MadGraph
    search: Tree | None


@dataclass(frozen=True)
class Config:
    seed: int
    plans: dict[str, Plan]  # of the limit studies
    search: Tree
    tree: Tree  # all of it, for the report


def load_config(root: Path, overrides: Mapping[str, object], files: Sequence[Path] = ()) -> Config:
    """The defaults in `root`, then what `--configfile` and `--config` change."""
    for file in files:
        read_yaml(Path(file))  # Snakemake has dropped a key that is written twice
    user = merge({}, overrides)
    tree = merge(read_yaml(root / "config/config.yaml"), user)
    top = validate(TopLevel, tree, "")
    keys = {}
    if top.triphoton and top.triphoton["energies_tev"] != []:
        keys["triphoton"] = ["triphoton"]
    for name, section in (top.studies or {}).items():
        require_folder_name(name, "studies")
        if name.lower() in {*RESERVED, *map(str.lower, keys)}:
            refuse(f"studies.{name}", "that name is taken. Choose another.")
        if section is not None:
            keys[name] = ["studies", name]
    sections = [merge(top.study_defaults, subtree(tree, *path)) for path in keys.values()]
    if not any(section["generator"] == "madgraph" for section in sections):
        for key in physics_keys(subtree(user, "madgraph")):
            refuse(
                f"madgraph.{key}", "no study has `generator: madgraph`. Set it, or take this out."
            )
    plans = {name: load_plan(path, tree, user, top.seed) for name, path in keys.items()}
    return Config(top.seed, plans, top.search or {}, tree)
