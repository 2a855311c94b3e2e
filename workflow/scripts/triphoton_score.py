from offaxis.limits.histogram import score_sample
from offaxis.limits.methods.interface import load_binnings
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    scored = score_sample(
        task.input["scan"],
        load_binnings(task.input["model"]),
        task.input.get("observed", []),
        task.settings["energy_scale"],
        task.settings["truth"],
    )
    save_bundle(task.output["histograms"], scored)
