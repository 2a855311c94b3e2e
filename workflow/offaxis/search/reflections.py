"""Peaks that are no states: images of other peaks, and the shapes of decays.

These tests follow a bump's own events. Those in `mistakes.py` look for a state that was measured
wrongly, whose well-measured events are others.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from offaxis.search import topology as topo
from offaxis.search.hunt import EVIDENCE_SIGMA, Bump, are_at_one_mass
from offaxis.search.mistakes import Source, lost_particles, wrong_identities
from offaxis.search.naming import Catalogue
from offaxis.search.neighbourhood import OVERLAPPING, PARENT, PART, SAME, Neighbourhood

LEAST_SHARE = 0.4  # of a bump's excess that another must hold to explain it
LEAST_SHARE_OF_PARENT = 0.25
NARROWEST_IMAGE = 1 / 3  # of its source's width
# Of the energy that a decay sets free: a wider peak is the shape of its phase space.
WIDEST_PRODUCT, WIDEST_NAMED_PRODUCT, WIDEST_ABOVE_THRESHOLD = 0.15, 0.3, 0.4
NARROW_STATE_GEV, NAMED_BONUS = 0.06, 3


@dataclass(frozen=True)
class Relative:
    """A bump that holds a share of another's excess, in more or in fewer of the particles."""

    bump: Bump
    share: float
    rest_gev: float  # the least mass of the particles that only the larger system has


def interpret(neighbourhoods: Sequence[Neighbourhood], catalogue: Catalogue) -> list[Bump]:
    """Each bump with its parent or its explanation. Only a plainer peak can explain another."""
    ordered = sorted(neighbourhoods, key=lambda x: _plainness(x.bump, catalogue), reverse=True)
    sure = [x for x in ordered if _is_sure(x.bump)]
    verdicts: dict[int, Bump] = {}
    parents = {}
    for near in ordered:
        bump = near.bump
        if bump.axis.system == topo.CROWDED or not len(near.own.rows):
            verdicts[id(near)] = bump
            continue
        pairs = {id(x): near.pairs(x.bump) for x in sure if x.bump.axis in near.entries}
        related = [(x, pairs[id(x)]) for x in sure if id(x) in pairs and x is not near]
        parents[id(near)] = _relatives(near, related, PARENT, LEAST_SHARE_OF_PARENT)
        states = [x for x in sure if id(x) in verdicts and not verdicts[id(x)].explanation]
        earlier = [(x, shared) for x, shared in related if any(x is state for state in states)]
        explanation = next(_explanations(near, related, earlier, parents[id(near)]), "")
        if not (explanation or bump.states or _has_twin(bump, [x.bump for x in states])):
            reflected = {key for key, verdict in verdicts.items() if verdict.explanation}
            others = [x for x in sure if x is not near and id(x) not in reflected]
            sources = [Source(x, any(x is state for state in states)) for x in others]
            explanation = wrong_identities(near, sources, catalogue)
            if not explanation and not _is_complete(near, parents[id(near)]):
                explanation = lost_particles(near, sources, catalogue)
        verdicts[id(near)] = (
            replace(bump, explanation=explanation, states=()) if explanation else bump
        )
    real = [bump for bump in verdicts.values() if not bump.explanation]
    return [_with_parent(verdicts[id(x)], parents.get(id(x), []), real) for x in ordered]


def _is_sure(bump: Bump) -> bool:
    return bump.global_sigma >= EVIDENCE_SIGMA or bool(bump.states)


def _plainness(bump: Bump, catalogue: Catalogue) -> float:
    """An image has no more events than its source, and is wider. A narrow state's name helps.

    Under mass hypotheses the same events peak in many spectra, and the likeliest decay wins.
    """
    peak, system = bump.peak, bump.axis.system
    plainness = peak.events / peak.width_gev**0.5
    if bump.states and bump.axis.is_assumed and system:
        state = bump.states[0]
        miss = abs(peak.mass_gev - state.mass_gev) / peak.width_gev
        plainness *= NAMED_BONUS**2 * catalogue.fraction(state, system) ** 0.1 / (1 + miss)
    if bump.states and bump.states[0].greatest_width_gev < NARROW_STATE_GEV:
        plainness *= NAMED_BONUS
    return float(plainness)


