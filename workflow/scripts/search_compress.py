from functools import partial

import pandas as pd

from offaxis.pipeline.job import job
from offaxis.search.compression import compress_bounded, compress_latent
from offaxis.search.samples import iterate_tracks
from offaxis.search.settings import Compressing
from offaxis.search.training import Trained
from offaxis.tables import write_csv

with job(Compressing) as task:
    read = partial(iterate_tracks, task.input["data"], task.settings.cuts)
    flaggers = Trained.load(task.input["model"]).flaggers
    rows = compress_latent(read, task.output["latent"], flaggers[0].paper if flaggers else None)
    rows.append(compress_bounded(read, task.output["tracks"], task.settings.bounds))
    write_csv(task.output["compression"], pd.DataFrame(rows))
