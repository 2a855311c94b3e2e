"""The momenta in a file against the collision energy: a wrong unit, or a file of another energy."""

from dataclasses import dataclass, field

import numpy as np

from offaxis.arrays import Array
from offaxis.config.samples import Sample
from offaxis.errors import InputError
from offaxis.events.kinematics import invariant_mass
from offaxis.events.table import MISSING, Events
from offaxis.limits.selection import Candidates, Selector

EXAMINED_EVENTS = 20_000
# (factor over the collision energy, share of events, further events) that no resolution explains.
TOO_HIGH = ((1.1, 0.5, 5), (1.5, 0.05, 5), (10.0, 0.1, 0))
JET_SLACK = 1.5  # a jet may hold another object again, or lose a neutrino
BALANCED = 0.05  # of |sum of momenta| / energy, and of the spread of such events' energies
FEWEST_EVENTS = 10
IN_TEV = 0.0012  # of the collision energy


@dataclass
class EnergyCheck:
    """Sees the first events of a file, as they are before our detector."""

    row: Sample
    selector: Selector
    needed_gev: list[Array] = field(default_factory=list)
    totals_gev: list[Array] = field(default_factory=list)  # E, px, py, pz; and the particles

    def add(self, events: Events) -> None:
        if sum(map(len, self.totals_gev)) < EXAMINED_EVENTS:
            events = events.slice(0, min(len(events), EXAMINED_EVENTS))
            found = self.selector.candidates(events, in_region=False)
            self.needed_gev.append(_needed_gev(found, self.selector.visible))
            seen = events.keep_particles(events.pdg_id != MISSING)
            sums = [np.bincount(seen.event_index, x, len(seen)) for x in seen.four_momenta_gev.T]
            self.totals_gev.append(np.column_stack([*sums, seen.counts]))

    def require(self) -> None:
        if "energy" in self.row.unchecked:
            return
        sqrt_s_gev = 1000 * self.selector.sqrt_s_tev
        has_jets = any(x.startswith(("jet", "tau")) for x in self.selector.selection.objects)
        slack = JET_SLACK if has_jets else 1
        needed_gev = np.concatenate(self.needed_gev)
        for factor, share, further in TOO_HIGH:
            beyond = needed_gev[needed_gev > factor * slack * sqrt_s_gev]
            if len(beyond) > share * len(needed_gev) + further:
                raise self._error(
                    f"{len(beyond) / len(needed_gev):.0%} of its events need more energy, about "
                    f"{np.median(beyond) / 1000:.3g} TeV",
                    unit="MeV",
                )
        totals_gev = np.concatenate(self.totals_gev)
        totals_gev = totals_gev[totals_gev[:, 0] > 0]
        if len(totals_gev) and totals_gev[:, 0].max() < IN_TEV * sqrt_s_gev:
            raise self._error(f"no event has over {totals_gev[:, 0].max():.3g} GeV", unit="TeV")
        whole_gev = _energy_of_whole_events_gev(totals_gev)
        if whole_gev and whole_gev * TOO_HIGH[0][0] * slack < sqrt_s_gev:
            raise self._error(
                f"its events conserve momentum and have {whole_gev / 1000:.3g} TeV", unit="TeV"
            )

    def _error(self, finding: str, unit: str) -> InputError:
        return InputError(
            f"{self.row.described}: sqrt_s_tev is {self.selector.sqrt_s_tev:g}, but {finding}. "
            f"If a table's momenta are in {unit}, write unit={unit} under `columns` in the sheet; "
            "if not, correct the energy or the path."
        )


def _needed_gev(found: Candidates, visible: list[int]) -> Array:
    """The least collision energy that makes these objects, in any frame along the beams."""
    total = found.momenta_gev[visible].sum(axis=0, dtype=np.float64)
    return np.maximum(invariant_mass(total.T), 2 * found.collider[0][visible].max(axis=0))


def _energy_of_whole_events_gev(totals_gev: Array) -> float | None:
    """If most events are at rest and have one energy, nothing is missing and it is the beams'."""
    energy_gev = totals_gev[:, 0]
    # Many particles balance by chance, to about 1 / sqrt(their number).
    allowed = np.minimum(BALANCED, 0.3 / np.sqrt(totals_gev[:, 4]))
    at_rest_gev = energy_gev[np.linalg.norm(totals_gev[:, 1:4], axis=1) < allowed * energy_gev]
    if len(at_rest_gev) < max(FEWEST_EVENTS, len(totals_gev) / 2):
        return None
    low, median, high = np.quantile(at_rest_gev, [0.25, 0.5, 0.75])
    return float(median) if high - low < BALANCED * median else None
