from offaxis.limits.prepare import prepare
from offaxis.limits.settings import Selecting
from offaxis.pipeline.job import job

with job(Selecting) as task:
    prepare(task.output["features"], task.settings, *task.input["scan"])
