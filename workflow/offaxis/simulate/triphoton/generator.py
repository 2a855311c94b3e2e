"""The built-in generator: weighted mu+ mu- -> 3 photon events, through the detector."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.kinematics import to_cartesian
from offaxis.events.table import NAMED_WEIGHT_PREFIX, PHOTON, Events, concatenate
from offaxis.simulate.beams import PB_GEV2, Beams, Radiation
from offaxis.simulate.detector import Detector
from offaxis.simulate.triphoton import couplings
from offaxis.simulate.triphoton.amplitudes import squared_amplitudes
from offaxis.simulate.triphoton.importance import CELLS, Grid
from offaxis.simulate.triphoton.phase_space import Cuts, Points, map_hypercube

TRIALS_IN_CACHE = 16384
PILOT_TRIALS = 16 * TRIALS_IN_CACHE
BATCH_EVENTS = 125_000
# How much the sampling favours the operators' phase space, against 1 for the SM's.
SIGNAL_EMPHASIS = {"training": 0.3, "scan": 0.8, "signal": 10.0}


@dataclass(frozen=True)
class Generator:
    sqrt_s_tev: float
    cuts: Cuts
    detector: Detector
    signal_emphasis: float
    beam_codes: tuple[int, int] = (-13, 13)
    polarisations: tuple[float, float] = (0.0, 0.0)
    isr: bool = False

    @cached_property
    def _beams(self) -> Beams:
        return Beams(1000 * self.sqrt_s_tev, self.beam_codes, self.polarisations, self.isr)

    @property
    def _columns(self) -> list[str]:
        basis = couplings.RADIATIVE_BASIS if self.isr else couplings.BASIS
        return ["weight", *(NAMED_WEIGHT_PREFIX + name for name in basis)]

    def generate(self, events: int, seed: int, metadata: dict[str, Any]) -> Iterator[Events]:
        """Batches of events whose weights sum to the cross section in pb. Fills `metadata`."""
        if not any(self._beams.chirality_weights):
            raise InputError(
                f"Beams with the polarisations {list(self.polarisations)} do not annihilate into "
                "photons. Give them opposite signs, or less than full polarisation."
            )
        rng = np.random.default_rng(seed)
        terms = couplings.radiative_terms if self.isr else couplings.terms
        cross_section_pb = 0.0
        for start in range(0, events, BATCH_EVENTS):
            batch = self._batch(min(BATCH_EVENTS, events - start), events, rng)
            cross_section_pb += batch.columns["weight"].sum(dtype=np.float64)
            yield batch
        metadata.update(
            source=f"built-in generator at {self.sqrt_s_tev:g} TeV, {self.cuts}, seed {seed}",
            level="reconstructed",
            cross_section_pb=cross_section_pb,
            terms=terms(self.sqrt_s_tev, self._beams.chirality_weights),
        )

    def _batch(self, size: int, total: int, rng: np.random.Generator) -> Events:
        chunks, trials, missing = [], 0, size
        while missing:
            unit, cells = self._grid.draw(TRIALS_IN_CACHE, rng)
            if radiation := self._beams.radiation:
                points, kept, weights = self._radiated(unit, radiation, rng)
            else:
                points, kept = map_hypercube(unit, 1000 * self.sqrt_s_tev, self.cuts)
                weights = self._weights_pb(points)
            chunk = self._observe(points, weights * self._grid.inverse_density[cells[kept]], rng)
            if len(chunk) >= missing:
                chunks.append(chunk.keep_events(np.arange(len(chunk)) < missing))
                trials += int(kept[missing - 1]) + 1
            else:
                chunks.append(chunk)
                trials += TRIALS_IN_CACHE
            missing -= len(chunks[-1])
        batch = concatenate(chunks)
        for name in self._columns:
            batch.columns[name] *= size / total / trials
        batch.columns["weight"] *= sum(self._beams.chirality_weights) / 2
        return batch

    def _radiated(
        self, unit: Array, radiation: Radiation, rng: np.random.Generator
    ) -> tuple[Points, Array, Array]:
        """After both beams have radiated: points in the laboratory, their indices and weights."""
        sqrt_s_gev, size = 1000 * self.sqrt_s_tev, unit.shape[1]
        least_share = min(
            3 * self.cuts.min_pt_gev / sqrt_s_gev / math.exp(self.cuts.max_abs_eta), 0.5
        )
        (first, first_weight), (second, second_weight) = (
            radiation.draw(size, least_share, rng) for _ in range(2)
        )
        share, rapidity = first * second, np.log(first / second) / 2
        points, kept = map_hypercube(unit, sqrt_s_gev * np.sqrt(share), self.cuts, rapidity)
        share = share[kept]
        sm, *basis = self._weights_pb(points) * (first_weight * second_weight)[kept] / share
        # An operator's amplitude grows as s^2 relative to the SM's.
        grown = dict(zip(couplings.BASIS, basis * share ** np.array([[2], [4], [4]]), strict=True))
        parts = couplings.propagator_parts(share * sqrt_s_gev**2)
        splits = (column.rpartition("_") for column in couplings.RADIATIVE_BASIS)
        weights = np.array([sm, *(grown[name] * parts[x] for name, _, x in splits)], np.float32)
        pt, eta = points.pt * np.sqrt(share), points.eta + rapidity[kept]
        return replace(points, pt=pt.astype(np.float32), eta=eta.astype(np.float32)), kept, weights

    def _weights_pb(self, points: Points) -> Array:
        boost = np.exp(points.eta)
        a, b = points.pt / boost, points.pt * boost
        flux = PB_GEV2 / (2 * (1000 * self.sqrt_s_tev) ** 2)
        return squared_amplitudes(a, b, 1 - a - b) * (points.volume * flux)

    def _observe(self, points: Points, weights: Array, rng: np.random.Generator) -> Events:
        """Orient each event at random, and pass it through the detector."""
        size = len(points.volume)
        uniform = rng.random((3, size), np.float32) - 0.5
        mirror_z, mirror_y = np.copysign(np.float32(1), uniform[:2])
        pt, eta, phi = (
            np.stack(list(x), axis=1).ravel()
            for x in (
                points.pt * (1000 * self.sqrt_s_tev),
                points.eta * mirror_z,
                points.phi * mirror_y + 2 * math.pi * uniform[2],
            )
        )
        measured, seen = self.detector.measure(pt, eta, phi, rng)
        momenta = measured.compress(seen, axis=0)
        found = seen.view(np.int8)
        return Events(
            counts=found[0::3] + found[1::3] + found[2::3],
            pdg_id=np.full(len(momenta), PHOTON, np.int32),
            charge=np.zeros(len(momenta), np.int8),
            momenta_gev=momenta,
            mass_gev=np.zeros(len(momenta), np.float32),
            columns={
                **dict(zip(self._columns, weights, strict=True)),
                "true_momenta_gev": to_cartesian(pt, eta, phi).reshape(size, 9),
            },
        )

    @cached_property
    def _grid(self) -> Grid:
        """Adapted to the SM and the operators together, by a pilot run with a fixed seed."""
        rng, uniform = np.random.default_rng(0), Grid.from_importance(np.ones(CELLS))
        cells, weights = [], []
        for _ in range(PILOT_TRIALS // TRIALS_IN_CACHE):
            unit, drawn = uniform.draw(TRIALS_IN_CACHE, rng)
            points, kept = map_hypercube(unit, 1000 * self.sqrt_s_tev, self.cuts)
            cells.append(drawn[kept])
            weights.append(self._weights_pb(points))
        sm, _, mixed, equal = np.hstack(weights).astype(np.float64)
        if len(sm) < PILOT_TRIALS / 1000:
            raise InputError(
                f"At {self.sqrt_s_tev:g} TeV the cuts leave no events to generate ({self.cuts}). "
                "Loosen the selection or training_cuts."
            )
        signal = self.signal_emphasis * (mixed + equal) / (mixed + equal).sum()
        return Grid.adapted(np.concatenate(cells), (sm / sm.sum()) ** 2 + signal**2)


@dataclass(frozen=True)
class Generation:
    """One job's share of a sample."""

    generator: Generator
    events: int
    seed: int
