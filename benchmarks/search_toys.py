"""The default toys in memory, and the search as a command, for benchmarks and validation."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.measure import ROOT, Usage, run_command
from offaxis.events.table import Events
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.search import load_search
from offaxis.simulate.toys.cocktail import event_counts

SEARCH = load_search(load_config(ROOT, {}).search, 1, Conversions())
assert SEARCH
NO_TOYS = dict.fromkeys(SEARCH.toys)


def toy(
    name: str,
    rng: np.random.Generator,
    events: int | None = None,
    signals: Mapping[str, int] | None = None,
    **detector: float,
) -> Events:
    """A default toy, but for what is given."""
    settings, dataset = SEARCH.toy(name, "data"), SEARCH.toys[name]
    counts = event_counts(dataset.typical, dataset.events if events is None else events)
    added = settings.signals if signals is None else signals
    tracker = replace(dataset.data_detector, **detector)
    cocktail = replace(settings.cocktail, decays=SEARCH.section.decays, detector=tracker)
    sample = cocktail.sample({**counts, **added}, rng)
    return replace(sample, columns={**sample.columns, "row": np.arange(len(sample))})


def run_search(folder: Path, datasets: Mapping[str, Any]) -> Usage:
    """`snakemake search` on one core in a new folder, with these changes to the datasets."""
    folder.mkdir()
    (folder / "my.yaml").write_text(yaml.safe_dump({"search": {"datasets": dict(datasets)}}))
    command = [sys.executable, "-m", "snakemake", "search", "--snakefile", str(ROOT / "Snakefile")]
    return run_command([*command, "--cores", "1", "--configfile", "my.yaml"], folder)
