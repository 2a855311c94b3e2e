from offaxis.limits.energy import Energy
from offaxis.limits.observed import observed_limits, sm_tests
from offaxis.limits.rows import Observed, SmTest, write_rows
from offaxis.pipeline.job import job

with job(int) as task:
    energy = Energy.load(task.input["yields"])
    write_rows(task.output["observed"], Observed, observed_limits(energy, toys=task.settings))
    write_rows(task.output["sm_test"], SmTest, sm_tests(energy))
