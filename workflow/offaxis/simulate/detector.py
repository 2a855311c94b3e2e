"""The response of a muon-collider detector to photons, electrons and muons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated

import numpy as np
from annotated_types import Interval, MinLen

from offaxis.arrays import Array
from offaxis.config.section import DeltaR, Eta, NotNegative, Positive, Section
from offaxis.events.kinematics import NEUTRINOS, delta_r_squared, to_cartesian, to_collider
from offaxis.events.table import KINDS, PHOTON, Events

Bands = Sequence[Sequence[float]]
Resolutions = Annotated[Sequence[tuple[Eta, NotNegative]], MinLen(1)]
Efficiencies = Annotated[Sequence[tuple[Eta, Annotated[float, Interval(ge=0, le=1)]]], MinLen(1)]
Towers = Annotated[Sequence[tuple[Eta, Positive, Positive]], MinLen(1)]


@dataclass(frozen=True)
class Detector(Section):
    """Each band starts with the |eta| at which it ends. Nothing is seen past the last one."""

    constant_term: Annotated[float, Interval(ge=0, le=0.2)]
    stochastic_term: Resolutions  # (|eta|, a in sqrt(GeV))
    efficiency: Efficiencies  # (|eta|, probability)
    towers: Towers  # (|eta|, width in eta, width in phi in degrees)
    min_energy_gev: Positive
    isolation_delta_r: DeltaR
    isolation_max_ratio: NotNegative
    electron_efficiency: Efficiencies = ((2.0, 0.95), (2.5, 0.85))  # the calorimeter measures them
    muon_efficiency: Efficiencies = ((2.0, 0.99), (2.5, 0.95))
    muon_resolution: tuple[NotNegative, NotNegative] = (
        0.006,
        1e-5,
    )  # sigma / pT = a (+) b pT, with pT in GeV

    def measure(
        self, pt_gev: Array, eta: Array, phi: Array, rng: np.random.Generator, code: int = PHOTON
    ) -> tuple[Array, Array]:
        """The measured (n, 3) momenta of isolated particles of one kind, and which are seen."""
        bands = self._efficiencies[code]
        abs_eta = np.abs(eta)
        (efficiency,) = _look_up(bands, abs_eta)
        if code == KINDS["muon"]:
            pt_gev = pt_gev * np.exp(self._muon_spread(pt_gev) * rng.standard_normal(len(eta)))
            seen = (rng.random(len(eta)) < efficiency) & (abs_eta < bands[-1][0])
            seen &= pt_gev * np.cosh(eta) >= self.min_energy_gev
            return to_cartesian(pt_gev, eta, phi), seen
        (stochastic,) = _look_up(self.stochastic_term, abs_eta)
        eta_width, phi_width = _look_up(self.towers, abs_eta)
        phi_width *= math.pi / 180

        energy = pt_gev * np.cosh(eta)
        sigma = np.sqrt(energy * (self.constant_term**2 * energy + stochastic * stochastic))
        energy += sigma * rng.standard_normal(len(eta), np.float32)
        uniform = rng.random((3, len(eta)), np.float32)
        eta = (np.floor(eta / eta_width) + uniform[0]) * eta_width
        phi = (np.floor(phi / phi_width) + uniform[1]) * phi_width
        seen = (uniform[2] < efficiency) & (energy >= self.min_energy_gev)
        seen &= abs_eta < bands[-1][0]
        return to_cartesian(energy / np.cosh(eta), eta, phi), seen

    def reconstruct(self, events: Events, rng: np.random.Generator) -> Events:
        """What is seen of generator-level events, whose recoil is then the missing momentum.

        Neutrinos are dropped. Particles other than photons, electrons and muons pass unchanged.
        """
        pt, eta, phi = to_collider(events.momenta_gev)
        codes = np.abs(events.pdg_id)
        is_visible = ~np.isin(codes, NEUTRINOS)
        # Particles far too soft to be seen still count against the isolation of others.
        hard = events.four_momenta_gev[:, 0] > self.min_energy_gev / 2
        momenta, keep = events.momenta_gev.copy(), is_visible.copy()
        for code, bands in self._efficiencies.items():
            keep[codes == code] = False
            found = np.flatnonzero((codes == code) & hard & (np.abs(eta) < bands[-1][0]))
            momenta[found], seen = self.measure(pt[found], eta[found], phi[found], rng, code)
            cone_pt = self._cone_pt(events, found, is_visible * pt, eta, phi)
            keep[found] = seen & (cone_pt <= self.isolation_max_ratio * pt[found])
        return replace(events, momenta_gev=momenta).keep_particles(keep)

    def true_bounds(self, code: int, min_pt_gev: float, max_abs_eta: float) -> tuple[float, float]:
        """The true pT and |eta| that hold all that can be measured within these bounds.

        The margin in pT is four standard deviations, and 3% for shifts of the energy scale.
        """
        if code == KINDS["muon"]:
            spread = float(self._muon_spread(np.array(min_pt_gev)))
        else:
            stochastic = max(band[1] for band in self.stochastic_term)
            spread = math.hypot(self.constant_term, stochastic / math.sqrt(max(min_pt_gev, 1)))
        pt_gev = min_pt_gev * max(0.97 - 4 * spread - self.tower_size / 2, 0.3)
        acceptance = self._efficiencies[code][-1][0]
        abs_eta = acceptance if max_abs_eta >= acceptance else max_abs_eta + self.tower_size
        return round(pt_gev, 3), round(abs_eta, 3)

    def true_delta_r(self, min_delta_r: float) -> float:
        return round(max(min_delta_r - 2 * self.tower_size, 0), 3)

    @property
    def tower_size(self) -> float:
        return max(math.hypot(eta, math.radians(phi)) for _, eta, phi in self.towers)

    @property
    def _efficiencies(self) -> dict[int, Bands]:
        return {
            PHOTON: self.efficiency,
            KINDS["electron"]: self.electron_efficiency,
            KINDS["muon"]: self.muon_efficiency,
        }

    def _muon_spread(self, pt_gev: Array) -> Array:
        constant, per_gev = self.muon_resolution
        return np.hypot(constant, per_gev * pt_gev)

    def _cone_pt(self, events: Events, rows: Array, pt: Array, eta: Array, phi: Array) -> Array:
        """The pT of the other particles around each of `rows`."""
        owner = events.event_index[rows]
        first, counts = events.offsets[owner], events.counts[owner]
        cone_pt = np.zeros(len(rows))
        for slot in range(counts.max(initial=0)):
            other = first + np.minimum(slot, counts - 1)
            distance = delta_r_squared(eta[rows] - eta[other], phi[rows] - phi[other])
            close = (slot < counts) & (other != rows) & (distance < self.isolation_delta_r**2)
            cone_pt += close * pt[other]
        return cone_pt


def _look_up(bands: Bands, abs_eta: Array) -> list[Array]:
    """The values of each particle's band. Sums of steps are much faster than indexing."""
    values = [np.full_like(abs_eta, value) for value in bands[0][1:]]
    for inner, outer in pairwise(bands):
        beyond = (abs_eta >= inner[0]).astype(abs_eta.dtype)
        for value, before, after in zip(values, inner[1:], outer[1:], strict=True):
            value += beyond * (after - before)
    return values
