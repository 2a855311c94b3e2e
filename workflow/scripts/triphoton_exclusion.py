from offaxis.limits.energy import Energy
from offaxis.limits.exclusion_rows import exclusion_rows
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    energy = Energy.load(task.input["histograms"], task.settings)
    save_bundle(task.output["rows"], {"exclusion": list(exclusion_rows(energy))})
