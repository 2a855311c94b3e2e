"""Momenta of known decays, made the slow and obvious way, for files with a known answer."""

import numpy as np

MUON, PION, KAON, PROTON = 0.1056583755, 0.13957039, 0.493677, 0.93827209
JPSI = 3.0969


def flying(mass, events=50, seed=0, pt=2.0, pz=5.0):
    """(events, 4): E, px, py, pz."""
    momenta = np.random.default_rng(seed).normal(size=(events, 3)) * [pt, pt, pz]
    return np.column_stack([np.sqrt((momenta**2).sum(axis=1) + mass**2), momenta])


def mass_of(*particles):
    total = sum(particles)
    return np.sqrt(total[:, 0] ** 2 - (total[:, 1:] ** 2).sum(axis=1))


def decay(parent, first_mass, second_mass, seed=1):
    mass = mass_of(parent)
    energy = (mass**2 + first_mass**2 - second_mass**2) / (2 * mass)
    direction = np.random.default_rng(seed + 1000).normal(size=(len(parent), 3))
    at_rest = (
        direction
        * (np.sqrt(energy**2 - first_mass**2) / np.linalg.norm(direction, axis=1))[:, None]
    )
    along = (at_rest * parent[:, 1:]).sum(axis=1)
    share = (along / (parent[:, 0] + mass) + energy) / mass
    first = np.column_stack(
        [(energy * parent[:, 0] + along) / mass, at_rest + share[:, None] * parent[:, 1:]]
    )
    return first, parent - first


def cartesian(pattern, particle, scale=1, axes="xyz"):
    return {pattern.format(axis): scale * particle[:, 1 + i] for i, axis in enumerate(axes)}


def collider(pattern, particle, scale=1, names=("pt", "eta", "phi")):
    pt = np.hypot(particle[..., 1], particle[..., 2])
    values = (
        scale * pt,
        np.arcsinh(particle[..., 3] / pt),
        np.arctan2(particle[..., 2], particle[..., 1]),
    )
    return {pattern.format(name): x for name, x in zip(names, values, strict=True)}
