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
from offaxis.search.mistakes import TAKEN_FOR, Source, lost_particles, wrong_identities
from offaxis.search.naming import Catalogue
from offaxis.search.neighbourhood import Neighbourhood, Relation

LEAST_SHARE = 0.4  # of a bump's excess that another must hold to explain it
LEAST_SHARE_OF_PARENT = 0.25
NARROWEST_IMAGE = 1 / 3  # of its source's width
# Of the energy that a decay sets free: a wider peak is the shape of its phase space.
WIDEST_PRODUCT, WIDEST_NAMED_PRODUCT, WIDEST_ABOVE_THRESHOLD = 0.15, 0.3, 0.7
NAMED_BONUS = 3


@dataclass(frozen=True)
class Relative:
    """A bump that holds a share of another's excess, in more or in fewer of the particles."""

    bump: Bump
    share: float
    rest_gev: float  # the least mass of the particles that only the larger system has


def interpret(neighbourhoods: Sequence[Neighbourhood], catalogue: Catalogue) -> list[Bump]:
    """Each bump with its parent or its explanation, the plainest first.

    Only a plainer state can be the source of an image, so no two peaks explain each other away.
    """
    ordered = sorted(neighbourhoods, key=lambda x: _plainness(x.bump, catalogue), reverse=True)
    sure = [x for x in ordered if x.bump.global_sigma >= EVIDENCE_SIGMA or x.bump.states]
    sources = [Source(near, is_plainer=False) for near in sure]
    bumps: list[Bump] = []
    parents = []
    for near in ordered:
        others = [source for source in sources if source.near is not near]
        parents.append(_relatives(near, [x.bump for x in sure], Relation.PARENT))
        explanation = next(_explanations(near, others, parents[-1], catalogue), "")
        bumps.append(near.bump.explained(explanation) if explanation else near.bump)
        if near in sure:
            sources = others if explanation else [*others, Source(near, is_plainer=True)]
    bumps = [_inherited(bump, own, bumps) for bump, own in zip(bumps, parents, strict=True)]
    return [_with_parent(bump, own, bumps) for bump, own in zip(bumps, parents, strict=True)]


def _plainness(bump: Bump, catalogue: Catalogue) -> float:
    """An image has no more events than its source, and is wider. A convincing name helps.

    Under mass hypotheses the same events peak in many spectra, and the likeliest decay wins.
    """
    peak, axis = bump.peak, bump.axis
    plainness = peak.events / bump.entries_per_event / peak.width_gev**0.5
    if bump.states and axis.is_assumed and axis.system:
        state = bump.states[0]
        miss = abs(peak.mass_gev - state.mass_gev) / peak.width_gev
        plainness *= NAMED_BONUS**2 * catalogue.fraction(state, axis.system) ** 0.1 / (1 + miss)
        if axis.counts[topo.ELECTRON]:
            plainness *= 0.8  # a heavy state cannot tell them from muons
    elif axis.is_assumed and axis.counts[topo.PION] == axis.bodies - bool(axis.tag):
        plainness *= NAMED_BONUS / 2  # most tracks are pions
    if bump.has_convincing_name:
        plainness *= NAMED_BONUS
    return float(plainness)


def _inherited(bump: Bump, parents: Sequence[Relative], verdicts: Sequence[Bump]) -> Bump:
    """In events with a mistaken track, only a convincing name is to be trusted."""
    mistaken = {x.peak: x.explanation for x in verdicts if TAKEN_FOR in x.explanation}
    doubtful = [parent for parent in parents if parent.bump.peak in mistaken]
    is_settled = bump.explanation or bump.has_convincing_name
    if is_settled or sum(parent.share for parent in doubtful) < LEAST_SHARE:
        return bump
    return bump.explained(f"a part of {mistaken[doubtful[0].bump.peak]}")


