from offaxis.limits.energy import Energy
from offaxis.limits.observed_rows import observed_rows, sm_test_rows
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    energy = Energy.load(task.input["histograms"], task.settings)
    tables = {"observed": list(observed_rows(energy)), "sm_test": list(sm_test_rows(energy))}
    save_bundle(task.output["rows"], tables)
