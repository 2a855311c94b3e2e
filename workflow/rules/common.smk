import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow"))

from offaxis.errors import exit_on_input_error
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.madgraph_runs import MadGraphRuns
from offaxis.pipeline.resources import keep_freed_memory, memory, minutes, size_mb
from offaxis.pipeline.search import load_search
from offaxis.pipeline.studies import Studies
from offaxis.pipeline.tracking import Stage, share_library, wind_clock

ANALYSIS_ENV = str(ROOT / "envs" / "analysis.yaml")

with exit_on_input_error():
    CONFIG = load_config(ROOT, config, workflow.overwrite_configfiles)
    CONVERSIONS = Conversions()
    MADGRAPH = MadGraphRuns(ROOT)
    STUDIES = Studies(CONFIG.plans, CONVERSIONS, MADGRAPH.samples)
    SEARCH = load_search(CONFIG.search, CONFIG.seed, CONVERSIONS)

share_library()
keep_freed_memory()
if workflow.is_main_process:
    wind_clock()


wildcard_constraints:
    study=STUDIES.pattern,
    energy=r"[0-9.]+",
    # Folders that are there only with several settings of the polarisations, or several channels.
    run=r"(P=[-+0-9.e]+/)?",
    region=r"(P=[-+0-9.e]+/)?([\w-]+/)?",
    role="training|signal|scan|observed",
    binning=r"\w+",
    dataset=r"[\w-]+",


def limits_result(path):
    """Mark a table or figure for `snakemake --report`."""
    return report(
        path,
        caption=f"../resources/captions/limits_{Path(path).stem}.rst",
        category="Limits",
        subcategory="{study}",
        labels={"name": Path(path).stem, "kind": "table" if path.endswith("csv") else "figure"},
    )


def limits_figure(path):
    """A figure as PNG and PDF, and the numbers behind it."""
    return [limits_result(path), path.replace(".png", ".pdf"), path.replace(".png", ".csv")]


def at_each_energy(name, observed_only=False):
    return lambda w: STUDIES.at_each_energy(w.study, name, observed_only)


def file_mb(wildcards):
    return size_mb(CONVERSIONS.settings[wildcards.file].path)


def thousand_toys(wildcards):
    return STUDIES.plans[wildcards.study].study.toys / 1000


def in_first_region(name):
    return lambda w: STUDIES.energy(w).first_region.path(name)


def at_each_energy_and_all(name):
    return lambda w: [*STUDIES.at_each_energy(w.study, name), f"results/{w.study}/all/{name}"]


def thousand_events(wildcards):
    """Reweighting an event to a point costs about an eighth of generating it."""
    run = MADGRAPH.madevent.generating[wildcards.part].run
    return run.events * (1 + len(run.reweight_to) / 8) / 1000


def outputs_of(jobs):
    return {Path(path) for job in jobs for path in job.output}


def print_headlines():
    """Only of what this run covers: other results on disk may be of another config."""
    current = outputs_of(workflow.dag.jobs)
    print(headlines([Path(path) for path in ALL_RESULTS if Path(path) in current]), flush=True)
    if Path("results/report.html") in current:
        print("\nEvery figure and table: results/report.html\n", flush=True)
