from offaxis.limits.summary import gather, ranking
from offaxis.pipeline.job import job
from offaxis.present.typeset import limit_tables, write_tables
from offaxis.tables import write_csv

with job() as task:
    tables = gather(task.input["rows"])
    write_csv(task.output["limits"], tables["limits"])
    write_csv(task.output["ranking"], ranking(tables["limits"]))
    write_tables(list(limit_tables(tables["limits"])), *task.output["typeset"])
