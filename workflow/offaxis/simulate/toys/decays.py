"""Decay chains that follow Lorentz-invariant phase space. Four-momenta are (4, events), in GeV."""

from collections.abc import Mapping

import numpy as np

from offaxis.arrays import Array
from offaxis.config.search import Decay
from offaxis.events.kinematics import boost
from offaxis.events.table import PHOTON
from offaxis.events.track_species import TRACKS

type Decays = Mapping[str, Decay]
STABLE = TRACKS | {"gamma": (PHOTON, 0, 0.0)}  # PDG code, charge, mass
LINE_SHAPE_REACH = 10  # a Breit-Wigner is cut off this many widths from its pole


def final_state(name: str, decays: Decays) -> list[str]:
    """The particles that a decay ends in, in the order in which `decay` returns them."""
    if name in STABLE:
        return [name]
    return [track for child in decays[name].to for track in final_state(child, decays)]


def draw_masses_gev(name: str, decays: Decays, size: int, rng: np.random.Generator) -> Array:
    if name in STABLE:
        return np.full(size, STABLE[name][2])
    state = decays[name]
    if law := state.power_law:
        (low, high), power = law.range_gev, 1 - law.index
        if power == 0:
            return low * (high / low) ** rng.random(size)
        return (low**power + rng.random(size) * (high**power - low**power)) ** (1 / power)
    if gamma := state.above_threshold:
        threshold = sum(draw_masses_gev(child, decays, size, rng) for child in state.to)
        return threshold + rng.gamma(gamma.shape, gamma.scale_gev, size)
    assert state.mass_gev
    reach = np.arctan(2 * LINE_SHAPE_REACH)
    offsets = np.tan(rng.uniform(-reach, reach, size))
    return state.mass_gev + state.width_gev / 2 * offsets


def decay(
    name: str, decays: Decays, parent: Array, mass_gev: Array, rng: np.random.Generator
) -> list[Array]:
    """The four-momentum of each final particle; NaN where the masses drawn forbid the decay."""
    if name in STABLE:
        return [parent]
    children = decays[name].to
    masses = np.array([draw_masses_gev(child, decays, len(mass_gev), rng) for child in children])
    momenta = phase_space(parent, mass_gev, masses, rng)
    return [
        track
        for child, momentum, mass in zip(children, momenta, masses, strict=True)
        for track in decay(child, decays, momentum, mass, rng)
    ]


def phase_space(
    parent: Array, mass_gev: Array, masses_gev: Array, rng: np.random.Generator
) -> list[Array]:
    """Unweighted n-body decays, as a chain of isotropic two-body ones (Raubold and Lynch)."""
    systems = _subsystem_masses(mass_gev, masses_gev, rng)
    momenta = []
    for last in range(len(masses_gev) - 1, 0, -1):
        size = _breakup_momentum(systems[last], systems[last - 1], masses_gev[last])
        direction = rng.normal(size=(3, len(size)))
        momentum = direction * (size / np.linalg.norm(direction, axis=0))
        at_rest = np.vstack([np.hypot(size, masses_gev[last]), momentum])
        momenta.append(boost(at_rest, parent, systems[last]))
        parent = parent - momenta[-1]
    return [parent, *reversed(momenta)]


def _breakup_momentum(mass: Array, first: Array, second: Array) -> Array:
    product = (mass**2 - (first + second) ** 2) * (mass**2 - (first - second) ** 2)
    return np.sqrt(np.maximum(product, 0)) / (2 * mass)


def _subsystem_masses(mass: Array, masses: Array, rng: np.random.Generator) -> Array:
    """The mass of the first 1, 2, ... n children, with density ∏ p* by accept and reject.

    A rejected event keeps its parent's mass, so that the mass spectrum stays as it was drawn.
    """
    floors = np.cumsum(masses, axis=0)
    free = np.where(mass > floors[-1], mass - floors[-1], np.nan)
    systems = floors + free
    systems[0] = masses[0]
    ceiling = _breakup_momentum(floors[1:] + free, floors[:-1], masses[1:]).prod(axis=0)
    pending = np.flatnonzero((free > 0) & (len(masses) > 2))
    while len(pending):
        shares = np.sort(rng.random((len(masses) - 2, len(pending))), axis=0)
        systems[1:-1, pending] = floors[1:-1, pending] + shares * free[pending]
        trial = systems[:, pending]
        weight = _breakup_momentum(trial[1:], trial[:-1], masses[1:, pending]).prod(axis=0)
        pending = pending[rng.random(len(pending)) * ceiling[pending] > weight]
    return systems
