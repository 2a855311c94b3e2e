"""The methods in order of their luminosity gain."""

import numpy as np
import pandas as pd

from offaxis.limits.energy import COMBINED
from offaxis.limits.settings import Presenting


def conservative(table: pd.DataFrame) -> pd.DataFrame:
    """The rows at each energy's lowest luminosity."""
    lowest = table.groupby("sqrt_s_tev")["luminosity_per_ab"].transform("min")
    return table[table["luminosity_per_ab"] == lowest]


def headline(limits: pd.DataFrame) -> pd.DataFrame:
    """Of all channels together, at S = 2 and the conservative luminosity."""
    return conservative(limits[(limits["channel"] == COMBINED) & (limits["significance"] == 2)])


def ranking(limits: pd.DataFrame) -> pd.DataFrame:
    """Each method's gain, as a geometric mean over all energies and operators."""
    rows = []
    for key, own in headline(limits).groupby(["systematics", "method"], sort=False):
        every = own["luminosity_gain"]
        usable = own[(every > 0) & np.isfinite(every)]
        gains, mean, error = usable["luminosity_gain"], every.max(), 0.0
        if len(usable):
            # Operators share their events, so their errors add linearly; energies do not.
            relative = (usable["luminosity_gain_error"] / gains).groupby(usable["sqrt_s_tev"]).sum()
            mean = np.exp(np.log(gains).mean())
            error = mean * np.linalg.norm(relative) / len(usable)
        rows.append((*key, mean, error, every.min(), every.max(), len(usable)))
    gain_columns = ["luminosity_gain", "luminosity_gain_error", "lowest_gain", "highest_gain"]
    table = pd.DataFrame(rows, columns=["systematics", "method", *gain_columns, "points"])
    return table.sort_values(["systematics", "luminosity_gain"], ascending=False, ignore_index=True)


def best_method(limits: pd.DataFrame, study: Presenting) -> str:
    """Of the analyses that set the most limits without systematics, the one with the narrowest."""
    rows = headline(limits).query("systematics == 'none'")
    log_widths = np.log(rows["upper"] - rows["lower"])

    def merit(name: str) -> tuple[int, float]:
        bounded = [x for x in log_widths[rows["method"] == name] if np.isfinite(x)]
        return len(bounded), -sum(bounded)

    return max(
        (name for name in rows["method"].unique() if not study.methods[name].is_bound), key=merit
    )
