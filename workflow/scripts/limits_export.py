import json

from offaxis.config.study import Workspace
from offaxis.limits.energy import Energy
from offaxis.limits.export import Exported, export
from offaxis.limits.rows import write_rows
from offaxis.pipeline.job import job

with job(Workspace) as task:
    at_point, in_coefficients, row = export(Energy.load(task.input["yields"]), task.settings)
    task.output["point"].write_text(json.dumps(at_point))
    task.output["coefficients"].write_text(json.dumps(in_coefficients))
    write_rows(task.output["rows"], Exported, [row])
