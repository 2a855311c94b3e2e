"""Generate one job's events, and reweight them if the scan asks for that."""

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.madevent import Run, generate_events
from offaxis.simulate.madgraph.programs import find_program

with job() as task:
    generate_events(
        find_program(**task.settings["program"]),
        task.input["process"],
        Run(**task.settings["run"]),
        task.output["lhe"],
    )
