from offaxis.limits.histogram import fill
from offaxis.limits.methods.interface import Method, load_binnings
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job(Method) as task:
    is_bound, observed = task.settings.info.is_bound, task.input.get("observed")
    filled = fill(
        task.input["scan"],
        load_binnings(task.input["model"]),
        observed[0] if observed and not is_bound else None,
        truth=is_bound,
        with_shifts=not is_bound,
    )
    save_bundle(task.output["histograms"], filled)
