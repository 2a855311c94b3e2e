"""The default toys in memory, and the search as a command, for benchmarks and validation."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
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


def write_dimuons(path: Path, events: int) -> None:
    cocktail = SEARCH.toy("realistic_toy", "data").cocktail
    counts = event_counts({"jpsi": 0.55, "continuum_2mu": 0.18}, events)
    names = [f"{column}{track}" for track in (1, 2) for column in ("px", "py", "pz", "Q")]
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(names, pa.float32()))) as writer:
        for batch in cocktail.batches(counts, np.random.default_rng(1)):
            rows = np.column_stack([batch.momenta_gev, batch.charge]).astype("f4").reshape(-1, 8)
            writer.write_table(pa.table(dict(zip(names, rows.T, strict=True))))


def run_search(folder: Path, datasets: Mapping[str, object], target: str = "search") -> Usage:
    """`snakemake search` on one core in a new folder, with these changes to the datasets."""
    folder.mkdir()
    (folder / "my.yaml").write_text(yaml.safe_dump({"search": {"datasets": dict(datasets)}}))
    command = [sys.executable, "-m", "snakemake", target, "--snakefile", str(ROOT / "Snakefile")]
    return run_command([*command, "--cores", "1", "--configfile", "my.yaml"], folder)
