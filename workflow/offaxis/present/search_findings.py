"""The headline of a dataset's search."""

from collections.abc import Sequence

from offaxis.present.findings import Finding
from offaxis.present.markup import with_error
from offaxis.search.hunt import EVIDENCE_SIGMA, Bump, Hunt
from offaxis.search.scan_tables import spectra_left_out

HEADER = ("state", "mass, GeV", "FWHM, MeV", "channel", "parent", "yield", "local σ", "global σ")
BRIEF_COLUMNS = (0, 1, 3, 5, 7)
POOR_FIT_P_VALUE = 1e-4


def search_finding(
    name: str, hunt: Hunt, status: str, notes: Sequence[str] = (), leads: bool = False
) -> Finding:
    """With `leads`, the report opens with its table and its fits."""
    title, folder = f"Search in {name}", f"results/search/{name}"
    warnings = [f"{note}." for note in notes]
    if not hunt.fits:
        summary = f"{status[0].upper()}{status[1:]}."
        return Finding(title, summary, f"{folder}/bumps.csv", warnings=warnings)
    notable = [bump for bump in hunt.bumps if bump.global_sigma >= EVIDENCE_SIGMA or bump.states]
    states = [bump for bump in notable if not (bump.explanation or bump.is_repeat)]
    states.sort(key=lambda bump: (bool(bump.states), bump.peak.mass_gev))
    new = [bump for bump in states if not bump.states]
    summary = f"No unknown state above a global {EVIDENCE_SIGMA:g}σ."
    if new:
        found = (f"{x.peak.mass_gev:.3f} GeV ({x.global_sigma:.1f}σ)" for x in new)
        summary = f"Unknown state{'s' * (len(new) > 1)} at {', '.join(found)}."
    if known := dict.fromkeys(bump.known_as for bump in states if bump.states):
        summary += f" Known states found: {', '.join(known)}."
    if count := sum(bool(bump.explanation) for bump in notable):
        summary += f" bumps.csv explains {count} more peak{'s' * (count > 1)} as no state."
    return Finding(
        title,
        summary,
        f"{folder}/bumps.csv",
        f"Known states, and unknown ones above a global {EVIDENCE_SIGMA:g}σ; {status}.",
        HEADER,
        list(map(_row, states)),
        BRIEF_COLUMNS,
        [*warnings, *_doubts(hunt, new)],
        [f"{folder}/figures/bump_fits.png"] if leads else [],
    )


def _row(bump: Bump) -> list[str]:
    peak, inflation = bump.peak, bump.entries_per_event**0.5
    sigmas = bump.local_sigma, bump.global_sigma
    return [
        bump.known_as or "unknown",
        with_error(peak.mass_gev, peak.mass_error_gev * inflation),
        with_error(1000 * peak.width_gev, 1000 * peak.width_error_gev * inflation),
        bump.axis.name,
        bump.parent,
        with_error(peak.events, peak.events_error * inflation),
        *("broad" if peak.kind == "broad" else f"{sigma:.1f}" for sigma in sigmas),
    ]


def _doubts(hunt: Hunt, unknown: Sequence[Bump]) -> list[str]:
    doubts = []
    if left_out := spectra_left_out(hunt):
        doubts.append(
            f"{len(left_out)} of the rarer spectra were not searched, to bound the time; "
            "channels.csv lists them. Use `cuts` to search those events alone."
        )
    for bump in unknown:
        place = f"the peak at {bump.peak.mass_gev:.3f} GeV"
        if hunt.fits[bump.axis].goodness.p_value < POOR_FIT_P_VALUE:
            doubts.append(f"{place} lies in a spectrum that the fit describes poorly. Look at it.")
        if bump.axis.is_assumed and not bump.axis.tag:
            doubts.append(
                f"the tracks of {place} have no identity, and its mass holds only if they are "
                f"{bump.axis.decay}. Set `particle` if you know them."
            )
    return doubts
