"""The headline of a dataset's search."""

import pandas as pd

from offaxis.present.findings import Finding
from offaxis.present.markup import with_error

EVIDENCE_SIGMA = 3.0


def search_finding(name: str, bumps: pd.DataFrame, channels: pd.DataFrame) -> Finding:
    title, path = f"Search in {name}", f"results/search/{name}/bumps.csv"
    rows = [row for row in bumps.to_dict("records") if float(row["global_sigma"]) >= EVIDENCE_SIGMA]
    rows.sort(key=lambda row: (bool(row["known_as"]), float(row["mass_gev"])))
    if not rows and not (channels["status"] == "searched").any():
        return Finding(title, "Too few events to search for bumps.", path)
    known = list(dict.fromkeys(row["known_as"] for row in rows if row["known_as"]))
    new = [
        f"{float(row['mass_gev']):.3f} GeV ({float(row['global_sigma']):.1f}σ)"
        for row in rows
        if not row["known_as"]
    ]
    summary = f"No unknown state above a global {EVIDENCE_SIGMA:g}σ."
    if new:
        summary = f"Unknown state{'s' * (len(new) > 1)} at {', '.join(new)}."
    if known:
        summary += f" Known states found: {', '.join(known)}."
    header = ["state", "mass, GeV", "channel", "excess", "local σ", "global σ"]
    cells = [
        [
            row["known_as"] or "unknown",
            with_error(row["mass_gev"], row["mass_error_gev"]),
            row["channel"],
            with_error(row["excess"], row["excess_error"]),
            *(f"{float(row[name]):.1f}" for name in ("local_sigma", "global_sigma")),
        ]
        for row in rows
    ]
    return Finding(
        title, summary, path, f"Bumps above a global {EVIDENCE_SIGMA:g}σ.", header, cells
    )
