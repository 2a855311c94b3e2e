"""The tri-photon study through `snakemake` and `offaxis run`: whole, rerun, and at larger sizes.

CPU time is that of Snakemake and all its jobs. The paper's route is extrapolated, as 504 times one
measured MadGraph and Delphes run.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import ROOT, Row, Usage, run_command, size_mb
from benchmarks.paper_route import one_run_cpu_s
from offaxis.pipeline.configuration import load_config

PAPER_RUNS = 4 * 6 * 21
QUOTED_RUN_CPU_S = 65
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]
OFFAXIS_RUN = [sys.executable, "-m", "offaxis", "run", "--cores", "2"]
OUR_SNAKEFILE = [*SNAKEMAKE, f"--snakefile={ROOT / 'Snakefile'}"]


def study(folder: Path, changes: dict[str, Any], *targets: str, way: Any = OUR_SNAKEFILE) -> Usage:
    folder.mkdir(exist_ok=True)
    (folder / "bench.yaml").write_text(yaml.safe_dump(changes))
    return run_command([*way, *targets, "--configfile=bench.yaml"], folder)


def run(scratch: Path) -> Iterator[Row]:
    defaults = load_config(ROOT, {}).tree["triphoton"]
    folder, events = scratch / "study", defaults["events"]["scan"]
    whole = study(folder, {"seed": 1}, "triphoton")
    run_cpu_s = one_run_cpu_s()
    route = "504 x one MadGraph and Delphes run, " + ("measured" if run_cpu_s else "quoted as 65 s")
    paper_cpu_s = PAPER_RUNS * (run_cpu_s or QUOTED_RUN_CPU_S)
    yield Row(
        "triphoton_study", events, "CPU-s", whole.cpu_s, paper_cpu_s, f"{route} (extrapolated)"
    )

    folder = scratch / "both"
    yield Row("default_run", events, "s", study(folder, {"seed": 1}).wall_s)
    printed = (folder / "command.log").read_text().splitlines()
    yield Row("default_run", events, "lines printed", len(printed))
    yield Row("default_run", events, "MB on disk", size_mb(folder))

    (scratch / "Snakefile").write_text('rule one:\n    output: touch("done")\n')
    bare = min(run_command(SNAKEMAKE, scratch).cpu_s for _ in range(6))
    for name, way in (("rerun_nothing", OUR_SNAKEFILE), ("rerun_nothing_offaxis_run", OFFAXIS_RUN)):
        idle = min(study(folder, {"seed": 1}, way=way).cpu_s for _ in range(5))
        yield Row(name, 0, "CPU-s", idle, bare, "Snakemake on a finished one-rule workflow")

    doubled = {e: [2 * x for x in values] for e, values in defaults["luminosities_per_ab"].items()}
    for name, changed in (("rerun_one_energy", {"3": [2]}), ("rerun", doubled | {"3": [3]})):
        changes = {"triphoton": {"luminosities_per_ab": changed}}
        usage = study(folder, changes, "results/triphoton/limits.csv")
        yield Row(name, len(changed), "CPU-s", usage.cpu_s, whole.cpu_s, "the whole study")
    cpu_s = usage.cpu_s + study(folder, changes, "triphoton").cpu_s
    yield Row("rerun_with_toys_and_figures", 4, "CPU-s", cpu_s, whole.cpu_s, "the whole study")

    one_energy = {"energies_tev": [3]}
    tenfold = one_energy | {"events": {role: 10 * n for role, n in defaults["events"].items()}}
    small, large = (
        study(scratch / name, {"triphoton": changes}, "triphoton")
        for name, changes in (("small", one_energy), ("large", tenfold))
    )
    name, size = "scale_triphoton", 10 * events
    yield Row(name, size, "CPU-s", large.cpu_s, 10 * small.cpu_s, "10 x a tenth of the events")
    yield Row(name, size, "MB", large.peak_mb)
