from offaxis.limits.choose import choose_bins
from offaxis.limits.settings import Choosing
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job(Choosing) as task:
    save_bundle(task.output["yields"], choose_bins(task.input["histograms"], task.settings))
