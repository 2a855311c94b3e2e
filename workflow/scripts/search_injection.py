import numpy as np

from offaxis.pipeline.job import job
from offaxis.search.injection import injection_curve
from offaxis.simulate.toys.cocktail import Cocktail, event_counts
from offaxis.tables import write_csv

with job() as task:
    toy = task.settings
    curve = injection_curve(
        Cocktail(**toy["cocktail"]),
        event_counts(toy["typical"], toy["events"]),
        list(toy["signals"]),
        toy["tags"],
        sorted(set(toy["grid"]["events"])),
        toy["grid"]["trials"],
        np.random.default_rng(toy["seed"]),
    )
    write_csv(task.output["injection"], curve)
