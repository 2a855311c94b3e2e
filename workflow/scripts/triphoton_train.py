from offaxis.events.parquet import read_metadata
from offaxis.limits.methods.interface import save_binnings
from offaxis.limits.selected import read_selected
from offaxis.limits.training import train_replicas
from offaxis.pipeline.job import job

with job() as task:
    settings, path = task.settings, task.input["features"]
    replicas = []
    if not settings["truth"] or read_metadata(path)["has_truth"]:
        sample = read_selected(path, settings["tuning_only"], settings["truth"])
        replicas = train_replicas(
            settings["binning"], sample, settings["seed"], settings["replicas"], settings["options"]
        )
    save_binnings(task.output["model"], settings["binning"], replicas)
