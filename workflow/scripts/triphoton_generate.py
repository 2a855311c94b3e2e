from typing import Any

from offaxis.events.store import write_events
from offaxis.pipeline.job import job
from offaxis.simulate.detector import Detector
from offaxis.simulate.triphoton.generator import SIGNAL_EMPHASIS, Generator
from offaxis.simulate.triphoton.phase_space import Cuts

with job() as task:
    settings = task.settings
    generator = Generator(
        settings["sqrt_s_tev"],
        Cuts(**settings["cuts"]),
        Detector(**settings["detector"]),
        SIGNAL_EMPHASIS[settings["role"]],
    )
    metadata: dict[str, Any] = {}
    batches = generator.generate(settings["events"], settings["seed"], metadata)
    write_events(task.output["table"], batches, metadata)
