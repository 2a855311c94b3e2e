"""Three-photon phase space as a map from the unit hypercube, in units of sqrt(s)."""

import math
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import delta_r_squared


@dataclass(frozen=True)
class Cuts:
    min_pt_gev: float
    max_abs_eta: float
    min_delta_r: float


@dataclass(frozen=True)
class Points:
    """Photons as (3, events). The third is the softest in pT, and has azimuth pi."""

    pt: Array
    eta: Array
    phi: Array
    volume: Array  # phase space per unit volume of the hypercube, over s


def map_hypercube(
    unit: Array, sqrt_s_gev: float | Array, cuts: Cuts, frame_rapidity: float | Array = 0.0
) -> tuple[Points, Array]:
    """Map (4, events) numbers in [0, 1) to the points that pass the cuts, and their indices.

    The coordinates are log pT and eta of the softest photon, and the rapidity and azimuth of
    another in the Collins-Soper frame of the harder two. The SM is nearly flat in all four.
    Rotations about the beam, and reflections in y and z, are left to the caller. The points are
    in the frame of the collision, which moves with `frame_rapidity` in that of the cuts.
    """
    min_pt = np.minimum(cuts.min_pt_gev / sqrt_s_gev, 1 / 3)
    log_range = np.log(1 / 3 / min_pt)
    max_abs_eta = cuts.max_abs_eta + np.abs(frame_rapidity)
    # The harder two photons are at least 120 degrees apart, which bounds their rapidity.
    max_rapidity = np.arccosh(np.sqrt((np.cosh(2 * max_abs_eta) + 0.5) / 1.5))
    # d^3k / (2E (2 pi)^3) for the softest photon, and dOmega / (32 pi^2) / 2! for the others.
    soft_scale, pair_scale = log_range / (2 * math.pi) ** 2, max_rapidity / (16 * math.pi)
    min_pt, log_range, max_abs_eta, max_rapidity, soft_scale, pair_scale = (
        np.asarray(x, unit.dtype)
        for x in (min_pt, log_range, max_abs_eta, max_rapidity, soft_scale, pair_scale)
    )

    soft_pt = min_pt * np.exp(log_range * unit[0])
    eta_range = np.minimum(np.arccosh(0.5 / soft_pt), max_abs_eta)
    soft_eta = eta_range * unit[1]
    boost = np.exp(soft_eta)
    plus, minus = 1 - soft_pt * boost, 1 - soft_pt / boost
    transverse_mass = np.sqrt(plus * minus)
    mass = np.sqrt(np.maximum(plus * minus - soft_pt * soft_pt, 1e-12))

    rapidity = max_rapidity * (2 * unit[2] - 1)
    sin_theta = 1 / np.cosh(rapidity)
    azimuth = math.pi / 2 * unit[3]
    sign = np.array([[0.5], [-0.5]], unit.dtype)
    px = soft_pt / 2 + sign * (transverse_mass * sin_theta * np.cos(azimuth))
    py = sign * (mass * sin_theta * np.sin(azimuth))
    pz = sign * (mass * np.tanh(rapidity))
    hard_pt = np.maximum(np.sqrt(px * px + py * py), 1e-12)

    pt = np.vstack([hard_pt, soft_pt])
    eta = np.vstack([np.arcsinh(pz / hard_pt) + np.log(plus / minus) / 2, soft_eta])
    phi = np.vstack([np.arctan2(py, px), np.full_like(soft_pt, math.pi)])
    passes = (pt[1] >= soft_pt) & (log_range > 0)
    passes &= (np.abs(eta + frame_rapidity) <= cuts.max_abs_eta).all(axis=0)
    for i, j in ((0, 1), (0, 2), (1, 2)):
        passes &= delta_r_squared(eta[i] - eta[j], phi[i] - phi[j]) > cuts.min_delta_r**2

    volume = soft_pt * soft_pt * eta_range * soft_scale * sin_theta * sin_theta * pair_scale
    kept = np.flatnonzero(passes)
    return Points(*(x.take(kept, axis=-1) for x in (pt, eta, phi, volume))), kept
