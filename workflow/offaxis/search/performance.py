"""How well each method does on a toy, whose labels are used here and nowhere else."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.search.flagger import PAPER
from offaxis.search.flagging import Tally

COLUMNS = (
    *("method", "signal", "auc", "efficiency", "false_positive_rate"),
    *("efficiency_error", "false_positive_rate_error", "cut"),
)


def performance(
    tally: Tally, signals: Sequence[str], false_positive_rate: float, mse_threshold: float
) -> pd.DataFrame:
    rows = []
    for method, signal, passing, typical in _p_value_histograms(tally, signals):
        # Low p-values come first; a tie counts half.
        auc = (np.cumsum(passing) - passing / 2) @ typical / passing.sum() / typical.sum()
        found = tally.histograms["flagged_mass_gev", method, signal].sum()
        mistaken = _typical(tally, "flagged_mass_gev", method, signals).sum()
        efficiency, rate = share(found, passing.sum()), share(mistaken, typical.sum())
        cut = f"MSE > {mse_threshold:g}" if method == PAPER else f"p <= {false_positive_rate:g}"
        rows.append((method, signal, auc, efficiency[0], rate[0], efficiency[1], rate[1], cut))
    return pd.DataFrame(rows, columns=COLUMNS)


def roc_curves(tally: Tally, signals: Sequence[str]) -> pd.DataFrame:
    rows = [
        (method, signal, *point)
        for method, signal, passing, typical in _p_value_histograms(tally, signals)
        for point in np.unique(_roc(passing, typical), axis=1).T
    ]
    return pd.DataFrame(rows, columns=["method", "signal", "false_positive_rate", "efficiency"])


def contamination(
    clean: Tally, contaminated: Tally, signals: Sequence[str], false_positive_rate: float
) -> pd.DataFrame:
    """Efficiencies at one true false-positive rate, without and with signal in the training."""
    rows = []
    for method, signal, _, _ in _p_value_histograms(contaminated, signals):
        row = {"method": method, "signal": signal, "false_positive_rate": false_positive_rate}
        for name, tally in (("reference", clean), ("data", contaminated)):
            passing = tally.histograms["p_value", method, signal]
            rates, efficiencies = _roc(passing, _typical(tally, "p_value", method, signals))
            efficiency = efficiencies[rates <= false_positive_rate].max(initial=0)
            column = f"efficiency_trained_on_{name}"
            row[column], row[f"{column}_error"] = share(efficiency * passing.sum(), passing.sum())
        flagged = contaminated.histograms["flagged_mass_gev", method, signal].sum()
        rows.append(row | {"share_flagged_without_reference": flagged / passing.sum()})
    return pd.DataFrame(rows or {"method": [], "signal": []})


def share(passed: float, total: float) -> tuple[float, float]:
    """A fraction, and the half-width of its 68% Wilson interval, which is not 0 at 0 or 1."""
    return passed / total, np.sqrt(passed * (1 - passed / total) + 0.25) / (total + 1)


def _roc(signal: Array, typical: Array) -> Array:
    return np.array([np.cumsum(typical) / typical.sum(), np.cumsum(signal) / signal.sum()])


def _typical(tally: Tally, quantity: str, method: str, signals: Sequence[str]) -> Array:
    matching = tally.histograms.items()
    return np.sum(
        [n for k, n in matching if k[:2] == (quantity, method) and k[2] not in signals], 0
    )


def _p_value_histograms(
    tally: Tally, signals: Sequence[str]
) -> Iterator[tuple[str, str, Array, Array]]:
    for (quantity, method, label), counts in tally.histograms.items():
        if quantity == "p_value" and label in signals:
            yield method, label, counts, _typical(tally, quantity, method, signals)
