"""Weighted events of any process between lepton beams, each with its form in all coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.table import NAMED_WEIGHT_PREFIX, Events, concatenate
from offaxis.simulate.amplitudes.basis import Basis
from offaxis.simulate.amplitudes.diagrams import Process
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.importance import Importance
from offaxis.simulate.amplitudes.integrand import integrands_of
from offaxis.simulate.amplitudes.kernel import Kernel
from offaxis.simulate.amplitudes.pilot import Source, adapt, effective_events
from offaxis.simulate.beams import Beams
from offaxis.simulate.generator_cuts import GeneratorCuts
from offaxis.simulate.madgraph.programs import Program

BATCH_EVENTS = 125_000
TRIALS_AT_ONCE = 40_000
FEWEST_EFFECTIVE_EVENTS = 15  # in the pilot's last round


class NoEventsError(InputError):
    """The process is closed at this energy, for these beams or within these cuts."""


@dataclass(frozen=True)
class Generator:
    """The frozen result of a pilot run. Jobs with different seeds draw from the same one."""

    sources: Sequence[Source]
    shares: Array  # of the trials, for each source
    importance: Importance
    threshold: float  # an event that matters less is kept by chance, with its weight raised
    basis: Basis
    kept_per_trial: float

    @classmethod
    def from_pilot(
        cls, process: Process, kernel: Kernel, beams: Beams, cuts: GeneratorCuts, focus: Focus
    ) -> Self:
        rng, operators = np.random.default_rng(0), len(process.operators)
        adapted = [
            adapt(Source(integrand, sampler, kernel, focus), operators, rng)
            for integrand, sampler in integrands_of(process, kernel, beams, cuts)
        ]
        adapted = [(source, batch) for source, batch in adapted if batch.weights_pb.any()]
        place = f"{' and '.join(process.lines)} at {beams.sqrt_s_gev / 1000:g} TeV"
        if not adapted:
            raise NoEventsError(
                f"{place} has no events. Check the energy against the final masses, the "
                "polarisations, the selection and madgraph.run_card."
            )
        weights = np.hstack([batch.weights_pb / batch.trials for _, batch in adapted])
        is_wanted = np.concatenate([batch.is_wanted for _, batch in adapted])
        importance = Importance.of(weights, is_wanted, operators, focus)
        _require_convergence(weights[0] * importance.priority(is_wanted), place)
        values = [(importance(x.weights_pb, x.is_wanted), x.trials) for _, x in adapted]
        shares = np.array([np.sqrt(x @ x / trials) for x, trials in values])
        shares = shares / shares.sum() + 0.01 / len(shares)
        shares /= shares.sum()
        passing = shares @ [len(x) / trials for x, trials in values]
        threshold = focus.thinning * sum(x.sum() / trials for x, trials in values) / passing
        kept_per_trial = sum(
            np.minimum(x / threshold, share).sum() / trials
            for (x, trials), share in zip(values, shares, strict=True)
        )
        basis = Basis.spanning(weights, process.operators)
        sources = [source for source, _ in adapted]
        return cls(sources, shares, importance, threshold, basis, kept_per_trial)

    def for_this_processor(self, madgraph: Program) -> Self:
        kernel = self.sources[0].kernel.for_this_processor(madgraph)
        return replace(self, sources=[replace(source, kernel=kernel) for source in self.sources])

    def generate(self, events: int, rng: np.random.Generator) -> Iterator[Events]:
        """Batches of events, whose weights sum to the cross section in pb."""
        for start in range(0, events, BATCH_EVENTS):
            size = min(BATCH_EVENTS, events - start)
            chunks: list[Events] = []
            trials, missing = 0, size
            while missing > 0:
                more = min(TRIALS_AT_ONCE, 1000 + round(1.02 * missing / self.kept_per_trial))
                chunks += self._chunks(more, rng)
                trials, missing = trials + more, size - sum(map(len, chunks))
            batch = concatenate(chunks)
            # Channels and final states come in blocks, which a random order undoes.
            chosen = _take(batch, rng.permutation(len(batch))[:size])
            scale = len(batch) / (events * trials)
            for name in ["weight", *(NAMED_WEIGHT_PREFIX + x for x in self.basis.names)]:
                chosen.columns[name] = (scale * chosen.columns[name]).astype(np.float32)
            yield chosen

    def _chunks(self, trials: int, rng: np.random.Generator) -> Iterator[Events]:
        sizes = rng.multinomial(trials, self.shares)
        for source, share, size in zip(self.sources, self.shares, sizes, strict=True):
            batch, events = source.batch(size, rng)
            importance = self.importance(batch.weights_pb, batch.is_wanted)
            chance = np.minimum(importance / (share * self.threshold), 1)
            kept = np.flatnonzero(rng.random(len(chance)) < chance)
            weights = batch.weights_pb.take(kept, axis=1) / (share * chance[kept])
            named = self.basis.columns(weights)
            columns = {"weight": weights[0], **{NAMED_WEIGHT_PREFIX + x: named[x] for x in named}}
            chosen = _take(events, kept)
            yield replace(chosen, columns=columns | chosen.columns)


def _require_convergence(sm_weights: Array, place: str) -> None:
    if not sm_weights.any():
        raise InputError(
            f"{place} has no SM part. Allow the SM's diagrams in the process line, with an order "
            "such as NP<=1 and not NP==1."
        )
    if effective_events(sm_weights) < FEWEST_EFFECTIVE_EVENTS:
        raise InputError(
            f"The cross section of {place} does not converge. Cut away its soft or collinear poles "
            "in the selection or madgraph.run_card, and give each resonance a width."
        )


def _take(events: Events, rows: Array) -> Events:
    counts = events.counts[rows]
    starts = np.cumsum(counts) - counts
    particles = np.arange(counts.sum()) + np.repeat(events.offsets[rows] - starts, counts)
    return Events(
        counts,
        events.pdg_id[particles],
        events.charge[particles],
        events.momenta_gev.take(particles, axis=0),
        events.mass_gev[particles],
        {name: column[rows] for name, column in events.columns.items()},
    )
