"""Open a trained model of any released format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.kinematics import wrap_angle
from offaxis.limits.methods import cells
from offaxis.limits.methods.interface import load_binnings
from offaxis.limits.symmetric import ordered_objects, pair_masses, symmetric_features
from offaxis.scores import network
from offaxis.simulate.triphoton.amplitudes import invariants, squared_amplitudes
from offaxis.storage import load_versioned


def load_model(path: str | Path, replica: int = 0) -> object:
    """A limit method's model, with `assign(features)` and, for a score, `score(features)`; or the
    models of a search."""
    try:
        version, stored = load_versioned(Path(path))
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is no model of offaxis ({error}). Check the path.") from None
    if "lists" in stored:
        from offaxis.search.training import Trained

        return Trained.load(Path(path))
    if "replicas" not in stored:
        raise InputError(f"{path} holds no model. Those of a study are in its folders `models`.")
    if version == 1 and stored["name"] in ("cells", "matrix_element", "learned"):
        fields = stored["replicas"][replica]
        return MirroredCells(**fields) if stored["name"] == "cells" else RatioGrids(**fields)
    return load_binnings(Path(path))[replica]


# Format 1 mirrored every process, and gave `optimal` a grid of bins for each operator.


def _mirrored(features: Array, objects: list[str]) -> Array:
    mirrored = symmetric_features(features, objects, "mirror")
    if objects == ["photon"] * 3:
        return mirrored
    phi = ordered_objects(features, objects)[:, 3]
    return np.hstack([mirrored, np.abs(wrap_angle(phi[1:] - phi[0])).T])


@dataclass(frozen=True)
class MirroredCells:
    objects: list[str]
    mean: Array
    std: Array
    positions: Array

    def assign(self, features: Array) -> Array:
        model = cells.Model(self.objects, "none", self.mean, self.std, self.positions)
        return model.assign(_mirrored(features, self.objects))


@dataclass(frozen=True)
class RatioGrids:
    shape: list[int]
    edges: list[list[Array]]
    structures: list[list[float]] | None = None  # of the matrix element
    structure_of_operator: list[int] | None = None
    objects: list[str] | None = None  # of the networks
    mean: Any = None
    std: Any = None
    parameters: list[list[Array]] | None = None

    def assign(self, features: Array) -> Array:
        """(operators, events)."""
        bins = []
        for densities, (outer, inner) in zip(self._densities(features), self.edges, strict=True):
            sm, quadratic = np.maximum(densities[::2].astype(np.float64), 1e-30)
            slices = np.searchsorted(outer, quadratic / sm)
            bins.append(
                np.searchsorted(
                    inner, np.arctan(densities[1] / np.sqrt(sm * quadratic)) + 4 * slices
                )
            )
        return np.array(bins)[self.structure_of_operator or slice(None)]

    def _densities(self, features: Array) -> list[Array]:
        if not (self.objects and self.parameters):
            sm, linear, mixed, equal = squared_amplitudes(*invariants(features.T.reshape(3, 4, -1)))
            pairs = self.structures or []
            return [np.array([sm, x * linear, x * x * mixed + y * y * equal]) for x, y in pairs]
        masses = pair_masses(features, ["any"] * len(self.objects))
        inputs = (np.hstack([_mirrored(features, self.objects), masses]) - self.mean) / self.std
        outputs = [
            network.predict(inputs, x, ("tanh", "tanh", "linear")).T for x in self.parameters
        ]
        for densities in outputs:
            densities[::2] = np.logaddexp(0, 100 * densities[::2]) / 100
        return outputs
