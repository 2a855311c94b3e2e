"""Names for the peaks that the fit has found. They change no significance."""

from collections.abc import Mapping
from typing import Any

from offaxis.search import topology as topo
from offaxis.search.spectra import Axis
from offaxis.stats.spectra.measurement import Peak

MASS_SCALE_TOLERANCE = 0.01  # of the energy above threshold
WIDEST_RESOLUTION = 0.12  # FWHM over the energy above threshold


def name_state(axis: Axis, peak: Peak, states: Mapping[str, Any]) -> str:
    """The known neutral states of this topology with the peak's mass and width, nearest first."""
    if axis.topology is not None and topo.net_charge(axis.topology):
        return ""
    energy_gev = peak.mass_gev - axis.threshold_gev
    reach_gev = max(peak.sigma_gev, 2 * peak.mass_error_gev, MASS_SCALE_TOLERANCE * energy_gev)
    distances = {}
    for name, state in states.items():
        decays_so = axis.topology is None or topo.content(axis.topology) in state["topologies"]
        natural_gev, distance_gev = (
            state.get("width_gev", 0),
            abs(state["mass_gev"] - peak.mass_gev),
        )
        has_mass = distance_gev < reach_gev + natural_gev / 2
        if decays_so and has_mass and _has_width(peak, natural_gev, energy_gev):
            distances[name] = distance_gev
    return " + ".join(sorted(distances, key=distances.__getitem__))


def _has_width(peak: Peak, natural_gev: float, energy_gev: float) -> bool:
    """Resolution can only widen a state, and cannot make a broad structure of a narrow one."""
    if peak.width_gev + 3 * peak.width_error_gev < natural_gev / 2:
        return False
    if peak.kind == "broad":
        return peak.width_gev < 2 * natural_gev
    return (
        peak.width_gev - 2 * peak.width_error_gev < 2 * natural_gev + WIDEST_RESOLUTION * energy_gev
    )
