import json

from offaxis.limits.combinations import blind_rows, contour_rows, export_workspace
from offaxis.limits.energy import Energy
from offaxis.pipeline.job import job
from offaxis.storage import save_bundle

with job() as task:
    energy = Energy.load(task.input["histograms"], task.settings)
    workspace, summary = export_workspace(energy, **task.settings["workspace"])
    task.output["workspace"].write_text(json.dumps(workspace))
    tables = {
        "contours": list(contour_rows(energy, task.settings["pairs"])),
        "blind_directions": list(blind_rows(energy)),
        "workspaces": [summary],
    }
    save_bundle(task.output["rows"], tables)
