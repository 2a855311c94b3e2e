"""A score for events that are ordinary one by one, but more numerous than in the reference.

In each channel and each of its masses, a window reaches from an event to its k-th neighbours in
the data on both sides. The score is the largest ratio of data to reference in such a window, with
both counts pulled back by their errors so that noise does not win. The event itself is left out, so
data events and held-out reference events are scored alike.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.features.tracks import MASSES, Described, groups

NEIGHBOURS = (8, 32)  # on each side
CAUTION_SIGMA = 2


@dataclass(frozen=True)
class OverDensity:
    data: dict[str, Array]  # by channel: (MASSES, events), each row sorted
    reference: dict[str, Array]
    data_per_reference: float

    @classmethod
    def fit(cls, data: Described, reference: Described) -> Self:
        return cls(_sorted_masses(data), _sorted_masses(reference), len(data) / len(reference))

    def score(self, events: Described) -> tuple[Array, Array]:
        """ln(ratio), and the index into MASSES of the one that gives it."""
        scores = np.full((len(MASSES), len(events)), -np.inf, np.float32)
        for channel, rows in groups(events.channel):
            if (data := self.data.get(str(channel))) is None:
                continue
            reference = self.reference.get(str(channel), data[:, :0])
            two_tracks = events.column("tracks")[rows[0]] == 2
            for index, name in enumerate(MASSES[:1] if two_tracks else MASSES):
                ordered = rows[np.argsort(events.column(name)[rows])]
                values = events.column(name)[ordered]
                scores[index, ordered] = self._log_ratio(values, data[index], reference[index])
        return scores.max(axis=0), scores.argmax(axis=0)

    def _log_ratio(self, values: Array, data: Array, reference: Array) -> Array:
        below, above = np.searchsorted(data, values), np.searchsorted(data, values, "right")
        padded = np.concatenate([np.float32([-np.inf]), data, np.float32([np.inf])])  # type: ignore[arg-type]
        ratios = []
        for k in NEIGHBOURS:
            observed = np.minimum(below, k) + np.minimum(len(data) - above, k)
            low, high = padded.take(below - k + 1, mode="clip"), padded.take(above + k, mode="clip")
            expected = np.searchsorted(reference, high) - np.searchsorted(reference, low)
            # The square root of a Poisson count has an error of one half.
            least = np.maximum(np.sqrt(observed) - CAUTION_SIGMA / 2, 0.1)
            ratios.append(least / (np.sqrt(expected) + CAUTION_SIGMA / 2))
        return 2 * np.log(np.max(ratios, axis=0)) - np.log(self.data_per_reference)


def _sorted_masses(events: Described) -> dict[str, Array]:
    masses = np.array([events.column(name) for name in MASSES])
    return {str(channel): np.sort(masses[:, rows]) for channel, rows in groups(events.channel)}
