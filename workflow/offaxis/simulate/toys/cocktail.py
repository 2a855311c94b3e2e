"""Toy samples of exclusive events: a mixture of decays, seen by a simple tracker."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.config.search import Production, Tracker
from offaxis.errors import InputError
from offaxis.events.table import Events, concatenate
from offaxis.simulate.toys.decays import STABLE, Decays, decay, draw_masses_gev, final_state

BATCH_EVENTS = 200_000
DRAWS_IN_CACHE = 20_000
MIN_ACCEPTANCE = 1e-3


@dataclass(frozen=True)
class Cocktail:
    decays: Decays
    production: Production
    detector: Tracker

    def batches(self, counts: Mapping[str, int], rng: np.random.Generator) -> Iterator[Events]:
        """`counts` accepted events of each decay, in batches of the same make-up."""
        parts = sum(counts.values()) // BATCH_EVENTS + 1
        for part in range(parts):
            yield self.sample({name: (n + part) // parts for name, n in counts.items()}, rng)

    def sample(self, counts: Mapping[str, int], rng: np.random.Generator) -> Events:
        """`counts` accepted events of each decay, in random order."""
        events = concatenate([self.accepted(name, n, rng) for name, n in counts.items()])
        order = rng.permutation(len(events))
        tracks = np.argsort(np.repeat(np.argsort(order), events.counts), kind="stable")
        return Events(
            events.counts[order],
            events.pdg_id[tracks],
            events.charge[tracks],
            events.momenta_gev[tracks],
            events.mass_gev[tracks],
            {name: column[order] for name, column in events.columns.items()},
        )

    def accepted(self, name: str, count: int, rng: np.random.Generator) -> Events:
        """`count` events of one decay with every particle inside the acceptance."""
        momenta, masses, drawn, kept = [], [], 0, 0
        particles = final_state(name, self.decays)
        is_photon = np.array(particles) == "gamma"
        while not drawn or kept < count:
            size = min(int(1.1 * (count - kept) * (drawn + 2) / (kept + 1)) + 200, DRAWS_IN_CACHE)
            mass = draw_masses_gev(name, self.decays, size, rng)
            tracks = decay(name, self.decays, self._produce(mass, rng), mass, rng)
            measured, inside = self._measure(np.stack(tracks, axis=-1)[1:], is_photon, rng)
            momenta.append(measured)
            masses.append(mass[inside])
            drawn, kept = drawn + size, kept + len(measured)
            if kept + 20 < MIN_ACCEPTANCE * drawn:
                raise InputError(
                    f"config, search.decays.{name}: only {kept} of {drawn} decays are seen. Check "
                    "that it is heavier than its products, and the cuts of search.detector."
                )
        species = zip(*(STABLE[particle] for particle in particles), strict=True)
        pdg_id, charge, track_mass = (np.tile(column, count) for column in species)
        columns = {
            "weight": np.ones(count, np.float32),
            "label": np.full(count, name),
            "true_mass_gev": np.concatenate(masses)[:count].astype(np.float32),
        }
        flat = np.concatenate(momenta)[:count].reshape(-1, 3)
        return Events(np.full(count, len(tracks)), pdg_id, charge, flat, track_mass, columns)

    def _produce(self, mass_gev: Array, rng: np.random.Generator) -> Array:
        size, model = len(mass_gev), self.production
        coherent = rng.random(size) < model.coherent_fraction
        scale = np.where(coherent, model.coherent_pt_gev, model.incoherent_pt_gev)
        px, py = rng.normal(size=(2, size)) * scale  # a Rayleigh pT
        rapidity = rng.normal(0, model.rapidity_sigma, size)
        transverse = np.sqrt(mass_gev**2 + px**2 + py**2)
        return np.array([transverse * np.cosh(rapidity), px, py, transverse * np.sinh(rapidity)])

    def _measure(
        self, momenta: Array, is_photon: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Smear (3, events, tracks). Return the accepted (events, tracks, 3), and their mask."""
        (px, py, pz), tracker = momenta.astype(np.float32), self.detector
        noise = rng.standard_normal(momenta.shape, np.float32)
        size = np.sqrt(px**2 + py**2 + pz**2) * tracker.momentum_scale
        resolution = np.where(is_photon, tracker.photon_resolution, tracker.momentum_resolution)
        size *= 1 + resolution.astype(np.float32) * noise[0]
        theta = np.arctan2(np.hypot(px, py), pz) + tracker.angle_resolution_rad * noise[1]
        phi = np.arctan2(py, px) + tracker.angle_resolution_rad * noise[2]
        pt, cosine = size * np.sin(theta), np.cos(theta)
        is_hard = np.where(is_photon, size > tracker.min_photon_energy_gev, pt > tracker.min_pt_gev)
        seen = is_hard & (np.abs(cosine) < np.tanh(tracker.max_abs_eta))
        inside = seen.all(axis=1)
        measured = np.stack([pt * np.cos(phi), pt * np.sin(phi), size * cosine], axis=-1)
        return measured[inside], inside


def event_counts(shares: Mapping[str, float], events: int) -> dict[str, int]:
    """Split `events` in proportion to the shares."""
    edges = np.rint(np.cumsum([0, *shares.values()]) / sum(shares.values()) * events)
    return dict(zip(shares, np.diff(edges).astype(int).tolist(), strict=True))
