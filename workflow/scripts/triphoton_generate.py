from offaxis.events.store import write_events
from offaxis.pipeline.job import job
from offaxis.simulate.triphoton.generator import Generation

with job(Generation) as task:
    metadata: dict[str, object] = {}
    batches = task.settings.generator.generate(task.settings.events, task.settings.seed, metadata)
    write_events(task.output["table"], batches, metadata)
