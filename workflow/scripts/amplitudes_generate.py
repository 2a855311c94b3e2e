"""Draw one job's weighted events, and pass them through the detector."""

from offaxis.pipeline.job import job
from offaxis.simulate.amplitudes.table import write_table
from offaxis.simulate.madgraph.settings import Drawing

with job(Drawing) as task:
    write_table(task.settings, task.input["pilot"], task.output["table"])
