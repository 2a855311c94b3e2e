"""A score for events that are ordinary one by one, but more numerous than in the reference.

In each channel and each of its masses, a triangular window reaches from an event as far as its
k-th neighbour in the data. The score is the largest ratio of data to reference in such a window,
with both counts pulled back by their errors so that noise does not win. The event itself is left
out, so data events and held-out reference events are scored alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.search.tracks import MASSES, TAG_CODES, Described, groups

NEIGHBOURS = (8, 32, 128)  # on the denser side
CAUTION_SIGMA = 2.5
UNTAGGED_MASSES = ("mass_gev", "pair_mass_gev", "recoil_mass_gev")
TAGGED_MASSES = ("mass_difference_gev", "recoil_mass_gev")  # sharper than the mass itself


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
            names = TAGGED_MASSES if channel % TAG_CODES else UNTAGGED_MASSES
            for name in names[:1] if events.column("tracks")[rows[0]] == 2 else names:
                index = MASSES.index(name)
                ordered = rows[np.argsort(events.column(name)[rows])]
                values = events.column(name)[ordered]
                scores[index, ordered] = self._log_ratio(values, data[index], reference[index])
        return scores.max(axis=0), scores.argmax(axis=0)

    def _log_ratio(self, values: Array, data: Array, reference: Array) -> Array:
        values, data, reference = (x.astype(np.float64) for x in (values, data, reference))
        below, above = np.searchsorted(data, values), np.searchsorted(data, values, "right")
        padded = np.concatenate([[-np.inf], data, [np.inf]])
        in_data, in_reference = (
            _triangle_counter(data, values),
            _triangle_counter(reference, values),
        )
        ratios = []
        for k in NEIGHBOURS:
            low, high = padded.take(below - k + 1, mode="clip"), padded.take(above + k, mode="clip")
            to_low, to_high, longest = values - low, high - values, np.abs(values) + 1e-3
            reach = np.minimum(to_low, to_high).clip(max=longest)
            observed, expected = in_data(reach) - (above - below), in_reference(reach)
            # The square root of a Poisson count has an error of one half.
            least = np.maximum(np.sqrt(np.maximum(observed, 0)) - CAUTION_SIGMA / 2, 0.1)
            ratios.append(least / (np.sqrt(expected) + CAUTION_SIGMA / 2))
        return 2 * np.log(np.max(ratios, axis=0)) - np.log(self.data_per_reference)


def _triangle_counter(sample: Array, centres: Array) -> Callable[[Array], Array]:
    """Counts a sorted sample with weights that fall from 1 at a centre to 0 at a given reach."""
    sums = np.concatenate([[0], np.cumsum(sample)])

    def ramp(x: Array) -> Array:  # the sum of x - s over all s below x
        index = np.searchsorted(sample, x)
        return index * x - sums[index]

    middle = 2 * ramp(centres)
    return lambda reach: (
        np.maximum(ramp(centres - reach) - middle + ramp(centres + reach), 0) / reach
    )


def _sorted_masses(events: Described) -> dict[str, Array]:
    masses = np.array([events.column(name) for name in MASSES])
    return {str(channel): np.sort(masses[:, rows]) for channel, rows in groups(events.channel)}
