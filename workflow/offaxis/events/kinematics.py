"""Collider coordinates, invariant masses and boosts. Four-momenta are (E px py pz, ...)."""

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
    return pt, pseudorapidity(pt, pz), np.arctan2(py, px)


def pseudorapidity(pt: Array, pz: Array) -> Array:
    return np.arcsinh(pz / np.maximum(pt, 1e-12))


def wrap_angle(angle: Array) -> Array:
    """The same angle between -pi and pi."""
    return angle - 2 * math.pi * np.rint(angle / (2 * math.pi))


def delta_r_squared(delta_eta: Array, delta_phi: Array) -> Array:
    return delta_eta**2 + wrap_angle(delta_phi) ** 2


def squared_mass(four_momenta: Array) -> Array:
    energy, px, py, pz = four_momenta
    return energy**2 - px**2 - py**2 - pz**2


def invariant_mass(four_momenta: Array) -> Array:
    """m = sqrt(E^2 - p^2), or 0 where rounding or smearing makes the square negative.

    >>> float(invariant_mass(np.array([5.0, 0, 0, 3])))
    4.0
    """
    return np.sqrt(np.maximum(squared_mass(four_momenta), 0))


def rapidity(four_momenta: Array) -> Array:
    """y = asinh(pz / mT). It is large, never infinite, along the beam."""
    energy, _, _, pz = four_momenta
    return np.arcsinh(pz / np.sqrt(np.maximum(energy**2 - pz**2, 1e-24)))


def boost(at_rest: Array, parent: Array, mass_gev: Array) -> Array:
    """From the parent's rest frame to the frame in which it has the given four-momentum."""
    energy = np.einsum("i...,i...->...", at_rest, parent) / mass_gev
    share = (at_rest[0] + energy) / (parent[0] + mass_gev)
    return np.concatenate([energy[None], at_rest[1:] + share * parent[1:]])


def to_rest_frame(four_momenta: Array, parent: Array, mass_gev: Array) -> Array:
    """The inverse of `boost`."""
    return boost(four_momenta, np.concatenate([parent[:1], -parent[1:]]), mass_gev)
