from offaxis.limits.histogram import fill
from offaxis.limits.methods.interface import load_binnings
from offaxis.limits.settings import Filling
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job(Filling) as task:
    is_bound = task.settings.method.info.is_bound
    filled = fill(
        task.input["scan"],
        load_binnings(task.input["model"]),
        task.input["observed"][0] if task.settings.counts_observed else None,
        truth=is_bound,
        with_shifts=not is_bound,
    )
    save_bundle(task.output["histograms"], filled)
