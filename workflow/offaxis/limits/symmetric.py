"""Features that do not change under the symmetries that a process has."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import invariant_mass, pseudorapidity

# `rotation` about the beam holds for every process. `mirror` adds the mirrors in z and in phi, and
# is for events that balance. `none` takes the user's own features as they are.
Symmetry = Literal["none", "rotation", "mirror"]


def ordered_objects(features: Array, objects: Sequence[str], with_phi: bool = True) -> Array:
    """(objects, pT eta E phi, events), with the objects of a kind in order of falling pT."""
    energy, px, py, pz = (
        np.ascontiguousarray(features.T).reshape(len(objects), 4, -1).swapaxes(0, 1)
    )
    pt = np.sqrt(px * px + py * py)
    rows = [pt, pseudorapidity(pt, pz), energy, *([np.arctan2(py, px)] if with_phi else [])]
    columns = np.stack(rows, axis=1)
    for i, j in combinations(range(len(objects)), 2):
        if objects[i] == objects[j]:
            # Faster than `where`, which branches on every event.
            step = (columns[j] - columns[i]) * (columns[i, 0] < columns[j, 0])
            columns[i] += step
            columns[j] -= step
    return columns


def symmetric_features(features: Array, objects: Sequence[str], symmetry: Symmetry) -> Array:
    """pT, eta and E of each object; and without a mirror, signed azimuths and the visible mass."""
    if symmetry == "none":
        return features
    columns = ordered_objects(features, objects, with_phi=symmetry != "mirror")
    visible = [slot for slot, kind in enumerate(objects) if kind != "missing"]
    if symmetry == "mirror":
        columns[:, 1] *= np.copysign(np.float32(1), columns[visible[0], 1])
        return columns.reshape(3 * len(objects), -1).T
    rows = [row for slot, own in enumerate(columns) for row in own[: 3 if slot in visible else 1]]
    # From 0 to 2 pi, so that objects which are back to back lie in the middle of the range.
    rows += list((columns[1:, 3] - columns[0, 3]) % np.float32(2 * np.pi))
    if len(visible) > 1:
        total = features.reshape(len(features), len(objects), 4)[:, visible].sum(axis=1)
        rows.append(invariant_mass(total.T))
    return np.array(rows).T


def pair_masses(features: Array, objects: Sequence[str]) -> Array:
    """(events, pairs). Those of objects of one kind are sorted, the lightest first."""
    momenta = features.reshape(len(features), len(objects), 4).transpose(1, 2, 0)
    by_kinds: dict[tuple[str, str], list[Array]] = {}
    for i, j in combinations(range(len(objects)), 2):
        by_kinds.setdefault((objects[i], objects[j]), []).append(
            invariant_mass(momenta[i] + momenta[j])
        )
    masses = [row for own in by_kinds.values() for row in np.sort(own, axis=0)]
    return np.reshape(masses, (-1, len(features))).T
