import pandas as pd

from offaxis.pipeline.job import job
from offaxis.present.figures.search_bumps import draw_discovery
from offaxis.present.figures.style import save

with job() as task:
    save(*draw_discovery(pd.read_csv(task.input["injection"])), task.output["discovery"])
