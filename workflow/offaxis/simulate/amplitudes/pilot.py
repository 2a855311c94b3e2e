"""The pilot run, which adapts the sampling to the SM and the operators together."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.simulate.amplitudes.integrand import Integrand, pairs_of
from offaxis.simulate.amplitudes.kernel import Kernel
from offaxis.simulate.amplitudes.mappings import Points
from offaxis.simulate.amplitudes.sampler import Sampler

log = logging.getLogger("offaxis")

# The events within the cuts in each round, and the rise in variance that pruning may then cost.
ROUNDS = [(6000, 0.0)] * 5 + [(12000, 0.03)] * 3 + [(24000, 0.05)] * 2 + [(24000, 0.0)] * 2
TRIALS_AT_ONCE = 50_000
MOST_IRREGULAR = 0.05
MOST_TRIALS_A_ROUND = 2_000_000


@dataclass(frozen=True)
class Batch:
    points: Points
    weights_pb: Array  # (pairs, events), which sum to the cross sections times `trials`
    trials: int


@dataclass(frozen=True)
class Source:
    """One final state with its sampler."""

    integrand: Integrand
    sampler: Sampler

    def batch(self, kernel: Kernel, trials: int, rng: np.random.Generator) -> Batch:
        points = self.integrand.within_cuts(self.sampler.draw(trials, rng))
        density = self.sampler.density(points)
        with np.errstate(all="ignore"):
            weights_pb = self.integrand.weights_pb(kernel, points, density)
        # A point on the edge of phase space, to within rounding, has no value and no measure.
        regular = np.flatnonzero(np.isfinite(weights_pb.sum(axis=0)))
        if len(regular) < (1 - MOST_IRREGULAR) * len(density) - 10:
            raise InputError(
                "The amplitudes are infinite or undefined. Check madgraph.parameters, and that "
                "each resonance has a width."
            )
        return Batch(points.take(regular), weights_pb.take(regular, axis=1), trials)

    def at_least(self, kernel: Kernel, events: int, rng: np.random.Generator) -> Batch:
        """Trials until enough have passed the cuts, or it is clear that too few do."""
        batches = [self.batch(kernel, events, rng)]
        while True:
            found = sum(batch.weights_pb.shape[1] for batch in batches)
            trials = sum(batch.trials for batch in batches)
            if found >= 0.8 * events or trials >= MOST_TRIALS_A_ROUND:
                break
            wanted = round(trials * (events - found) / (found + 1))
            batches.append(self.batch(kernel, min(wanted, TRIALS_AT_ONCE), rng))
        points = Points.joined([batch.points for batch in batches])
        return Batch(points, np.hstack([batch.weights_pb for batch in batches]), trials)


@dataclass(frozen=True)
class Importance:
    """How much an event matters: its share of the SM, and of each operator's quadratic term."""

    rows: Sequence[int]
    factors: Array

    @classmethod
    def of(cls, totals_pb: Array, operators: int, signal_emphasis: float) -> "Importance":
        pairs = pairs_of(operators)
        rows = [pairs.index((k, k)) for k in range(operators + 1)]
        rows = [row for row in rows if totals_pb[row] > 0]
        signals = sum(row > 0 for row in rows)
        emphasis = [signal_emphasis / np.sqrt(signals) if row else 1.0 for row in rows]
        return cls(rows, emphasis / totals_pb[rows])

    def __call__(self, weights_pb: Array) -> Array:
        return np.linalg.norm(weights_pb[self.rows] * self.factors[:, None], axis=0)


def adapt(
    source: Source, kernel: Kernel, operators: int, signal_emphasis: float, rng: np.random.Generator
) -> tuple[Source, Batch]:
    """The adapted source, and a last batch from it."""
    for events, tolerance in ROUNDS:
        batch = source.at_least(kernel, events, rng)
        totals = batch.weights_pb.sum(axis=1)
        if not totals.any():
            return source, batch
        importance = Importance.of(totals, operators, signal_emphasis)(batch.weights_pb)
        log.info(
            "%d channels: %d of %d trials pass the cuts, and count as %.0f; SM %.5g pb",
            *(len(source.sampler.channels), len(importance), batch.trials),
            *(effective_events(importance), totals[0] / batch.trials),
        )
        sampler = source.sampler.adapted(batch.points, importance)
        if tolerance:
            sampler = sampler.only(source.sampler.useful(batch.points, importance, tolerance))
        source = replace(source, sampler=sampler)
    return source, source.at_least(kernel, ROUNDS[-1][0], rng)


def effective_events(weights: Array) -> float:
    """(sum w)^2 / sum w^2: as many unweighted events give the same error."""
    weights = weights.astype(np.float64)
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
