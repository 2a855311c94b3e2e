"""The pilot run, which adapts the sampling to the SM and the operators together."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.table import Events
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.importance import Importance
from offaxis.simulate.amplitudes.integrand import Integrand
from offaxis.simulate.amplitudes.kernel import Kernel
from offaxis.simulate.amplitudes.mappings import Points
from offaxis.simulate.amplitudes.sampler import Sampler

log = logging.getLogger("offaxis")

# The events within the cuts in each round, and the rise in variance that pruning may then cost.
ROUNDS = [(6000, 0.0)] * 5 + [(12000, 0.03)] * 3 + [(24000, 0.05)] * 2 + [(24000, 0.0)] * 2
# A round that counts as fewer events than this may have missed the peak that a channel serves. So
# pruning waits, for some spare rounds or for good, unless the channels are too many to keep.
SETTLED_EVENTS = 500
SPARE_ROUNDS = 6
MOST_CHANNELS = 200
TRIALS_AT_ONCE = 50_000
MOST_IRREGULAR = 0.05
MOST_TRIALS_A_ROUND = 2_000_000


@dataclass(frozen=True)
class Batch:
    points: Points
    weights_pb: Array  # (pairs, events), which sum to the cross sections times `trials`
    is_wanted: Array
    trials: int


@dataclass(frozen=True)
class Source:
    """One final state with its sampler."""

    integrand: Integrand
    sampler: Sampler
    kernel: Kernel
    focus: Focus

    def batch(self, trials: int, rng: np.random.Generator) -> tuple[Batch, Events]:
        points = self.integrand.within_cuts(self.sampler.draw(trials, rng))
        density = self.sampler.density(points)
        with np.errstate(all="ignore"):
            weights_pb = self.integrand.weights_pb(self.kernel, points, density)
        # A point on the edge of phase space, to within rounding, has no value and no measure.
        regular = np.flatnonzero(np.isfinite(weights_pb.sum(axis=0)))
        if len(regular) < (1 - MOST_IRREGULAR) * len(density) - 10:
            raise InputError(
                "The amplitudes are infinite or undefined. Check madgraph.parameters, and that "
                "each resonance has a width."
            )
        points = points.take(regular)
        events, is_wanted = self.focus.observe(self.integrand.events(points), rng)
        return Batch(points, weights_pb.take(regular, axis=1), is_wanted, trials), events

    def at_least(self, events: int, rng: np.random.Generator) -> Batch:
        """Trials until enough have passed the cuts, or it is clear that too few do."""
        batches = [self.batch(events, rng)[0]]
        while True:
            found = sum(len(batch.is_wanted) for batch in batches)
            trials = sum(batch.trials for batch in batches)
            if found >= 0.8 * events or trials >= MOST_TRIALS_A_ROUND:
                break
            lacking = round(trials * (events - found) / (found + 1))
            batches.append(self.batch(min(lacking, TRIALS_AT_ONCE), rng)[0])
        return Batch(
            Points.joined([batch.points for batch in batches]),
            np.hstack([batch.weights_pb for batch in batches]),
            np.concatenate([batch.is_wanted for batch in batches]),
            trials,
        )


def adapt(source: Source, operators: int, rng: np.random.Generator) -> tuple[Source, Batch]:
    """The adapted source, and a last batch from it."""
    effective, spare_rounds = 0.0, SPARE_ROUNDS
    for events, tolerance in ROUNDS:
        while tolerance and effective < SETTLED_EVENTS and spare_rounds:
            source, effective = _round(source, ROUNDS[-1][0], 0, operators, rng)
            spare_rounds -= 1
        source, effective = _round(source, events, tolerance, operators, rng)
        if not effective:
            break
    return source, source.at_least(ROUNDS[-1][0], rng)


def _round(
    source: Source, events: int, tolerance: float, operators: int, rng: np.random.Generator
) -> tuple[Source, float]:
    """The source after one step, and how many unweighted events that step rested on."""
    batch = source.at_least(events, rng)
    weighed = batch.weights_pb, batch.is_wanted
    if not batch.weights_pb.any():
        return source, 0.0
    importance = Importance.of(*weighed, operators, source.focus)(*weighed)
    effective, channels = effective_events(importance), len(source.sampler.channels)
    log.info(
        "%d channels: %d of %d trials pass the generator's cuts and %d are wanted; "
        "they count as %.0f; SM %.5g pb",
        *(channels, len(importance), batch.trials, batch.is_wanted.sum()),
        *(effective, batch.weights_pb[0].sum() / batch.trials),
    )
    sampler = source.sampler.adapted(batch.points, importance)
    if tolerance and (effective >= SETTLED_EVENTS or channels > MOST_CHANNELS):
        sampler = sampler.only(source.sampler.useful(batch.points, importance, tolerance))
    return replace(source, sampler=sampler), effective


def effective_events(weights: Array) -> float:
    """(sum w)^2 / sum w^2: as many unweighted events give the same error."""
    weights = weights.astype(np.float64)
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
