"""Compile one process's amplitudes, for all energies, beams and coefficients."""

from offaxis.pipeline.job import job
from offaxis.simulate.amplitudes.table import write_process
from offaxis.simulate.madgraph.settings import Building

with job(Building) as task:
    write_process(task.settings, task.output["process"])
