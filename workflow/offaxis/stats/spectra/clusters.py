"""A cluster of events at an end of the spectrum, which may be a peak with no background.

The fit normally ends with the events, since a cut or a threshold may lie there. But then a peak
with nothing beyond it looks like such an end. The empty bins beyond it are what sets it apart.
"""

from dataclasses import dataclass

import numpy as np

from offaxis.stats.spectra.features import Feature
from offaxis.stats.spectra.spectrum import Spectrum

FEWEST_ENTRIES = 6
LONGEST = 0.3  # of the mass
LONGEST_ABOVE_THRESHOLD = 1.0


@dataclass(frozen=True)
class Cluster:
    low_gev: float
    high_gev: float
    entries: float
    outermost_bin: int  # up to which the empty bins beyond it count

    def holds(self, feature: Feature) -> bool:
        return self.low_gev < feature.centre_gev < self.high_gev

    def as_peak(self, spectrum: Spectrum) -> Feature:
        """The Gaussian with its quartiles."""
        edges = spectrum.edges_gev
        first, stop = edges.searchsorted([self.low_gev, self.high_gev]).tolist()
        first, stop = max(first - 1, 0), min(stop, len(edges) - 1)
        passed = np.append(0, np.cumsum(spectrum.entries[first:stop]))
        shares = np.array([0.25, 0.5, 0.75]) * passed[-1]
        low, middle, high = np.interp(shares, passed, edges[first : stop + 1])
        events = np.abs(spectrum.counts[first:stop]).sum() + 1e-300
        return Feature.peak(events, middle, (high - low) / 1.35)


def end_cluster(spectrum: Spectrum, direction: int) -> Cluster | None:
    """Events at the low end (direction 1) or the high one (-1) that thin out to both sides."""
    entries, edges = spectrum.entries[::direction], spectrum.edges_gev[::direction]
    if entries.sum() < FEWEST_ENTRIES:
        return None
    first = int(np.flatnonzero(entries)[0])
    end_gev = edges[first]
    distances, passed = direction * (edges - end_gev), np.append(0, np.cumsum(entries))
    longest = min(
        LONGEST * abs(end_gev), LONGEST_ABOVE_THRESHOLD * (end_gev - spectrum.threshold_gev)
    )
    lengths = longest / 1.12 ** np.arange(70)
    rim, quarter, three_quarters, inside, twice = (
        np.interp(share * lengths, distances, passed) for share in (0.1, 0.25, 0.75, 1, 2)
    )
    peaked = (three_quarters - quarter > 0.62 * inside) & (rim < 0.04 * inside + 1.5)
    alone = (inside >= FEWEST_ENTRIES) & (twice - inside < 0.25 * inside)
    if not (peaked & alone).any():
        return None
    length_gev = lengths[peaked & alone].max()
    margin_gev = min(length_gev, direction * (end_gev - edges[0]))
    outermost = int(distances.searchsorted(-margin_gev * (1 + 1e-9)))
    if outermost >= first:
        return None
    low_gev, high_gev = sorted([end_gev, end_gev + direction * length_gev])
    outermost = outermost if direction == 1 else len(entries) - 1 - outermost
    return Cluster(low_gev, high_gev, inside[peaked & alone].max(), outermost)
