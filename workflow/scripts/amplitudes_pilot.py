"""Adapt the sampling of phase space to one process, its beams and the study's channels."""

from offaxis.pipeline.job import job
from offaxis.simulate.amplitudes.table import write_pilot
from offaxis.simulate.madgraph.settings import Piloting

with job(Piloting) as task:
    write_pilot(task.settings, task.input["process"], task.output["pilot"])
