"""The response of a muon-collider calorimeter to photons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import NEUTRINOS, delta_r_squared, to_cartesian, to_collider
from offaxis.events.table import PHOTON, Events

Bands = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Detector:
    """Each band starts with the |eta| at which it ends. Nothing is seen past the last one."""

    constant_term: float
    stochastic_term: Bands  # (|eta|, a in sqrt(GeV))
    efficiency: Bands  # (|eta|, probability)
    towers: Bands  # (|eta|, width in eta, width in phi in degrees)
    min_energy_gev: float
    isolation_delta_r: float
    isolation_max_ratio: float

    def measure(
        self, pt_gev: Array, eta: Array, phi: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The measured (photons, 3) momenta of isolated photons, and which of them are seen."""
        abs_eta = np.abs(eta)
        (stochastic,) = _look_up(self.stochastic_term, abs_eta)
        (efficiency,) = _look_up(self.efficiency, abs_eta)
        eta_width, phi_width = _look_up(self.towers, abs_eta)
        phi_width *= math.pi / 180

        energy = pt_gev * np.cosh(eta)
        sigma = np.sqrt(energy * (self.constant_term**2 * energy + stochastic * stochastic))
        energy += sigma * rng.standard_normal(len(eta), np.float32)
        uniform = rng.random((3, len(eta)), np.float32)
        eta = (np.floor(eta / eta_width) + uniform[0]) * eta_width
        phi = (np.floor(phi / phi_width) + uniform[1]) * phi_width
        seen = (uniform[2] < efficiency) & (energy >= self.min_energy_gev)
        seen &= abs_eta < self.efficiency[-1][0]
        return to_cartesian(energy / np.cosh(eta), eta, phi), seen

    def reconstruct(self, events: Events, rng: np.random.Generator) -> Events:
        """Measure the photons of generator-level events. Other particles pass unchanged."""
        pt, eta, phi = to_collider(events.momenta_gev)
        is_photon = events.pdg_id == PHOTON
        # Photons far too soft to be seen still count against the isolation of others.
        hard = events.four_momenta_gev[:, 0] > self.min_energy_gev / 2
        photons = np.flatnonzero(is_photon & hard & (np.abs(eta) < self.efficiency[-1][0]))
        momenta, keep = events.momenta_gev.copy(), ~is_photon
        momenta[photons], seen = self.measure(pt[photons], eta[photons], phi[photons], rng)

        visible_pt = np.where(np.isin(np.abs(events.pdg_id), NEUTRINOS), 0, pt)
        owner = events.event_index[photons]
        first, counts = events.offsets[owner], events.counts[owner]
        cone_pt = np.zeros(len(photons))
        for slot in range(counts.max(initial=0)):
            other = first + np.minimum(slot, counts - 1)
            distance = delta_r_squared(eta[photons] - eta[other], phi[photons] - phi[other])
            close = (slot < counts) & (other != photons) & (distance < self.isolation_delta_r**2)
            cone_pt += close * visible_pt[other]
        keep[photons] = seen & (cone_pt <= self.isolation_max_ratio * pt[photons])
        return replace(events, momenta_gev=momenta).keep_particles(keep)


def _look_up(bands: Bands, abs_eta: Array) -> list[Array]:
    """The values of each photon's band. Sums of steps are much faster than indexing."""
    values = [np.full_like(abs_eta, value) for value in bands[0][1:]]
    for inner, outer in pairwise(bands):
        beyond = (abs_eta >= inner[0]).astype(abs_eta.dtype)
        for value, before, after in zip(values, inner[1:], outer[1:], strict=True):
            value += beyond * (after - before)
    return values
