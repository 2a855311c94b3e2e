"""Which events a study wants from the generator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.events.table import Events


def want_all(events: Events, rng: np.random.Generator) -> tuple[Events, Array]:
    return events, np.ones(len(events), bool)


@dataclass(frozen=True)
class Focus:
    """Where the events should go. Weights make up for it, so it changes errors and no mean."""

    signal_emphasis: float  # against 1 for the SM
    # The events as they are to be stored, and which of them a channel takes.
    observe: Callable[[Events, np.random.Generator], tuple[Events, Array]] = want_all
    unwanted_share: float = 0.15  # of the events, at most
    least_unwanted_factor: float = 0.003
    thinning: float = 1.5  # the threshold of importance over its mean

    def ahead_of_delphes(self) -> Self:
        """Delphes is slow, and may bring an event into a channel that its true momenta miss."""
        return replace(self, unwanted_share=0.3, least_unwanted_factor=0.1, thinning=8.0)
