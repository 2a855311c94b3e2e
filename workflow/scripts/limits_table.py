from offaxis.limits.ranking import ranking
from offaxis.limits.rows import read_rows
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.limit_tables import interval_table
from offaxis.tables import write_csv

with job(Presenting) as task:
    limits = read_rows(task.input["limits"])
    write_csv(task.output["limits"], interval_table(limits, task.settings))
    write_csv(task.output["ranking"], ranking(limits))
