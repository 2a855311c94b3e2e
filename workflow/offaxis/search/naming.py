"""Names for the peaks that the fit has found. They change no significance.

A name needs the state's mass, width and charge, and a listed decay to the particles that were seen.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from offaxis.search import topology as topo
from offaxis.search.axes import Axis
from offaxis.search.pdg_decays import branching_fraction
from offaxis.search.pdg_particles import State, pdg_states, spelling, spellings
from offaxis.search.settings import Names
from offaxis.stats.spectra.measurement import Peak

MASS_SCALE_TOLERANCE = 0.005  # of the energy above threshold
WIDEST_RESOLUTION = 0.12  # FWHM over the energy above threshold
WIDTH_TOLERANCE = 1.6  # the factor by which a fitted width may miss a natural one
BROAD_WIDTH_TOLERANCE = 1.4
NARROW_STATE_GEV, SHARP_STATE_GEV = 0.06, 0.01  # natural widths
WELL_KNOWN_MASS_GEV = 0.0005  # its error
VAGUEST_MASS = 0.06  # the relative error of a state's mass, above which it would match anything
PROMINENT, PROMINENT_OF_B = 0.01, 5e-4  # branching fractions; a b hadron's are all small
# A hump of the continuum has a mass and a width too, so only a two-body state's chief decay counts.
BROAD_FRACTION, BROADEST_GEV = 0.2, 0.2
RARER_RIVAL = 0.02  # a state with less of the likeliest one's branching fraction is not named
LEPTONIC_BONUS = 16  # 1 / B(J/psi -> mu mu): analyses select such pairs, so they are not rare
# What a spectrum of an unknown final state may be named after, beside the user's own states.
USUAL_SUSPECTS = (
    *("eta", "rho", "omega", "phi", "K0S", "f2(1270)", "J/psi", "psi(2S)", "X(3872)", "X(6900)"),
    *("Upsilon(1S)", "Upsilon(2S)", "Upsilon(3S)", "Z", "H"),
)


@dataclass(frozen=True)
class Catalogue:
    names: Names

    @cached_property
    def states(self) -> list[State]:
        """The PDG's and the user's, less those that are hidden."""
        own, states = {spelling(name): name for name in self.names.known_states}, []
        for state in pdg_states():
            name = next((own[x] for x in spellings(state) if x in own), None)
            states.append(self._changed(state, name) if name else state)
        listed = {x for state in states for x in spellings(state)}
        states += [self._changed(State(own[x], 0.0), own[x]) for x in own if x not in listed]
        hidden = set(map(spelling, self.names.hidden))
        states = [x for x in states if x.mass_error_gev <= VAGUEST_MASS * x.mass_gev]
        return [state for state in states if not hidden & spellings(state)]

    def _changed(self, state: State, name: str) -> State:
        own = self.names.known_states[name]
        state = replace(state, name=name)
        if own.mass_gev:
            state = replace(state, mass_gev=own.mass_gev, mass_error_gev=0.0)
        if own.width_gev is not None:
            state = replace(state, least_width_gev=own.width_gev, greatest_width_gev=own.width_gev)
        return state

    def fraction(self, state: State, system: int) -> float:
        """How often the state decays so, of the decays that an analysis would select."""
        own, charge = self.names.known_states.get(state.name), topo.net_charge(system)
        for listed in map(topo.of_name, own.topologies or () if own else ()):
            own_charge = topo.net_charge(listed) or state.charge or 0
            if topo.counts(listed) == topo.counts(system) and charge in (None, own_charge):
                return 1.0
        if not state.family or (None not in (charge, state.charge) and charge != state.charge):
            return 0.0
        counts = topo.counts(system)
        has_tag = max(counts[: topo.LEPTON_KINDS]) >= 2 and sum(counts) > 2
        return branching_fraction(state.family, system) * (LEPTONIC_BONUS if has_tag else 1)

    def identify(self, axis: Axis, peak: Peak) -> tuple[State, ...]:
        """The states that the peak can be, nearest first. Several may be unresolved in it.

        The user's own states go before the PDG's.
        """
        fractions = {
            state: self._fraction_in(axis, state, peak)
            for state in self.states
            if _has_mass(state, axis, peak) and has_width(state, axis.threshold_gev, peak)
        }
        least = RARER_RIVAL * max(fractions.values(), default=0)
        named = [state for state, fraction in fractions.items() if fraction > least]
        named = [state for state in named if state.name in self.names.known_states] or named
        miss_gev = {state: abs(state.mass_gev - peak.mass_gev) for state in named}
        tie_gev = 2 * max(min(miss_gev.values(), default=0), peak.mass_error_gev)
        # Narrow states can share a peak. Of those that would fill it alone, the mass chooses.
        named = [
            state
            for state in named
            if state.greatest_width_gev < peak.width_gev / 2 or miss_gev[state] <= tie_gev
        ]
        return tuple(sorted(named, key=miss_gev.__getitem__))

    def _fraction_in(self, axis: Axis, state: State, peak: Peak) -> float:
        is_own = state.name in self.names.known_states
        if axis.system is None:
            return float(is_own or state.name in USUAL_SUSPECTS)
        fraction = self.fraction(state, axis.system)
        if is_own and axis.is_assumed and axis.scope:
            fraction = max(fraction, self.fraction(state, axis.scope))
        if axis.is_assumed and not axis.tag and fraction < PROMINENT / 2:
            return 0.0  # among so many hypotheses, a rare decay would match by chance
        is_dilepton = max(axis.counts[: topo.LEPTON_KINDS]) == sum(axis.counts) == 2
        if peak.kind == "broad" and not (is_own or is_dilepton):
            is_chief = fraction >= BROAD_FRACTION and axis.bodies == 2
            return fraction * (is_chief and state.least_width_gev < BROADEST_GEV)
        return fraction

    def is_expected(self, state: State, axis: Axis) -> bool:
        """Whether it is one of the few states that such a spectrum usually shows."""
        if axis.system is None or state.name in (*USUAL_SUSPECTS, *self.names.known_states):
            return True
        is_narrow = state.greatest_width_gev < NARROW_STATE_GEV
        return is_narrow and self.fraction(state, axis.system) >= PROMINENT

    def common(self, system: int, low_gev: float, high_gev: float) -> Iterator[State]:
        """The few well-known states in a range of mass that any sample may hold in that decay."""
        for state in self.states:
            is_known_well = state.mass_error_gev < WELL_KNOWN_MASS_GEV
            if low_gev < state.mass_gev < high_gev and is_known_well:
                if state.greatest_width_gev > NARROW_STATE_GEV:
                    continue
                is_b_hadron = state.mass_gev > 5 and not state.greatest_width_gev
                least = PROMINENT_OF_B if is_b_hadron else PROMINENT
                if state.greatest_width_gev > SHARP_STATE_GEV:
                    least = BROAD_FRACTION
                if self.fraction(state, system) >= least:
                    yield state


def _has_mass(state: State, axis: Axis, peak: Peak) -> bool:
    reach_gev = max(peak.sigma_gev, MASS_SCALE_TOLERANCE * (peak.mass_gev - axis.threshold_gev))
    if axis.system is None:  # with no final state to go by, only the mass can rule a name out
        reach_gev = max(peak.sigma_gev, MASS_SCALE_TOLERANCE * peak.mass_gev) / 2
    reach_gev = max(reach_gev, 2.5 * peak.mass_error_gev) + state.mass_error_gev
    is_allowed = state.mass_gev + state.greatest_width_gev > axis.threshold_gev
    return is_allowed and abs(state.mass_gev - peak.mass_gev) < reach_gev


def has_width(state: State, threshold_gev: float, peak: Peak) -> bool:
    """Resolution can only widen a state, and cannot make a broad structure of a narrow one."""
    least_gev, greatest_gev = (peak.width_gev + z * peak.width_error_gev for z in (-2, 2))
    if peak.kind == "broad":
        tolerance, resolution_gev = BROAD_WIDTH_TOLERANCE, 0.0
    else:
        tolerance = WIDTH_TOLERANCE
        resolution_gev = WIDEST_RESOLUTION * (peak.mass_gev - threshold_gev)
    greatest_gev = min(greatest_gev, 2 * peak.width_gev)  # a vague width is no match for any
    least_gev = max(least_gev, peak.width_gev / 2)
    is_wide_enough = greatest_gev >= state.least_width_gev / tolerance
    return is_wide_enough and least_gev < tolerance * state.greatest_width_gev + resolution_gev
