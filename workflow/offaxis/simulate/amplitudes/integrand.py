"""The differential cross section of one final state, as weights for every monomial."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.kinematics import NEUTRINOS, invariant_mass
from offaxis.events.table import Events
from offaxis.simulate.amplitudes.channels import Legs, Peak, channels_of, decays, even_channel
from offaxis.simulate.amplitudes.diagrams import Process, Subprocess
from offaxis.simulate.amplitudes.kernel import Kernel, Tape
from offaxis.simulate.amplitudes.mappings import Collider, Points
from offaxis.simulate.amplitudes.sampler import Sampler
from offaxis.simulate.amplitudes.tape import record_form
from offaxis.simulate.beams import PB_GEV2, Beams
from offaxis.simulate.generator_cuts import GeneratorCuts

WINDOW_WIDTHS = 15  # MadEvent's `bwcutoff`
PROBES = 16
Z_MASS_GEV = 91.188


@dataclass(frozen=True)
class Integrand:
    codes: Sequence[int]  # of the final particles
    charges: Sequence[float]
    chains: dict[Legs, Peak]
    collider: Collider
    cuts: GeneratorCuts
    tape: Tape

    def in_laboratory(self, points: Points) -> Array:
        """The final (particles, 4, events) momenta, boosted by the beams' unequal losses."""
        momenta = points.momenta[2:].copy()
        if radiation := self.collider.radiation:
            first, second = radiation.kept_share(points.radiated)
            cosh, sinh = np.array([first + second, first - second]) / np.sqrt(4 * first * second)
            energy, pz = momenta[:, 0], momenta[:, 3]
            momenta[:, 0], momenta[:, 3] = cosh * energy + sinh * pz, sinh * energy + cosh * pz
        return momenta

    def events(self, points: Points) -> Events:
        """With no weights yet."""
        momenta = self.in_laboratory(points)
        size = momenta.shape[-1]
        return Events(
            counts=np.full(size, len(momenta)),
            pdg_id=np.tile(np.array(self.codes, np.int32), size),
            charge=np.tile(np.trunc(self.charges).astype(np.int8), size),
            momenta_gev=momenta[:, 1:].transpose(2, 0, 1).reshape(-1, 3).astype(np.float32),
            mass_gev=np.tile(np.array(self.collider.masses_gev[2:], np.float32), size),
        )

    def within_cuts(self, points: Points) -> Points:
        decayed = {leg - 2 for legs in self.chains for leg in legs}
        # A massless b is a jet to the cuts, as it is to MadEvent.
        masses = self.collider.masses_gev[2:]
        codes = [1 if abs(x) == 5 and not m else x for x, m in zip(self.codes, masses, strict=True)]
        passes = self.cuts.passes(codes, self.in_laboratory(points), decayed)
        widths = self.cuts.run_card.get("bwcutoff", WINDOW_WIDTHS)
        for legs, peak in self.chains.items():
            mass_gev = invariant_mass(points.momenta[list(legs)].sum(axis=0))
            passes &= np.abs(mass_gev - peak.mass_gev) < widths * peak.width_gev
        return points.take(np.flatnonzero(passes))

    def weights_pb(self, kernel: Kernel, points: Points, density: Array) -> Array:
        """(pairs k <= l, events): Q_kl over the flux and the density of the points."""
        form = kernel.run(self.tape, np.moveaxis(points.momenta, -1, 0)).real
        first, second = points.momenta[:2]
        factor = PB_GEV2 / (4 * first[3] * (first[0] + second[0]) * density)
        if radiation := self.collider.radiation:
            factor *= radiation.weight(points.radiated).prod(axis=0)
        return form * factor


def pairs_of(operators: int) -> list[tuple[int, int]]:
    """The rows of `Integrand.weights_pb`. Index 0 is the SM."""
    return list(combinations_with_replacement(range(operators + 1), 2))


def running_alpha_s(at_z_mass: float, scale_gev: float) -> float:
    """At two loops with five flavours, as in MadEvent."""
    b0, b1 = 23 / (12 * math.pi), 29 / (23 * math.pi)
    leading = 1 / at_z_mass + 2 * b0 * math.log(scale_gev / Z_MASS_GEV)
    alpha_s = 1 / leading
    for _ in range(10):
        alpha_s = 1 / (leading + b1 * math.log((1 / alpha_s + b1) / (1 / at_z_mass + b1)))
    return alpha_s


def integrands_of(
    process: Process, kernel: Kernel, beams: Beams, cuts: GeneratorCuts
) -> list[tuple[Integrand, Sampler]]:
    """One for each final state that is open at this energy, with a sampler yet to be adapted."""
    parameters, found = process.parameters, []
    alpha_s = running_alpha_s(parameters.alpha_s, beams.sqrt_s_gev)
    for members in _final_states(process, beams):
        subprocesses = list({id(x): x for x, _ in members}.values())
        copies = Counter(id(subprocess) for subprocess, _ in members)
        first, flavour = members[0]
        masses_gev = [abs(parameters.gev(name)) for name in first.mass_names]
        collider = Collider(beams.sqrt_s_gev, masses_gev, beams.radiation)
        if collider.threshold_gev(collider.final) >= beams.sqrt_s_gev:
            continue
        channels = channels_of(subprocesses, parameters, beams.radiation is not None)
        sampler = Sampler.even(collider, channels)
        probes = _probes(sampler)
        tape = record_form(
            [(subprocess, copies[id(subprocess)]) for subprocess in subprocesses],
            parameters,
            alpha_s,
            beams.polarisations,
            len(process.operators),
            kernel,
            probes,
        )
        codes, charges = first.flavours[flavour][2:], first.charges[flavour][2:]
        chains = decays(first, parameters)
        found.append((Integrand(codes, charges, chains, collider, cuts, tape), sampler))
    return found


def _probes(sampler: Sampler) -> Array:
    """Momenta at the full energy, far from any pole, at which nothing vanishes by chance."""
    collider = Collider(sampler.collider.sqrt_s_gev, sampler.collider.masses_gev, None)
    points = Sampler.even(collider, [even_channel(collider.final)]).draw(
        PROBES, np.random.default_rng(0)
    )
    return np.moveaxis(points.momenta, -1, 0)


def _final_states(process: Process, beams: Beams) -> list[list[tuple[Subprocess, int]]]:
    """Subprocesses, with an index into their flavours, grouped by what a detector sees."""
    groups = defaultdict(list)
    for subprocess in process.subprocesses:
        masses = tuple(abs(process.parameters.gev(name)) for name in subprocess.mass_names)
        chains = tuple(sorted(decays(subprocess, process.parameters).items()))
        for index, codes in enumerate(subprocess.flavours):
            if tuple(codes[:2]) != beams.codes:
                raise InputError(
                    f"{' and '.join(process.lines)} starts with the particles {codes[0]} and "
                    f"{codes[1]}, but the beams are {beams.codes[0]} and {beams.codes[1]}. Start "
                    "each process line with the study's beams, in their order."
                )
            groups[tuple(map(_as_seen, codes[2:])), masses, chains].append((subprocess, index))
    return list(groups.values())


def _as_seen(code: int) -> int:
    if abs(code) in NEUTRINOS:
        return NEUTRINOS[0]
    return int(math.copysign(1, code)) if abs(code) <= 3 else code
