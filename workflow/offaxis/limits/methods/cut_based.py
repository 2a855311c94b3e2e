"""The hand-made selection of arXiv:2204.08195: bin 1 passes it, bin 0 fails."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.selected import Selected


@dataclass(frozen=True)
class Model:
    sqrt_s_gev: float
    min_pt_over_beam: float
    min_gram_determinant: float

    @classmethod
    def fit(cls, sample: Selected, seed: int, **cuts: float) -> Self:
        return cls(1000 * sample.sqrt_s_tev, **cuts)

    @property
    def positions(self) -> Array:
        return np.array([[0.0], [1.0]])

    def assign(self, features: Array) -> Array:
        photons = features.T.reshape(3, 4, -1).astype(np.float64) / self.sqrt_s_gev
        lowest_pt = np.hypot(photons[:, 1], photons[:, 2]).min(axis=0)
        passes = 2 * lowest_pt > self.min_pt_over_beam
        passes &= np.abs(gram_determinant(photons)) > self.min_gram_determinant
        return passes.astype(np.intp)[None]


def gram_determinant(photons: Array) -> Array:
    """Delta_4 / s^4 from energy-ordered (3, E px py pz, events) momenta in units of sqrt(s).

    Other forms agree with this one only while momentum is conserved, so not after the detector.
    """
    k1, k2, k3 = photons
    s1, s2 = (k[0] ** 2 - (k[1:] ** 2).sum(axis=0) for k in (k1 + k2, k2 + k3))
    t1, t2 = k1[3] - k1[0], -k3[3] - k3[0]
    cross = (s2 - t1) * t1 + s2 * (t1 - s2) * t2 + (s2 + t1) * t2
    return -((s1 * (s2 - t1)) ** 2 + (t1 - t2 + s2 * t2) ** 2 + 2 * s1 * cross) / 16
