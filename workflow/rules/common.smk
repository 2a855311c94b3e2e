import os
import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow"))
# Jobs must import the library that is fingerprinted, even where another copy is installed.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))

from offaxis.errors import exit_on_input_error
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.madgraph_runs import MadGraphRuns
from offaxis.pipeline.resources import memory, minutes, size_mb
from offaxis.pipeline.search import Search
from offaxis.pipeline.studies import Studies
from offaxis.pipeline.tracking import Stage, wind_clock

ANALYSIS_ENV = str(ROOT / "envs" / "analysis.yaml")

with exit_on_input_error():
    CONFIG = load_config(ROOT, config, workflow.overwrite_configfiles)
    CONVERSIONS = Conversions()
    MADGRAPH = MadGraphRuns(ROOT)
    STUDIES = Studies(CONFIG.plans, CONVERSIONS, MADGRAPH.samples)
    SEARCH = Search(CONFIG.search, CONFIG.seed, CONVERSIONS.table)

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
