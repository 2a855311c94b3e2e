from offaxis.limits.energy import Energy
from offaxis.limits.scan_rows import parabola_rows
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    parabolas, points = parabola_rows(Energy.load(task.input["histograms"], task.settings))
    save_bundle(task.output["rows"], {"parabolas": parabolas, "scan_points": points})
