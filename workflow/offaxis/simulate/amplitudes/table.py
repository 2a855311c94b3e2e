"""The three steps from process lines to an event table. Each hands a pickle to the next."""

import logging
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.errors import InputError
from offaxis.events.store import write_events
from offaxis.events.table import Events
from offaxis.simulate.amplitudes.build import build_process
from offaxis.simulate.amplitudes.generator import Generator, NoEventsError
from offaxis.simulate.madgraph.delphes import Delphes
from offaxis.simulate.madgraph.settings import Building, Drawing, Piloting


def write_process(job: Building, output: Path) -> None:
    process, kernel = build_process(
        job.madgraph.find(), job.model, job.restriction, job.lines, job.coefficients, job.parameters
    )
    if not job.is_background and job.coefficients and not process.has_operators:
        raise InputError(
            f"No diagram of {' and '.join(job.lines)} holds {' or '.join(job.coefficients)}. "
            "Allow their coupling order in madgraph.process, as with NP<=1, and check that the "
            "study's operators act in it."
        )
    output.write_bytes(pickle.dumps((process, kernel)))


def write_pilot(job: Piloting, compiled: Path, output: Path) -> None:
    """A background may be closed at some of a study's energies. It then has no generator."""
    process, kernel = pickle.loads(compiled.read_bytes())
    kernel, generator = kernel.for_this_processor(job.madgraph.find()), None
    try:
        generator = Generator.from_pilot(process, kernel, job.beams, job.cuts, job.focus)
    except NoEventsError as error:
        if not job.is_background:
            raise
        logging.getLogger("offaxis").warning("%s", error)
    output.write_bytes(pickle.dumps(generator))


def write_table(job: Drawing, pilot: Path, output: Path) -> None:
    generator: Generator | None = pickle.loads(pilot.read_bytes())
    metadata: dict[str, Any] = {"source": job.source, "level": "reconstructed"}
    if generator is None:
        nothing = np.zeros(0, np.int32)
        empty = Events(nothing, nothing, nothing, np.zeros((0, 3)), nothing, {"weight": nothing})
        write_events(output, [empty], metadata | {"is_closed": True})
        return
    generator = generator.for_this_processor(job.madgraph.find())
    metadata |= {"terms": generator.basis.terms, "cross_section_pb": 0, "sum_of_squared_weights": 0}
    setup, rng = job.delphes, np.random.default_rng(job.seed)
    delphes = Delphes(setup.delphes.find(), setup.card, setup.needs) if setup else None

    def batches() -> Iterator[Events]:
        for events in generator.generate(job.events, rng):
            weights_pb = events.columns["weight"].astype(np.float64)
            metadata["cross_section_pb"] += weights_pb.sum()
            metadata["sum_of_squared_weights"] += weights_pb @ weights_pb
            yield delphes.reconstruct(events, rng) if delphes else events

    write_events(output, batches(), metadata)
