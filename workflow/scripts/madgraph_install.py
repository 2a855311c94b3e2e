"""Find or install MadGraph or Delphes, on the machine that runs Snakemake and has a network."""

from offaxis.pipeline.job import job
from offaxis.simulate.madgraph.programs import Installation

with job(Installation) as task:
    task.output["note"].write_text(f"{task.settings.find().executable}\n")
