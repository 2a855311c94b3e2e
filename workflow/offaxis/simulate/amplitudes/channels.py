"""Phase-space channels: for each set of propagators, a sequence of two-body splits.

A channel draws the invariant mass of each s-channel propagator, and the momentum transfer of each
t-channel one, close to how the propagator varies. Legs 0 and 1 are the beams.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from offaxis.simulate.amplitudes.diagrams import Parameters, Subprocess, Vertex

Legs = tuple[int, ...]


class Peak(NamedTuple):
    """The shape of a propagator. With no width, it falls as a power."""

    mass_gev: float = 0.0
    width_gev: float = 0.0


class Cluster(NamedTuple):
    """Final legs whose invariant mass is drawn: evenly, unless they come from a propagator."""

    legs: Legs
    peak: Peak | None = None


class Split(NamedTuple):
    """Two clusters from their sum. The polar angle of the first is taken from an axis.

    The axis is the momentum of `beam` less that of the legs `emitted`, or with no beam the total
    momentum. `exchange_gev` is the mass of the particle exchanged along it, if any.
    """

    first: Cluster
    second: Cluster
    beam: int | None = None
    emitted: Legs = ()
    exchange_gev: float | None = None


class Return(NamedTuple):
    """One beam radiates just enough to bring the collision to an s-channel peak."""

    beam: int
    peak: Peak


class Channel(NamedTuple):
    splits: tuple[Split, ...]
    radiative_return: Return | None = None


class Propagators(NamedTuple):
    """Of one diagram. Exchanges are known by the final legs on the side of beam 0."""

    s_channel: Mapping[Legs, Peak]
    t_channel: Mapping[Legs, float]


def decays(subprocess: Subprocess, parameters: Parameters) -> dict[Legs, Peak]:
    """The parents in decay chains."""
    return {
        _final_side(subprocess, index): Peak(abs(parameters.gev(x.mass)), parameters.gev(x.width))
        for index, x in enumerate(subprocess.calls)
        if isinstance(x, Vertex) and x.is_decay and x.mass
    }


def even_channel(final: Legs) -> Channel:
    """With no propagators: every mass and angle is drawn evenly."""
    return Channel(next(_decay(final, {}, beam=0)))


def channels_of(
    subprocesses: Sequence[Subprocess], parameters: Parameters, radiates: bool
) -> list[Channel]:
    found: dict[Channel, None] = {}
    for subprocess in subprocesses:
        final = tuple(range(2, len(subprocess.flavours[0])))
        chains = decays(subprocess, parameters)
        for peaks, exchanges in _diagrams(subprocess, parameters):
            # An operator can lift a resonance's tail far above its Breit-Wigner shape.
            tails = {legs: chains.get(legs, Peak()) for legs in peaks}
            for shapes in (peaks, tails):
                returns: list[Return | None] = [None]
                if radiates and final in shapes:
                    returns += [Return(beam, shapes[final]) for beam in (0, 1)]
                orders = _splits(final, Propagators(shapes, exchanges))
                found |= dict.fromkeys(Channel(*x) for x in product(orders, returns))
    return list(found)


def _final_side(subprocess: Subprocess, call: int) -> Legs:
    """The final legs beyond an s-channel propagator, or on beam 0's side of a t-channel one."""
    legs = subprocess.legs_of[call]
    if 1 in legs:
        legs = frozenset(range(len(subprocess.flavours[0]))) - legs
    return tuple(sorted(legs - {0}))


def _diagrams(subprocess: Subprocess, parameters: Parameters) -> Iterator[Propagators]:
    inner: list[list[tuple[int, Peak]]] = []
    for index, call in enumerate(subprocess.calls):
        inner.append([])
        if not isinstance(call, Vertex):
            continue
        inner[index] = [propagator for x in call.inputs for propagator in inner[x]]
        if call.mass:
            peak = Peak(abs(parameters.gev(call.mass)), abs(parameters.gev(call.width)))
            inner[index].append((index, peak))
            continue
        peaks, exchanges = {}, {}
        for propagator, peak in inner[index]:
            if len(subprocess.legs_of[propagator] & {0, 1}) == 1:
                exchanges[_final_side(subprocess, propagator)] = peak.mass_gev
            else:
                peaks[_final_side(subprocess, propagator)] = peak
        yield Propagators(peaks, exchanges)


def _splits(final: Legs, diagram: Propagators) -> Iterator[tuple[Split, ...]]:
    """Clusters come off the t-channel line from its two ends in turn, and then decay."""
    if not diagram.t_channel:
        yield from _decay(final, diagram.s_channel, beam=0)
        return
    sides: list[Legs] = [(), *sorted(diagram.t_channel, key=len), final]
    clusters = [_without(outer, inner) for inner, outer in pairwise(sides)]
    masses = [diagram.t_channel[side] for side in sides[1:-1]]
    decay_orders = [list(_decay(legs, diagram.s_channel)) for legs in clusters]
    for start in (0, 1) if len(clusters) > 2 else (0,):
        line, left, right = [], 0, len(clusters) - 1
        for step in range(len(masses)):
            beam = (start + step) % 2
            if beam == 0:
                taken, emitted, mass_gev = clusters[left], sides[left], masses[left]
                left += 1
            else:
                taken, mass_gev = clusters[right], masses[right - 1]
                emitted = _without(final, sides[right + 1])
                right -= 1
            rest = _without(sides[right + 1], sides[left])
            both = (Cluster(legs, diagram.s_channel.get(legs)) for legs in (taken, rest))
            line.append(Split(next(both), next(both), beam, emitted, mass_gev))
        for chosen in product(*decay_orders):
            yield (*line, *(split for splits in chosen for split in splits))


def _decay(
    legs: Legs, peaks: Mapping[Legs, Peak], beam: int | None = None
) -> Iterator[tuple[Split, ...]]:
    """Of two resonances only the first drawn is sure to reach its peak, so both get a turn."""
    if len(legs) == 1:
        yield ()
        return
    inside = [x for x in peaks if set(x) < set(legs)]
    taken = max(inside, key=len, default=legs[:1])
    first, second = (Cluster(x, peaks.get(x)) for x in (taken, _without(legs, taken)))
    orders = [(first, second), (second, first)]
    resonant = [(a, b) for a, b in orders if a.peak and a.peak.width_gev]
    for a, b in resonant or orders[:1]:
        for of_a, of_b in product(_decay(a.legs, peaks), _decay(b.legs, peaks)):
            yield (Split(a, b, beam), *of_a, *of_b)


def _without(legs: Legs, others: Legs) -> Legs:
    return tuple(leg for leg in legs if leg not in others)
