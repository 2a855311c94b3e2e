"""The tables of all energies together, and the ranking of the methods."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offaxis.limits.context import validity
from offaxis.storage import load_bundle

EMPTY_COLUMNS = {
    "blind_directions": ["sqrt_s_tev", "direction", "operator", "coefficient"],
    "cut_scan": ["sqrt_s_tev", "operator", "method", "cut", "significance", "chosen"],
}


def gather(paths: Sequence[Path]) -> dict[str, pd.DataFrame]:
    """Join bundles of the form {table: rows}. Every interval gets its validity beside it."""
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for path in paths:
        for name, own in load_bundle(path).items():
            rows[name] += own
    for name in {"limits", "exclusion", "observed"} & set(rows):
        for row in rows[name]:
            row.update(validity(row["operator"], row["sqrt_s_tev"], row["lower"], row["upper"]))
    return {
        name: pd.DataFrame(own, columns=None if own else EMPTY_COLUMNS.get(name))
        for name, own in rows.items()
    }


def conservative(table: pd.DataFrame) -> pd.DataFrame:
    """The rows at each energy's lowest luminosity."""
    lowest = table.groupby("sqrt_s_tev")["luminosity_per_ab"].transform("min")
    return table[table["luminosity_per_ab"] == lowest]


def ranking(limits: pd.DataFrame) -> pd.DataFrame:
    """Each method's gain over all energies and operators, at S = 2 and conservative luminosity."""
    rows = []
    points = conservative(limits).query("significance == 2")
    for (systematics, method), own in points.groupby(["systematics", "method"], sort=False):
        usable = own[(own["luminosity_gain"] > 0) & np.isfinite(own["luminosity_gain"])]
        gains = usable["luminosity_gain"]
        mean = np.exp(np.log(gains).mean()) if len(usable) else own["luminosity_gain"].max()
        # Operators share their events, so their errors add linearly; energies are independent.
        relative = (usable["luminosity_gain_error"] / gains).groupby(usable["sqrt_s_tev"]).sum()
        rows.append(
            {
                "systematics": systematics,
                "method": method,
                "luminosity_gain": mean,
                "luminosity_gain_error": mean * np.linalg.norm(relative) / len(usable)
                if len(usable)
                else 0,
                "lowest_gain": own["luminosity_gain"].min(),
                "highest_gain": own["luminosity_gain"].max(),
                "points": len(usable),
            }
        )
    order = ["systematics", "luminosity_gain"]
    return pd.DataFrame(rows).sort_values(order, ascending=False, ignore_index=True)
