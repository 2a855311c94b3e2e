from offaxis.limits.summary import gather
from offaxis.pipeline.job import job
from offaxis.present.typeset import appendix_tables, write_tables
from offaxis.tables import write_csv

with job() as task:
    tables = gather(task.input["rows"])
    for name, path in task.output.items():
        if name == "typeset":
            appendix = appendix_tables(tables["standardisation"], tables["eigenvectors"])
            write_tables(list(appendix), *path)
        else:
            write_csv(path, tables[name])
