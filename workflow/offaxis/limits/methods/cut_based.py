"""The hand-made selection of arXiv:2204.08195: bin 1 passes it, bin 0 fails."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Interval

from offaxis.arrays import Array
from offaxis.config.section import NotNegative, Section
from offaxis.config.study import Selection
from offaxis.events.kinematics import squared_mass
from offaxis.limits.methods.interface import Method, MethodInfo, Process
from offaxis.limits.selected import Selected


@dataclass(frozen=True)
class Options(Section):
    min_pt_over_beam: Annotated[float, Interval(ge=0, lt=0.66)]
    min_gram_determinant: NotNegative


@dataclass(frozen=True)
class Model:
    sqrt_s_gev: float
    min_pt_over_beam: float
    min_gram_determinant: float

    is_exact = True

    @staticmethod
    def serves(selection: Selection, process: Process) -> bool:
        return selection.is_three_photons and not selection.features and process.has_lepton_beams

    @classmethod
    def fit(cls, sample: Selected, seed: int, options: Options, process: Process) -> Self:
        sqrt_s_gev = 1000 * sample.description.sqrt_s_tev
        return cls(sqrt_s_gev, options.min_pt_over_beam, options.min_gram_determinant)

    @property
    def positions(self) -> Array:
        return np.array([[0.0], [1.0]])

    def assign(self, features: Array) -> Array:
        photons = features.T.reshape(3, 4, -1).astype(np.float64) / self.sqrt_s_gev
        lowest_pt = np.sqrt((photons[:, 1] ** 2 + photons[:, 2] ** 2).min(axis=0))
        passes = 2 * lowest_pt > self.min_pt_over_beam
        passes &= np.abs(gram_determinant(photons)) > self.min_gram_determinant
        return passes.astype(np.intp)


def gram_determinant(photons: Array) -> Array:
    """Delta_4 / s^4 from energy-ordered (3, E px py pz, events) momenta in units of sqrt(s).

    Other forms agree with this one only while momentum is conserved, so not after the detector.
    """
    k1, k2, k3 = photons
    s1, s2 = squared_mass(k1 + k2), squared_mass(k2 + k3)
    t1, t2 = k1[3] - k1[0], -k3[3] - k3[0]
    cross = (s2 - t1) * t1 + s2 * (t1 - s2) * t2 + (s2 + t1) * t2
    return -((s1 * (s2 - t1)) ** 2 + (t1 - t2 + s2 * t2) ** 2 + 2 * s1 * cross) / 16


METHOD = Method(MethodInfo("cut_based", "Cut-based", counts=True), Model, "nothing", Options)