def _explanations(
    near: Neighbourhood,
    sources: Sequence[Source],
    parents: Sequence[Relative],
    catalogue: Catalogue,
) -> Iterator[str]:
    """The surest first."""
    bump, states = near.bump, [source.near.bump for source in sources if source.is_plainer]
    if bump.axis.system == topo.CROWDED or not len(near.own.rows):
        return
    for state in states if bump.axis.is_assumed else ():
        if near.share_of(near.pairs(state, Relation.OTHER_KINDS)) >= LEAST_SHARE:
            yield f"{state.label} -> {state.axis.decay}, under other mass hypotheses"
    yield from _images(near, states)
    yield from _shapes_of_decays(near, parents)
    if bump.states and not bump.has_convincing_name:
        yield from wrong_identities(near, sources, None)
    if bump.states or _has_twin(bump, states):
        return
    for part in _relatives(near, [source.near.bump for source in sources], Relation.PART):
        free_gev = abs(bump.peak.mass_gev - part.rest_gev - part.bump.peak.mass_gev)
        is_wide = _beyond_resolution_gev(bump, part.bump) > WIDEST_ABOVE_THRESHOLD * free_gev
        if is_wide and part.share >= LEAST_SHARE:
            yield f"the threshold of {part.bump.label} with other particles"
    # A peak of more particles in the same events vouches for their kinds, and that none is lost.
    standing = [source.near.bump for source in sources]
    has_parent = any(parent.share > 0.5 and parent.bump in standing for parent in parents)
    yield from wrong_identities(near, sources, None if has_parent else catalogue)
    if not has_parent:
        yield from lost_particles(near, sources, catalogue)


def can_cast(source: Bump, image: Bump) -> bool:
    return image.peak.width_gev > NARROWEST_IMAGE * source.peak.width_gev


def _images(near: Neighbourhood, states: Sequence[Bump]) -> Iterator[str]:
    """The images of neighbouring peaks may merge, so those of one spectrum count together."""
    by_axis = defaultdict(list)
    for state in states:
        if can_cast(state, near.bump):
            by_axis[state.axis].append(state)
    for axis, sources in by_axis.items():
        pairs = [near.pairs(source, Relation.OVERLAPPING) for source in sources]
        if near.share_of(pd.concat(pairs)) >= LEAST_SHARE:
            shares = np.array(list(map(near.share_of, pairs)))
            chief = np.flatnonzero(shares >= shares.max() / 2)
            yield f"the image of {' and '.join(sources[i].label for i in chief)} -> {axis.decay}"


def _shapes_of_decays(near: Neighbourhood, parents: Sequence[Relative]) -> Iterator[str]:
    bump = near.bump
    if any(state.greatest_width_gev > bump.peak.width_gev / 2 for state in bump.states):
        return  # its width is its own
    widest = WIDEST_NAMED_PRODUCT if bump.states else WIDEST_PRODUCT
    for parent in parents:
        free_gev = parent.bump.peak.mass_gev - parent.rest_gev - near.threshold_gev
        if _beyond_resolution_gev(bump, parent.bump) > widest * free_gev:
            yield f"the phase space of {parent.bump.label} -> {parent.bump.axis.decay}"


def _has_twin(bump: Bump, states: Sequence[Bump]) -> bool:
    """Whether the same particles have the same peak in other events."""
    return any(
        other.axis.system == bump.axis.system
        and other.axis.scope != bump.axis.scope
        and are_at_one_mass(other.peak, bump.peak)
        and 1 / 2 < other.peak.width_gev / bump.peak.width_gev < 2
        for other in states
    )


def _relatives(near: Neighbourhood, others: Sequence[Bump], relation: Relation) -> list[Relative]:
    """The greatest share first."""
    found = []
    for other in others:
        is_other_size = sum(other.axis.counts) != sum(near.bump.axis.counts)
        if other.peak.kind == "peak" and is_other_size and other.axis in near.entries:
            pairs = near.pairs(other, relation)
            if (share := near.share_of(pairs)) >= LEAST_SHARE_OF_PARENT:
                core = pairs[pairs["weight"] > 0]
                rest = near.particles.of_members(core["row"].to_numpy(), core["rest"].to_numpy())
                found.append(Relative(other, share, float(np.quantile(rest.mass_gev(), 0.1))))
    return sorted(found, key=lambda relative: -relative.share)


def _beyond_resolution_gev(bump: Bump, relative: Bump) -> float:
    """The other peak's width stands for the resolution, which it cannot be less than."""
    return float(np.sqrt(max(bump.peak.width_gev**2 - relative.peak.width_gev**2, 0)))


def _with_parent(bump: Bump, parents: Sequence[Relative], verdicts: Sequence[Bump]) -> Bump:
    """The nearest of its ancestors that is a state."""
    states = [parent.bump for parent in parents if parent.bump in verdicts]
    if bump.explanation or not states:
        return bump
    return replace(bump, parent=min(states, key=lambda x: sum(x.axis.counts)).label)
