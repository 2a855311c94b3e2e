"""Compile one process for MadEvent, for all energies and coefficients."""

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.madevent import compile_process
from offaxis.simulate.madgraph.settings import Compiling

with job(Compiling) as task:
    settings = task.settings
    compile_process(
        settings.madgraph.find(),
        settings.model,
        settings.restriction,
        settings.lines,
        settings.trial,
        task.output["process"],
    )
