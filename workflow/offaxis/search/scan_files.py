"""The tables that a scan of events and a scan of a histogram both write."""

import pandas as pd

from offaxis.search.hunt import Hunt
from offaxis.search.scan_tables import bump_table, channel_table, limit_table
from offaxis.search.spectrum_tables import fit_table, spectrum_table


def common_tables(hunt: Hunt, status: str, resolution: float | None) -> dict[str, pd.DataFrame]:
    return {
        "bumps": bump_table(hunt),
        "channels": channel_table(hunt),
        "upper_limits": limit_table(hunt, resolution),
        "spectra": spectrum_table(hunt),
        "fits": fit_table(hunt),
        "status": pd.DataFrame({"step": ["bump scan"], "done": bool(hunt.fits), "message": status}),
    }