def _has_twin(bump: Bump, states: Sequence[Bump]) -> bool:
    """Whether the same particles have the same peak in other events."""
    return any(
        other.axis.system == bump.axis.system
        and other.axis.scope != bump.axis.scope
        and are_at_one_mass(other.peak, bump.peak)
        and 1 / 2 < other.peak.width_gev / bump.peak.width_gev < 2
        for other in states
    )


def _is_complete(near: Neighbourhood, parents: Sequence[Relative]) -> bool:
    """Whether its events are whole decays of a state, which have then lost nothing."""
    return any(parent.share > 0.5 and parent.bump.states for parent in parents)


def _relatives(
    near: Neighbourhood,
    related: Sequence[tuple[Neighbourhood, pd.DataFrame]],
    relation: int,
    least_share: float,
) -> list[Relative]:
    """The greatest share first."""
    found = []
    for other, pairs in related:
        pairs = pairs[pairs["relation"] == relation]
        share = near.share(near.weights_from(pairs))
        if share >= least_share and other.bump.peak.kind == "peak":
            core = pairs[pairs["weight"] > 0]
            rest = near.particles.of_members(core["row"].to_numpy(), core["rest"].to_numpy())
            found.append(Relative(other.bump, share, float(np.quantile(rest.mass_gev(), 0.1))))
    return sorted(found, key=lambda relative: -relative.share)


def _explanations(
    near: Neighbourhood,
    related: Sequence[tuple[Neighbourhood, pd.DataFrame]],
    earlier: Sequence[tuple[Neighbourhood, pd.DataFrame]],
    parents: Sequence[Relative],
) -> Iterator[str]:
    bump = near.bump
    for other, pairs in earlier:
        if near.share(near.weights_from(pairs[pairs["relation"] == SAME])) >= LEAST_SHARE:
            yield f"{other.bump.label} -> {other.bump.axis.decay}, under other mass hypotheses"
    yield from _images(near, earlier)
    has_own_width = any(state.greatest_width_gev > bump.peak.width_gev / 2 for state in bump.states)
    for parent in parents:
        free_gev = parent.bump.peak.mass_gev - parent.rest_gev - near.threshold_gev
        widest = WIDEST_NAMED_PRODUCT if bump.states else WIDEST_PRODUCT
        if _beyond_resolution_gev(bump, parent.bump) > widest * free_gev and not has_own_width:
            yield f"the phase space of {parent.bump.label} -> {parent.bump.axis.decay}"
    for part in _relatives(near, related, PART, LEAST_SHARE) if not bump.states else ():
        free_gev = bump.peak.mass_gev - part.rest_gev - part.bump.peak.mass_gev
        if _beyond_resolution_gev(bump, part.bump) > WIDEST_ABOVE_THRESHOLD * abs(free_gev):
            yield f"the threshold of {part.bump.label} with other particles"


def _images(
    near: Neighbourhood, earlier: Sequence[tuple[Neighbourhood, pd.DataFrame]]
) -> Iterator[str]:
    """The images of neighbouring peaks may merge, so those of one spectrum count together."""
    by_axis = defaultdict(list)
    for other, pairs in earlier:
        if near.bump.peak.width_gev > NARROWEST_IMAGE * other.bump.peak.width_gev:
            by_axis[other.bump.axis].append((other.bump, pairs[pairs["relation"] == OVERLAPPING]))
    for axis, sources in by_axis.items():
        if near.share(near.weights_from(pd.concat([x for _, x in sources]))) >= LEAST_SHARE:
            shares = [near.share(near.weights_from(pairs)) for _, pairs in sources]
            labels = [
                x.label for (x, _), n in zip(sources, shares, strict=True) if n >= max(shares) / 2
            ]
            yield f"the image of {' and '.join(labels)} -> {axis.decay}"


def _beyond_resolution_gev(bump: Bump, relative: Bump) -> float:
    """The other peak's width stands for the resolution, which it cannot be less than."""
    return float(np.sqrt(max(bump.peak.width_gev**2 - relative.peak.width_gev**2, 0)))


def _with_parent(bump: Bump, parents: Sequence[Relative], real: Sequence[Bump]) -> Bump:
    """The nearest of its ancestors that is a state."""
    states = [parent.bump for parent in parents if parent.bump in real]
    if bump.explanation or not states:
        return bump
    return replace(bump, parent=min(states, key=lambda x: sum(x.axis.counts)).label)
