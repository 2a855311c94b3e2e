"""Find or install MadGraph or Delphes, on the machine that runs Snakemake and has a network."""

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.programs import find_program

with job() as task:
    task.output["note"].write_text(f"{find_program(**task.settings).executable}\n")
