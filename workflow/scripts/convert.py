"""Turn a user's file into an event table."""

from pathlib import Path

from offaxis.events.readers.reading import convert
from offaxis.pipeline.job import job, log

with job() as task:
    options = dict(task.settings)
    metadata = convert(Path(options.pop("path")), task.output["table"], **options)
    log.info("%s: %d events", metadata["format"], metadata["events"])
