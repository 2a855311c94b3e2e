from offaxis.limits.energy import Energy
from offaxis.limits.expected import expected_exclusions
from offaxis.limits.rows import Exclusion, write_rows
from offaxis.pipeline.job import job

with job(int) as task:
    exclusions = expected_exclusions(Energy.load(task.input["yields"]), toys=task.settings)
    write_rows(task.output["rows"], Exclusion, exclusions)
