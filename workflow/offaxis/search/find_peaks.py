"""The search in one histogram, as a function."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.search.hunt import Hunt
from offaxis.search.spectra import HISTOGRAM
from offaxis.stats.spectra.spectrum import Spectrum


def find_peaks(
    edges_gev: ArrayLike,
    counts: ArrayLike,
    variances: ArrayLike | None = None,
    *,
    threshold_gev: float = 0.0,
    known_states: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Fit a mass spectrum blindly. Returns the rows that the workflow writes to bumps.csv.

    For weighted events, `counts` are sums of weights and `variances` sums of squared weights.
    `threshold_gev` is the least mass that the final state can have, if known.
    """
    spectrum = Spectrum.of(
        _numbers("edges_gev", edges_gev),
        _numbers("counts", counts),
        None if variances is None else _numbers("variances", variances),
        threshold_gev,
    )
    return Hunt.run({HISTOGRAM: spectrum}).bump_table(known_states or {})


def _numbers(name: str, values: ArrayLike) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"find_peaks: {name} holds something else than numbers.") from None
