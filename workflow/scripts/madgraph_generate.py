"""Generate one job's events with MadEvent, and reweight them if the scan asks for that."""

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.madevent import generate_events
from offaxis.simulate.madgraph.settings import Generating

with job(Generating) as task:
    madgraph = task.settings.madgraph.find()
    generate_events(madgraph, task.input["process"], task.settings.run, task.output["lhe"])
