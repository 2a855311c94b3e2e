"""The bump scan over all spectra of a dataset, with one look-elsewhere correction for them all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.search import topology as topo
from offaxis.search.spectra import Axis, entries
from offaxis.search.tracks import Described
from offaxis.stats.spectra import bumps
from offaxis.stats.spectra.windows import sigma

MIN_DATASET_EVENTS = 200
MIN_SPECTRUM_EVENTS = 8  # fewer cannot be significant even with empty sidebands
MAX_LISTED_EVENTS = 100_000  # of one bump
MASS_SCALE_TOLERANCE = 0.01  # of the energy above threshold, in naming a bump
BUMP_COLUMNS = (
    *("channel", "variable", "mass_gev", "excess", "local_sigma", "global_sigma", "known_as"),
    *("mass_error_gev", "excess_error", "sigma_gev", "window_low_gev", "window_high_gev"),
    *("observed", "background", "bump"),
)


@dataclass(frozen=True)
class Hunt:
    spectra: dict[Axis, Array]
    scans: dict[Axis, bumps.Scan]  # of the spectra with enough events
    trials: int

    @classmethod
    def run(cls, spectra: dict[Axis, Array]) -> "Hunt":
        enough = _count_events(spectra) >= MIN_DATASET_EVENTS
        searched = {a: n for a, n in spectra.items() if enough and n.sum() >= MIN_SPECTRUM_EVENTS}
        trials = sum(map(bumps.count_windows, searched.values()))
        return cls(spectra, {axis: bumps.scan(n, trials) for axis, n in searched.items()}, trials)

    def global_sigma(self, window: bumps.Window) -> float:
        return float(sigma(bumps.global_log_p(window.log_p, self.trials)))

    def bump_table(self, known_states: Mapping[str, Any]) -> pd.DataFrame:
        """One row a state and topology, from the spectrum in which it is most significant."""
        found = [(axis, peak) for axis, scan in self.scans.items() for peak in scan.peaks]
        listed: list[tuple[list[Axis], dict[str, Any]]] = []  # with the spectra that show it
        for axis, peak in sorted(found, key=lambda item: item[1].window.log_p):
            row = self.describe(axis, peak, known_states)
            if same := [axes for axes, other in listed if _same_state(axis, row, axes, other)]:
                same[0].append(axis)
            else:
                listed.append(([axis], row | {"bump": len(listed) + 1}))
        return pd.DataFrame([row for _, row in listed], columns=BUMP_COLUMNS)

    def describe(
        self, axis: Axis, peak: bumps.Peak, known_states: Mapping[str, Any]
    ) -> dict[str, Any]:
        mass, scale = axis.mass_gev(peak.centre), axis.gev_per_bin(peak.centre)
        blur = max(peak.width, 2 * peak.centre_error) * scale
        return {
            "channel": axis.name,
            "variable": axis.variable,
            "mass_gev": mass,
            "excess": peak.events,
            "local_sigma": float(sigma(peak.window.log_p)),
            "global_sigma": self.global_sigma(peak.window),
            "known_as": name_state(axis, mass, blur, known_states),
            "mass_error_gev": peak.centre_error * scale,
            "excess_error": peak.events_error,
            "sigma_gev": peak.width * scale,
            "window_low_gev": axis.mass_gev(peak.window.start),
            "window_high_gev": axis.mass_gev(peak.window.stop),
            "observed": int(peak.window.observed),
            "background": peak.window.background,
        }

    def channel_table(self) -> pd.DataFrame:
        """Every spectrum: whether it was searched, and its largest excess besides the bumps."""
        rows = []
        for axis, counts in self.spectra.items():
            row = {"channel": axis.name, "variable": axis.variable, "events": int(counts.sum())}
            row["status"] = "searched" if axis in self.scans else "too few events to search"
            if axis in self.scans and (window := self.scans[axis].largest_other):
                row["next_excess_mass_gev"] = axis.mass_gev((window.start + window.stop) / 2)
                row["next_excess_local_sigma"] = float(sigma(window.log_p))
            rows.append(row)
        columns = ["channel", "variable", "events", "status"]
        return pd.DataFrame(
            rows, columns=[*columns, "next_excess_mass_gev", "next_excess_local_sigma"]
        )

    def status(self) -> str:
        events = _count_events(self.spectra)
        if not self.scans:
            return (
                f"too few events to search for bumps: {events} with two or more tracks, where "
                f"{MIN_DATASET_EVENTS} are needed, and {MIN_SPECTRUM_EVENTS} in one channel"
            )
        return f"searched {events} events in {len(self.scans)} spectra and {self.trials} windows"


def name_state(axis: Axis, mass_gev: float, blur_gev: float, states: Mapping[str, Any]) -> str:
    """The known neutral states of this topology that lie under the peak, nearest first."""
    if topo.net_charge(axis.topology):
        return ""
    reach = max(blur_gev, MASS_SCALE_TOLERANCE * (mass_gev - axis.threshold_gev))
    distances = {
        name: abs(state["mass_gev"] - mass_gev)
        for name, state in states.items()
        if topo.content(axis.topology) in state["topologies"]
        and abs(state["mass_gev"] - mass_gev) < reach + state.get("width_gev", 0) / 2
    }
    return " + ".join(sorted(distances, key=distances.__getitem__))


def events_in_bumps(
    table: pd.DataFrame, batches: Iterable[tuple[Array, Described]], tags: Mapping[str, Any]
) -> pd.DataFrame:
    """The events, signal and background alike, in the window of each bump."""
    columns = ["bump", "event", "channel", "mass_gev", "known_as"]
    parts, room = [], dict.fromkeys(table["bump"], MAX_LISTED_EVENTS)
    for numbers, events in batches if room else ():
        for axis, rows, masses in entries(events, tags):
            for bump in table[table["channel"] == axis.name].itertuples():
                inside = (masses >= bump.window_low_gev) & (masses < bump.window_high_gev)
                chosen = np.flatnonzero(inside)[: room[bump.bump]]
                room[bump.bump] -= len(chosen)
                values = bump.bump, numbers[rows[chosen]], axis.name, masses[chosen], bump.known_as
                parts.append(pd.DataFrame(dict(zip(columns, values, strict=True))))
    if not parts:
        return pd.DataFrame(columns=columns)
    return pd.concat(parts).sort_values("bump", kind="stable")


def _count_events(spectra: Mapping[Axis, Array]) -> int:
    return sum(int(counts.sum()) for axis, counts in spectra.items() if axis.variable == "mass")


def _same_state(axis: Axis, row: dict[str, Any], axes: list[Axis], other: dict[str, Any]) -> bool:
    """A tagged event enters two spectra, so one state can peak in both, once in each."""
    near = abs(row["mass_gev"] - other["mass_gev"]) < 2 * max(row["sigma_gev"], other["sigma_gev"])
    return bool(near) and axis.topology == axes[0].topology and axis not in axes
