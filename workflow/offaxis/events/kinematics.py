"""Conversions between Cartesian and collider coordinates."""

import math

import numpy as np

from offaxis.arrays import Array

NEUTRINOS = (12, 14, 16)


def to_cartesian(pt: Array, eta: Array, phi: Array) -> Array:
    """(..., 3): px, py, pz, each contiguous in memory."""
    return np.moveaxis(np.stack([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)]), 0, -1)


def to_collider(momenta: Array) -> tuple[Array, Array, Array]:
    """pT, eta and phi of (..., 3) momenta. Eta is large, never infinite, along the beam."""
    px, py, pz = np.moveaxis(momenta, -1, 0)
    pt = np.sqrt(px * px + py * py)
    return pt, np.arcsinh(pz / np.maximum(pt, 1e-12)), np.arctan2(py, px)


def wrap_angle(angle: Array) -> Array:
    """The same angle between -pi and pi."""
    return angle - 2 * math.pi * np.rint(angle / (2 * math.pi))


def delta_r_squared(delta_eta: Array, delta_phi: Array) -> Array:
    return delta_eta**2 + wrap_angle(delta_phi) ** 2
