"""The bins that are fitted: their range, and weighted events as Poisson counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.spectra.spectrum import Spectrum

MIN_BINS, MAX_BINS = 8, 20_000
MIN_ENTRIES = 4
WEIGHT_ENTRIES = 25  # on each side of a bin, from which its typical weight is taken
PEDESTAL_ERRORS = 4
MOST_CANCELLED = (
    1 / 3
)  # of the sum of |weights|; with more, as after a subtraction, a pedestal serves
DENSE = 0.9  # the share of bins that hold events
LEAST_NET_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Bins:
    """counts ~ Poisson(exposure * events + pedestal), where events is a sum of weights.

    Unweighted events have exposure 1. Otherwise it is sum w / sum w^2, which gives the counts the
    variance that the squared weights ask for (a scaled Poisson distribution). The pedestal keeps
    the counts positive where weights are negative.
    """

    edges_gev: Array
    counts: Array
    exposure: Array
    pedestal: Array
    variances: Array  # of the counts, as the events in the bin itself give it
    origin_gev: float

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def widths_gev(self) -> Array:
        return np.diff(self.edges_gev)

    @cached_property
    def centres_gev(self) -> Array:
        return self.edges_gev[:-1] + self.widths_gev / 2

    @cached_property
    def log_edges(self) -> Array:
        """t = ln(M - origin). In t a power law is a line, and resolution is about constant."""
        return np.log(self.edges_gev - self.origin_gev)

    @property
    def log_range(self) -> float:
        return float(self.log_edges[-1] - self.log_edges[0])

    @property
    def range_gev(self) -> float:
        return float(self.edges_gev[-1] - self.edges_gev[0])

    def index(self, mass_gev: float) -> int:
        return min(max(int(self.edges_gev.searchsorted(mass_gev)) - 1, 0), len(self) - 1)

    def boundaries(self, wanted_gev: Array) -> Array:
        """For `merged`: those that give about the width that is wanted at each bin."""
        merged_index = np.floor(np.cumsum(np.minimum(self.widths_gev / wanted_gev, 1)) + 1e-6)
        return np.concatenate([[0], np.flatnonzero(np.diff(merged_index)) + 1, [len(self)]])

    def merged(self, boundaries: Array) -> Bins:
        """Wider bins, between the edges with these indices, which include both ends."""
        starts, edges = boundaries[:-1], self.edges_gev[boundaries]
        return Bins(
            edges,
            np.add.reduceat(self.counts, starts),
            np.add.reduceat(self.exposure * self.widths_gev, starts) / np.diff(edges),
            np.add.reduceat(self.pedestal, starts),
            np.add.reduceat(self.variances, starts),
            self.origin_gev,
        )

    def merged_by(self, factor: int) -> Bins:
        return self.merged(np.append(np.arange(0, len(self), factor), len(self)))


def filled_bins(spectrum: Spectrum) -> slice:
    """All between the outermost filled bins. Those two are left out: a cut may run through them."""
    filled = np.flatnonzero(spectrum.squared_weights)
    if len(filled) < 2:
        return slice(0, 0)
    return slice(filled[0] + 1, filled[-1])


def prepare(spectrum: Spectrum, chosen: slice) -> Bins | None:
    """The chosen bins, or None if they are too few or too empty to fit."""
    events, entries = spectrum.counts[chosen].astype(float), spectrum.entries[chosen]
    if len(events) < MIN_BINS or entries.sum() < MIN_ENTRIES:
        return None
    edges = spectrum.edges_gev[chosen.start : chosen.stop + 1].astype(float)
    squares = spectrum.squared_weights[chosen].astype(float)
    exposure, pedestal = np.ones(len(events)), np.zeros(len(events))
    if spectrum.variances is not None:
        events = _cancelled_if_sparse(events, squares)
        exposure, pedestal = _scaled_poisson(np.diff(edges), events, squares, entries)
    origin = min(spectrum.threshold_gev, edges[0] - 2 * (edges[1] - edges[0]))
    counts = np.maximum(exposure * events + pedestal, 0)
    bins = Bins(edges, counts, exposure, pedestal, exposure**2 * squares, origin)
    return bins.merged_by(-(-len(bins) // MAX_BINS))


def _cancelled_if_sparse(events: Array, squares: Array) -> Array:
    """Among empty bins, a negative weight cancels its nearest neighbours on both sides.

    A pedestal would make the errors Gaussian there, and each single event a narrow peak.
    """
    negative = -events[events < 0].sum()
    if not 0 < negative < MOST_CANCELLED * np.abs(events).sum() or (squares > 0).mean() > DENSE:
        return events
    below = np.append(0, np.cumsum(events))
    rising = np.maximum.accumulate(below) + np.minimum.accumulate(below[::-1])[::-1]
    return np.maximum(events + np.diff(rising / 2 - below), 0)


def _scaled_poisson(
    widths: Array, events: Array, squares: Array, entries: Array
) -> tuple[Array, Array]:
    """Exposure and pedestal, from enough neighbours that they do not follow a fluctuation."""
    before = np.append(0, np.cumsum(entries))
    middle = before[:-1] + entries / 2
    first = np.maximum(before.searchsorted(middle - WEIGHT_ENTRIES, "right") - 1, 0)
    last = np.minimum(before.searchsorted(middle + WEIGHT_ENTRIES), len(events))

    def nearby(values: Array) -> Array:
        # Not a difference of cumulative sums, which loses a tail of tiny weights to rounding.
        return np.add.reduceat(np.append(values, 0), np.column_stack([first, last]).ravel())[::2]

    total, variance = np.maximum(nearby(events), 0), nearby(squares)
    shift = np.zeros(len(events))
    if (events < 0).any():
        share = widths / nearby(widths)
        own_error = np.sqrt(variance * share)
        one_weight = np.sqrt(variance / nearby(entries))
        shift = PEDESTAL_ERRORS * np.maximum(own_error, one_weight)
        total = total + shift / share
    else:  # where all weights have cancelled, the bins still say that little is there
        total = np.maximum(total, LEAST_NET_SHARE * np.sqrt(variance))
    exposure = total / variance
    return exposure, exposure * shift
