"""The search in one histogram, as a function."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from offaxis.arrays import Array
from offaxis.config.search import require_topology
from offaxis.errors import InputError
from offaxis.search.scan import scan_histogram
from offaxis.search.scan_tables import bump_table
from offaxis.search.settings import Names
from offaxis.stats.spectra.spectrum import Spectrum


def find_peaks(
    edges_gev: ArrayLike,
    counts: ArrayLike,
    variances: ArrayLike | None = None,
    *,
    threshold_gev: float = 0.0,
    final_state: str | None = None,
) -> pd.DataFrame:
    """Fit a mass spectrum blindly. Returns the rows that the workflow writes to bumps.csv.

    For weighted events, `counts` are sums of weights and `variances` sums of squared weights.
    `threshold_gev` is the least mass that the final state can have, if known.
    With `final_state`, such as "2mu 1p Q=1", any state of the PDG that decays so can name a peak.
    """
    try:
        require_topology(final_state or "2mu")
    except ValueError as error:
        raise InputError(f"find_peaks, final_state: {error}") from None
    spectrum = Spectrum.of(
        _numbers("edges_gev", edges_gev),
        _numbers("counts", counts),
        None if variances is None else _numbers("variances", variances),
        threshold_gev,
    )
    with threadpool_limits(1):  # as in a job: threads only slow the fit's small matrices
        return bump_table(scan_histogram(spectrum, final_state, Names()))


def _numbers(name: str, values: ArrayLike) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"find_peaks: {name} holds something else than numbers.") from None
