"""Features that do not change under a rotation about the beam or a mirror in z."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import to_collider, wrap_angle


def symmetric_features(features: Array, objects: Sequence[str]) -> Array:
    """pT, eta and E of each object, with the objects of a kind in order of falling pT.

    Three photons balance, so their pT fix the angles between them. Other final states also get
    each object's azimuthal distance to the first.
    """
    momenta = np.ascontiguousarray(features.T).reshape(len(objects), 4, -1)
    pt, eta, phi = to_collider(np.moveaxis(momenta[:, 1:], 1, -1))
    columns = np.stack([pt, eta, momenta[:, 0], phi], axis=1)
    for i, j in combinations(range(len(objects)), 2):
        if objects[i] == objects[j]:
            swap = columns[i, 0] < columns[j, 0]
            columns[i], columns[j] = (
                np.where(swap, columns[j], columns[i]),
                np.where(swap, columns[i], columns[j]),
            )
    leading = next(slot for slot, kind in enumerate(objects) if kind != "missing")
    columns[:, 1] *= np.copysign(np.float32(1), columns[leading, 1])
    result = columns[:, :3].reshape(3 * len(objects), -1)
    if list(objects) != ["photon"] * 3:
        result = np.vstack([result, np.abs(wrap_angle(columns[1:, 3] - columns[0, 3]))])
    return result.T
