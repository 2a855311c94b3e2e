from offaxis.events.readers.reading import convert
from offaxis.pipeline.conversions import Conversion
from offaxis.pipeline.job import job, log

with job(Conversion) as task:
    metadata = convert(table=task.output["table"], **vars(task.settings))
    log.info("%s: %d events", metadata["format"], metadata["events"])
