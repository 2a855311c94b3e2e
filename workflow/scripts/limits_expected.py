from offaxis.limits.energy import Energy
from offaxis.limits.expected import expected_limits
from offaxis.limits.rows import Limit, write_rows
from offaxis.pipeline.job import job

with job(list) as task:
    limits = expected_limits(Energy.load(task.input["yields"]), levels=task.settings)
    write_rows(task.output["rows"], Limit, limits)
