from offaxis.limits.energy import Energy
from offaxis.limits.scan_rows import component_rows, cut_scan_rows
from offaxis.pipeline.job import job
from offaxis.storage import load_bundle, save_bundle

with job() as task:
    energy = Energy.load(task.input["histograms"], task.settings)
    components = component_rows(load_bundle(task.input["variants"]), task.settings)
    tables = {"cut_scan": list(cut_scan_rows(energy)), "components": list(components)}
    save_bundle(task.output["rows"], tables)
