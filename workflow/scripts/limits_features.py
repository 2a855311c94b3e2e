from offaxis.limits.distributions import FeatureBin, distributions
from offaxis.limits.rows import gather
from offaxis.pipeline.job import job
from offaxis.present.figures.features import features
from offaxis.present.figures.style import save

with job(tuple) as task:
    study, region = task.settings
    numbers = gather(FeatureBin, [distributions(task.input["scan"], task.input["yields"], region)])
    save(*features(numbers, study), task.output["features"])
