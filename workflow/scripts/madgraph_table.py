"""Write one MadEvent job's events as an event table, through Delphes if the rule has it."""

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.settings import Tabulating
from offaxis.simulate.madgraph.table import write_table

with job(Tabulating) as task:
    write_table(task.settings, task.input["lhe"], task.output["table"], task.output.get("root"))
