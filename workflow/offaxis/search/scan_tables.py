"""The tables of a scan: its bumps, their events, its spectra and its upper limits."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from offaxis.events.table import Events
from offaxis.search.axes import PARTS, SLICES, WHOLE, Axis
from offaxis.search.hunt import Bump, Hunt
from offaxis.search.scan import MIN_DATASET_EVENTS, Scan
from offaxis.search.selection import CutFlow
from offaxis.search.spectra import LEAST_ENTRIES, is_left_out
from offaxis.stats.spectra.bins import MIN_BINS
from offaxis.stats.spectra.upper_limits import upper_limits

MAX_LISTED_EVENTS = 100_000  # of one bump
LEFT_OUT = "not searched: too many spectra"
BUMP_COLUMNS = (
    *("channel", "variable", "mass_gev", "excess", "local_sigma", "global_sigma", "known_as"),
    *("mass_error_gev", "excess_error", "sigma_gev", "window_low_gev", "window_high_gev"),
    *("observed", "background", "bump", "kind", "width_gev", "width_error_gev"),
    *("decay", "parent", "explanation"),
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


def bump_table(hunt: Hunt) -> pd.DataFrame:
    return pd.DataFrame([_describe(hunt, bump) for bump in hunt.bumps], columns=BUMP_COLUMNS)


def _describe(hunt: Hunt, bump: Bump) -> dict[str, object]:
    axis, peak = bump.axis, bump.peak
    window, inflation = hunt.fits[axis].window(peak), bump.entries_per_event**0.5
    return {
        "channel": axis.name,
        "variable": axis.variable,
        "mass_gev": peak.mass_gev,
        "excess": peak.events,
        "local_sigma": bump.local_sigma,
        "global_sigma": bump.global_sigma,
        "known_as": bump.known_as,
        "mass_error_gev": peak.mass_error_gev * inflation,
        "excess_error": peak.events_error * inflation,
        "sigma_gev": peak.sigma_gev,
        "window_low_gev": window.low_gev,
        "window_high_gev": window.high_gev,
        "observed": _count(window.observed),
        "background": window.background,
        "bump": bump.number,
        "kind": bump.kind,
        "width_gev": peak.width_gev,
        "width_error_gev": peak.width_error_gev * inflation,
        "decay": axis.decay,
        "parent": bump.parent,
        "explanation": bump.explanation,
    }


def channel_table(hunt: Hunt) -> pd.DataFrame:
    """Every spectrum: whether it was searched, its goodness of fit and its next excess."""
    rows, left_out = [], set(spectra_left_out(hunt))
    for axis, spectrum in hunt.spectra.items():
        row: dict[str, object] = {"channel": axis.name, "variable": axis.variable}
        status = LEFT_OUT if axis in left_out else "too few events to search"
        row |= {"events": _count(spectrum.counts.sum())}
        row |= {"status": "searched: no excess to fit" if axis.slice else status}
        if fit := hunt.fits.get(axis):
            excesses = [(p.local_sigma, p.mass_gev) for p in fit.peaks if not hunt.global_sigma(p)]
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


def spectra_left_out(hunt: Hunt) -> list[Axis]:
    return [axis for axis, x in hunt.spectra.items() if hunt.fits and is_left_out(axis, x)]


def limit_table(hunt: Hunt, resolution: float | None = None) -> pd.DataFrame:
    """95% CL upper limits on the yield of a Gaussian peak, in every uncut spectrum searched."""
    parts = []
    for axis in (axis for axis in hunt.fits if not axis.slice):
        limits = upper_limits(hunt.fits[axis], resolution)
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


def status(hunt: Hunt, events: int | None = None) -> str:
    """`events` is None for a histogram."""
    if not hunt.fits and events is None:
        return (
            f"too few events to search for bumps: a histogram needs {LEAST_ENTRIES[WHOLE]}, "
            f"and {MIN_BINS + 2} bins from the first filled one to the last"
        )
    if not hunt.fits:
        return (
            f"too few events to search for bumps: {events} with two or more tracks or photons, "
            f"where {MIN_DATASET_EVENTS} are needed, and {LEAST_ENTRIES[WHOLE]} in one channel"
        )
    families = [axis.family for axis in hunt.spectra if axis in hunt.fits or axis.slice]
    parts, slices = families.count(PARTS), families.count(SLICES)
    spectra = len(families) - slices
    text = "searched the histogram"
    if events is not None:
        text = f"searched {events} events in {spectra} {'spectrum' if spectra == 1 else 'spectra'}"
    text += f", {parts} of them of sub-systems" if parts else ""
    text += f", and in {slices} slices" if slices else ""
    is_weighted = any(spectrum.variances is not None for spectrum in hunt.spectra.values())
    return text + ("; yields are sums of weights" if is_weighted else "")


def cut_flow_table(flow: CutFlow) -> pd.DataFrame:
    """The efficiency is that of all steps so far, by weight."""
    events, weights = np.reshape(list(flow.steps.values()), (-1, 2)).T
    efficiency = weights / (weights[0] if weights[:1].any() else np.nan)
    columns = {"events": events.astype(int), "sum_of_weights": weights, "efficiency": efficiency}
    return pd.DataFrame({"cut": list(flow.steps), **columns})


def events_in_bumps(scan: Scan, batches: Iterable[Events]) -> pd.DataFrame:
    """The entries, signal and background alike, in the window of each bump."""
    columns = ["bump", "event", "channel", "mass_gev", "known_as"]
    windows, parts = defaultdict(list), []
    for bump in scan.hunt.bumps:
        if bump.kind == "peak" or bump.states:
            windows[bump.axis].append((bump, scan.hunt.fits[bump.axis].window(bump.peak)))
    room = {bump.number: MAX_LISTED_EVENTS for listed in windows.values() for bump, _ in listed}
    for events in batches if room else ():
        for axis, rows, masses, _ in scan.entries_of(events):
            for bump, window in windows.get(axis, ()):
                inside = (masses >= window.low_gev) & (masses < window.high_gev)
                chosen = np.flatnonzero(inside)[: room[bump.number]]
                room[bump.number] -= len(chosen)
                numbers = events.columns["event"][rows[chosen]]
                values = bump.number, numbers, axis.name, masses[chosen], bump.known_as
                parts.append(pd.DataFrame(dict(zip(columns, values, strict=True))))
        if not any(room.values()):
            break
    if not parts:
        return pd.DataFrame(columns=columns)
    return pd.concat(parts).sort_values(["bump", "event"], kind="stable")


def _count(sum_of_weights: float) -> float:
    """A whole number as an int, so that a table shows all its digits."""
    return int(sum_of_weights) if float(sum_of_weights).is_integer() else float(sum_of_weights)
