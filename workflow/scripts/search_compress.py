import pandas as pd

from offaxis.pipeline.job import job
from offaxis.search.compression import compress_bounded, compress_latent
from offaxis.search.training import Trained
from offaxis.tables import write_csv

with job() as task:
    data, flaggers = task.input["data"], Trained.load(task.input["model"]).flaggers
    rows = compress_latent(data, task.output["latent"], flaggers[0].paper if flaggers else None)
    rows.append(compress_bounded(data, task.output["tracks"], task.settings))
    write_csv(task.output["compression"], pd.DataFrame(rows))
