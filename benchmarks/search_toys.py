"""The default toys in memory, and the search as a command, for benchmarks, validation and tests."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.measure import ROOT, Usage, run_command
from offaxis.events.table import Events
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.search import Search
from offaxis.simulate.toys.cocktail import Cocktail, event_counts

SEARCH = Search(load_config(ROOT, {}).search, seed=1, convert=str)
NO_TOYS = dict.fromkeys(SEARCH.toys)


def toy(
    name: str,
    rng: np.random.Generator,
    events: int | None = None,
    signals: Mapping[str, int] | None = None,
    **detector: float,
) -> Events:
    """A default toy, but for what is given."""
    settings = SEARCH.toy(name, "data")
    counts = event_counts(settings["typical"], settings["events"] if events is None else events)
    parts = settings["cocktail"] | {"detector": settings["cocktail"]["detector"] | detector}
    added = settings["signals"] if signals is None else signals
    return Cocktail(**parts).sample({**counts, **added}, rng)


def run_search(folder: Path, datasets: Mapping[str, Any]) -> Usage:
    """`snakemake search` on one core in a new folder, with these changes to the datasets."""
    folder.mkdir()
    (folder / "my.yaml").write_text(yaml.safe_dump({"search": {"datasets": dict(datasets)}}))
    command = [sys.executable, "-m", "snakemake", "search", "--snakefile", str(ROOT / "Snakefile")]
    return run_command([*command, "--cores", "1", "--configfile", "my.yaml"], folder)
