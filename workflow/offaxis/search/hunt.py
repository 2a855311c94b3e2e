"""The fits to all spectra of a dataset, with one look-elsewhere correction for them all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.search.naming import name_state
from offaxis.search.spectra import HISTOGRAM, Axis, entries
from offaxis.search.tracks import Described
from offaxis.stats.spectra.bins import MIN_BINS
from offaxis.stats.spectra.fit import SpectrumFit, fit_spectrum
from offaxis.stats.spectra.measurement import Peak
from offaxis.stats.spectra.spectrum import Spectrum
from offaxis.stats.spectra.upper_limits import upper_limits

MIN_DATASET_EVENTS = 200
MIN_SPECTRUM_EVENTS = 8  # fewer cannot be significant even with no background
MAX_LISTED_EVENTS = 100_000  # of one bump
BUMP_COLUMNS = (
    *("channel", "variable", "mass_gev", "excess", "local_sigma", "global_sigma", "known_as"),
    *("mass_error_gev", "excess_error", "sigma_gev", "window_low_gev", "window_high_gev"),
    *("observed", "background", "bump", "kind", "width_gev", "width_error_gev"),
)
CHANNEL_COLUMNS = (
    *("channel", "variable", "events", "status", "next_excess_mass_gev", "next_excess_local_sigma"),
    *("low_gev", "high_gev", "chi2", "degrees_of_freedom", "fit_p_value"),
)
BAND_COLUMNS = {
    0: "expected_events",
    -2: "expected_minus_2_sigma",
    -1: "expected_minus_1_sigma",
    1: "expected_plus_1_sigma",
    2: "expected_plus_2_sigma",
}
LIMIT_COLUMNS = (
    *("channel", "variable", "mass_gev", "observed_events"),
    *(*BAND_COLUMNS.values(), "width_gev"),
)


@dataclass(frozen=True)
class Bump:
    """A peak or a broad structure, in the spectrum where it is most significant."""

    number: int
    axis: Axis
    peak: Peak
    global_sigma: float


@dataclass(frozen=True)
class Hunt:
    spectra: Mapping[Axis, Spectrum]
    fits: Mapping[Axis, SpectrumFit]  # of the spectra with enough events

    @classmethod
    def run(cls, spectra: Mapping[Axis, Spectrum]) -> "Hunt":
        enough = HISTOGRAM in spectra or _count_events(spectra) >= MIN_DATASET_EVENTS
        fits = {}
        for axis, spectrum in spectra.items():
            searched = enough and spectrum.entries.sum() >= MIN_SPECTRUM_EVENTS
            if searched and (fit := fit_spectrum(spectrum)):
                fits[axis] = fit
        return cls(spectra, fits)

    @cached_property
    def search_area(self) -> float:
        """The size of the whole search. Spectra that share events count as if they did not."""
        return sum(fit.search_area for fit in self.fits.values())

    def global_sigma(self, peak: Peak) -> float:
        return peak.global_sigma(self.search_area)

    @cached_property
    def bumps(self) -> list[Bump]:
        """One a state and topology: the peaks with a global p below 1/2, then the broad ones."""
        found = [(axis, peak) for axis, fit in self.fits.items() for peak in fit.peaks]
        found.sort(key=lambda item: (-item[1].local_sigma, -item[1].events))
        bumps: list[Bump] = []
        seen_in: dict[Bump, list[Axis]] = {}
        for axis, peak in found:
            sigma = self.global_sigma(peak)
            if sigma == 0 and peak.kind == "peak":
                continue
            # A tagged event enters two spectra, so one state can peak in both, once in each.
            same = [b for b in bumps if axis not in seen_in[b] and _same_state(b, axis, peak)]
            if not same:
                same = [Bump(len(bumps) + 1, axis, peak, sigma)]
                bumps += same
            seen_in.setdefault(same[0], []).append(axis)
        return bumps

    def bump_table(self, known_states: Mapping[str, Any]) -> pd.DataFrame:
        rows = [self._describe(bump, known_states) for bump in self.bumps]
        return pd.DataFrame(rows, columns=BUMP_COLUMNS)

    def _describe(self, bump: Bump, known_states: Mapping[str, Any]) -> dict[str, object]:
        axis, peak = bump.axis, bump.peak
        window = self.fits[axis].window(peak)
        return {
            "channel": axis.name,
            "variable": axis.variable,
            "mass_gev": peak.mass_gev,
            "excess": peak.events,
            "local_sigma": peak.local_sigma,
            "global_sigma": bump.global_sigma,
            "known_as": name_state(axis, peak, known_states),
            "mass_error_gev": peak.mass_error_gev,
            "excess_error": peak.events_error,
            "sigma_gev": peak.sigma_gev,
            "window_low_gev": window.low_gev,
            "window_high_gev": window.high_gev,
            "observed": _count(window.observed),
            "background": window.background,
            "bump": bump.number,
            "kind": peak.kind,
            "width_gev": peak.width_gev,
            "width_error_gev": peak.width_error_gev,
        }

    def channel_table(self) -> pd.DataFrame:
        """Every spectrum: whether it was searched, its goodness of fit and its next excess."""
        rows = []
        for axis, spectrum in self.spectra.items():
            row: dict[str, object] = {"channel": axis.name, "variable": axis.variable}
            row |= {"events": _count(spectrum.counts.sum()), "status": "too few events to search"}
            if fit := self.fits.get(axis):
                excesses = [
                    (p.local_sigma, p.mass_gev) for p in fit.peaks if not self.global_sigma(p)
                ]
                sigma, mass_gev = max([fit.largest_residual, *excesses])
                row |= {
                    "status": "searched",
                    "next_excess_mass_gev": mass_gev,
                    "next_excess_local_sigma": sigma,
                    "low_gev": fit.range_gev[0],
                    "high_gev": fit.range_gev[1],
                    "chi2": fit.goodness.chi2,
                    "degrees_of_freedom": fit.goodness.degrees_of_freedom,
                    "fit_p_value": fit.goodness.p_value,
                }
            rows.append(row)
        return pd.DataFrame(rows, columns=CHANNEL_COLUMNS)

    def limit_table(self, resolution: float | None = None) -> pd.DataFrame:
        """95% CL upper limits on the yield of a Gaussian peak, in every spectrum searched."""
        parts = []
        for axis, fit in self.fits.items():
            limits = upper_limits(fit, resolution)
            columns = {
                "channel": axis.name,
                "variable": axis.variable,
                "mass_gev": limits.masses_gev,
                "observed_events": limits.observed_events,
                **{name: limits.expected_events[z] for z, name in BAND_COLUMNS.items()},
                "width_gev": limits.widths_gev,
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=LIMIT_COLUMNS)

    def status(self) -> str:
        events = _count_events(self.spectra)
        if not self.fits and HISTOGRAM in self.spectra:
            return (
                f"too few events to search for bumps: a histogram needs {MIN_SPECTRUM_EVENTS}, "
                f"and {MIN_BINS + 2} bins from the first filled one to the last"
            )
        if not self.fits:
            return (
                f"too few events to search for bumps: {events} with two or more tracks, where "
                f"{MIN_DATASET_EVENTS} are needed, and {MIN_SPECTRUM_EVENTS} in one channel"
            )
        spectra = "1 spectrum" if len(self.fits) == 1 else f"{len(self.fits)} spectra"
        if any(spectrum.variances is not None for spectrum in self.spectra.values()):
            return f"searched weighted events in {spectra}; yields are sums of weights"
        return f"searched {events} events in {spectra}"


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


def _count(sum_of_weights: float) -> float:
    """A whole number as an int, so that a table shows all its digits."""
    return int(sum_of_weights) if float(sum_of_weights).is_integer() else float(sum_of_weights)


def _count_events(spectra: Mapping[Axis, Spectrum]) -> int:
    return round(sum(s.entries.sum() for axis, s in spectra.items() if axis.variable == "mass"))


def _same_state(bump: Bump, axis: Axis, peak: Peak) -> bool:
    reach_gev = 2 * max(peak.sigma_gev, bump.peak.sigma_gev)
    near = abs(peak.mass_gev - bump.peak.mass_gev) < reach_gev
    return near and axis.topology == bump.axis.topology and peak.kind == bump.peak.kind
