"""One event table from a MadGraph run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.store import write_events
from offaxis.events.table import MISSING, NAMED_WEIGHT_PREFIX, PHOTON, Events, concatenate
from offaxis.simulate.madgraph.cards import weight_id
from offaxis.simulate.madgraph.delphes import read_delphes, run_delphes
from offaxis.simulate.madgraph.settings import Tabulating

WEIGHT_PRECISION = 1e-5  # MadGraph writes eight digits


def write_table(job: Tabulating, lhe: Path, table: Path, root_file: Path | None = None) -> None:
    """Weights and true momenta come from MadGraph, and the objects from Delphes if it is used."""
    generated = Source(lhe)
    truth = concatenate(list(read_file(generated)))
    columns = {"weight": truth.columns["weight"]}
    sums = {}
    for index, name in enumerate(job.points):
        columns[NAMED_WEIGHT_PREFIX + name] = truth.columns[NAMED_WEIGHT_PREFIX + weight_id(index)]
        sums[name] = generated.metadata["named_weights"][weight_id(index)]
    require_parabolas(list(job.points.values()), np.array(list(columns.values())[1:]))
    if (photons := _three_photons(truth)) is not None:
        columns["true_momenta_gev"] = photons.momenta_gev.astype(np.float32).reshape(-1, 9)
    seen, metadata = truth, generated.metadata | {"source": job.source, "named_weights": sums}
    if job.delphes and root_file:
        run_delphes(job.delphes.delphes.find(), job.delphes.card, lhe, job.seed, root_file)
        detected = Source(root_file, needs=job.delphes.needs)
        seen = read_delphes(detected, len(truth))
        metadata |= {"level": "reconstructed", "particles": detected.metadata["particles"]}
    write_events(table, [replace(seen, columns=columns)], metadata)


def require_parabolas(points: Sequence[Mapping[str, float]], weights: Array) -> None:
    """Each event's weight, in a row for each point, must be a parabola in each coefficient."""
    for operator in dict.fromkeys(name for point in points for name in point):
        rows = [index for index, point in enumerate(points) if set(point) <= {operator}]
        coefficients = np.array([points[row].get(operator, 0) for row in rows])
        scanned = weights[rows]
        if not np.ptp(scanned, axis=0).any():
            raise InputError(
                f"The operator {operator} changes nothing in this process. Check that "
                "madgraph.process allows its coupling order, and the unit in "
                "madgraph.coefficients, or take it out of the study's operators."
            )
        powers = np.vander(coefficients / np.abs(coefficients).max(), 3)
        residual = scanned - powers @ np.linalg.lstsq(powers, scanned)[0]
        if (np.abs(residual) > WEIGHT_PRECISION * np.abs(scanned).max(axis=0)).any():
            raise InputError(
                f"The cross section is not a parabola in the coefficient of {operator}. Allow one "
                "insertion of the operator in madgraph.process, for example with NP<=1."
            )


def _three_photons(truth: Events) -> Events | None:
    particles = truth.keep_particles(truth.pdg_id != MISSING)
    is_triphoton = (particles.counts == 3).all() and (particles.pdg_id == PHOTON).all()
    return particles if is_triphoton else None
