import numpy as np

from offaxis.events.store import write_events
from offaxis.pipeline.job import job
from offaxis.search.settings import Toy

with job(Toy) as task:
    toy = task.settings
    batches = toy.cocktail.batches(toy.counts, np.random.default_rng(toy.seed))
    metadata = {"source": "toy decays", "level": "reconstructed", "cross_section_pb": None}
    write_events(task.output["table"], batches, metadata | {"counts": toy.counts})
