from offaxis.limits.rows import read_rows
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.limit_tables import interval_table, sm_test_table
from offaxis.tables import write_csv

with job(Presenting) as task:
    observed = read_rows(task.input["observed"])
    write_csv(task.output["observed"], interval_table(observed, task.settings))
    write_csv(task.output["sm_test"], sm_test_table(read_rows(task.input["sm_test"])))
