from offaxis.events.merging import merge_tables
from offaxis.pipeline.job import job, log

with job() as task:
    metadata = merge_tables(task.input["tables"], task.output["table"])
    log.info("%d rows, %d distinct events", metadata["events"], metadata["distinct_events"])
