import numpy as np

from offaxis.events.store import write_events
from offaxis.pipeline.job import job
from offaxis.simulate.toys.cocktail import Cocktail, event_counts

with job() as task:
    toy = task.settings
    counts = event_counts(toy["typical"], toy["events"]) | toy["signals"]
    batches = Cocktail(**toy["cocktail"]).batches(counts, np.random.default_rng(toy["seed"]))
    metadata = {"source": "toy decays", "level": "reconstructed", "cross_section_pb": None}
    write_events(task.output["table"], batches, metadata | {"counts": counts})
