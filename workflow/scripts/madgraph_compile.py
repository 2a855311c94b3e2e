"""Compile one process, for all energies and coefficients."""

from pathlib import Path

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.madevent import Run, compile_process
from offaxis.simulate.madgraph.programs import find_program

with job() as task:
    compile_process(
        find_program(**task.settings["program"]),
        Path(task.settings["model_path"]),
        task.settings["restriction"],
        task.settings["lines"],
        Run(**task.settings["trial"]),
        task.output["process"],
    )
