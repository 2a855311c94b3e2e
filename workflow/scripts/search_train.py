from offaxis.pipeline.job import job
from offaxis.search.settings import Training
from offaxis.search.training import Trained

with job(Training) as task:
    trained = Trained.fit(task.input["data"], task.input.get("reference") or None, task.settings)
    trained.save(task.output["model"])
