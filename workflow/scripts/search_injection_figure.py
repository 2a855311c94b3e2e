import pandas as pd

from offaxis.figures.search_bumps import draw_discovery
from offaxis.figures.style import save
from offaxis.pipeline.job import job

with job() as task:
    save(*draw_discovery(pd.read_csv(task.input["injection"])), task.output["discovery"])
