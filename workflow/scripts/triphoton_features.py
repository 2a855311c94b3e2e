from offaxis.limits.objects import Selection
from offaxis.limits.prepare import prepare
from offaxis.pipeline.job import job
from offaxis.simulate.detector import Detector

with job() as task:
    settings = dict(task.settings)
    settings["selection"] = Selection(**settings["selection"])
    settings["detector"] = Detector(**settings["detector"])
    prepare(task.output["features"], **settings)
