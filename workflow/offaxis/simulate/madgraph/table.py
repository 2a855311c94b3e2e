"""One event table from a MadGraph run and its Delphes output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.errors import InputError
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.store import write_events
from offaxis.events.table import MISSING, NAMED_WEIGHT_PREFIX, PHOTON, Events, concatenate
from offaxis.simulate.madgraph.cards import weight_id
from offaxis.simulate.madgraph.delphes import read_delphes

WEIGHT_PRECISION = 1e-5  # MadGraph writes eight digits


def write_table(
    lhe: Path,
    root_file: Path,
    points: Sequence[Mapping[str, Any]],
    needs: Sequence[str],
    source: str,
    table: Path,
) -> None:
    """Objects come from Delphes; weights and true momenta from MadGraph.

    `points` holds the `name`, `operator` and `coefficient` of each reweighted point, in order.
    """
    generated, detected = Source(lhe), Source(root_file, needs=needs)
    truth = concatenate(list(read_file(generated)))
    seen = read_delphes(detected, len(truth))
    columns = {"weight": truth.columns["weight"]}
    for index, point in enumerate(points):
        column = truth.columns[NAMED_WEIGHT_PREFIX + weight_id(index)]
        columns[NAMED_WEIGHT_PREFIX + point["name"]] = column
    require_parabolas(points, np.array(list(columns.values())[1:]))
    if (photons := _three_photons(truth)) is not None:
        columns["true_momenta_gev"] = photons.momenta_gev.astype(np.float32).reshape(-1, 9)
    sums = generated.metadata["named_weights"]
    metadata = generated.metadata | {
        "source": source,
        "level": "reconstructed",
        "particles": detected.metadata["particles"],
        "named_weights": {point["name"]: sums[weight_id(i)] for i, point in enumerate(points)},
    }
    write_events(table, [replace(seen, columns=columns)], metadata)


def require_parabolas(points: Sequence[Mapping[str, Any]], weights: Any) -> None:
    """Each event's weight, in a row for each point, must be a parabola in each coefficient."""
    for operator in dict.fromkeys(point["operator"] for point in points if point["operator"]):
        rows = [i for i, point in enumerate(points) if point["operator"] in (None, operator)]
        coefficients = np.array([points[row]["coefficient"] for row in rows])
        scanned = weights[rows]
        if not np.ptp(scanned, axis=0).any():
            raise InputError(
                f"The operator {operator} changes nothing in this process. Check that "
                "madgraph.process allows its coupling order, and the unit in "
                "madgraph.coefficients, or take it out of triphoton.operators."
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
