from offaxis.limits.methods.interface import save_binnings
from offaxis.limits.selected import iterate_selected, read_selected
from offaxis.limits.settings import Training
from offaxis.pipeline.job import job

with job(Training) as task:
    settings, method, path = task.settings, task.settings.method, task.input["features"]
    if method.learns_from == "nothing":
        sample = next(iterate_selected(path))
    else:
        sample = read_selected(path, tuning_only=settings.is_on_scan, truth=method.info.is_bound)
    replicas = method.train(sample, settings.process, settings.seed, settings.replicas)
    save_binnings(task.output["model"], replicas)
