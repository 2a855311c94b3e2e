"""Pass one job's events through Delphes, and write them as an event table."""

from pathlib import Path

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.delphes import run_delphes
from offaxis.simulate.madgraph.programs import find_program
from offaxis.simulate.madgraph.table import write_table

with job() as task:
    settings, lhe, root = task.settings, task.input["lhe"], task.output["root"]
    delphes = find_program(**settings["program"])
    run_delphes(delphes, Path(settings["card_path"]), lhe, settings["seed"], root)
    write_table(
        lhe, root, settings["points"], settings["needs"], settings["source"], task.output["table"]
    )
