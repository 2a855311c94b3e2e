"""A channel as a map from the unit hypercube to momenta, and back.

Phase space is a product of two-body splits P -> 1 + 2 and of the masses between them,

    dPhi_n = prod [ sqrt(lambda(s, s1, s2)) / (8 pi s) dy dphi / (2 pi) ] prod [ ds_i / (2 pi) ],

with y = (1 - cos theta) / 2. Azimuths are uniform, so a channel's density at any point follows from
invariants alone. Four-momenta are (E px py pz, events), in GeV, in the frame of the collision.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from offaxis.arrays import Array
from offaxis.simulate.amplitudes.channels import Channel, Cluster, Legs, Peak, Return, Split
from offaxis.simulate.beams import Radiation

POWER = 0.8  # a propagator with no width is drawn as 1 / |p^2 - m^2|^POWER
TINY = 1e-30


@dataclass(frozen=True)
class Collider:
    sqrt_s_gev: float
    masses_gev: Sequence[float]  # of all legs
    radiation: Radiation | None

    def threshold_gev(self, legs: Legs) -> float:
        return sum(self.masses_gev[leg] for leg in legs)

    @property
    def final(self) -> Legs:
        return tuple(range(2, len(self.masses_gev)))


@dataclass(frozen=True)
class Points:
    momenta: Array  # (legs, 4, events)
    radiated: Array  # (beams, events): the variable u of `Radiation`, 0 for no loss

    @classmethod
    def joined(cls, parts: Sequence[Points]) -> Points:
        momenta = np.concatenate([part.momenta for part in parts], axis=-1)
        return cls(momenta, np.concatenate([part.radiated for part in parts], axis=-1))

    def take(self, indices: Array) -> Points:
        return Points(self.momenta.take(indices, -1), self.radiated.take(indices, -1))


@dataclass(frozen=True)
class Shape:
    """A variable between two bounds, distributed as a peak."""

    peak: Peak | None
    low: Array
    high: Array

    def _integral(self, x: Array) -> tuple[Array, Array]:
        """The shape's antiderivative, and the shape."""
        if self.peak is None:
            return x, np.ones_like(x)
        mass, width = self.peak
        if width:
            pull = (x - mass * mass) / (mass * width)
            return np.arctan(pull), 1 / (mass * width * (1 + pull * pull))
        x = np.maximum(x, TINY)
        power = x ** (1 - POWER)
        return power, (1 - POWER) * power / x

    @cached_property
    def _range(self) -> tuple[Array, Array]:
        start = self._integral(self.low)[0]
        return start, np.maximum(self._integral(self.high)[0] - start, TINY)

    def value(self, unit: Array) -> Array:
        integral = self._range[0] + unit * self._range[1]
        if self.peak is None:
            return integral
        mass, width = self.peak
        x = mass * (mass + width * np.tan(integral)) if width else integral ** (1 / (1 - POWER))
        return np.clip(x, self.low, self.high)

    def unit(self, x: Array) -> tuple[Array, Array]:
        """The inverse of `value`, and the density at x."""
        integral, shape = self._integral(x)
        return (integral - self._range[0]) / self._range[1], shape / self._range[1]


def dimensions(channel: Channel, collider: Collider) -> int:
    """Azimuths aside: the radiation of each beam, an angle a split, and a mass between splits."""
    return (2 if collider.radiation else 0) + 2 * len(channel.splits) - 1


def dot(p: Array, q: Array) -> Array:
    return p[0] * q[0] - p[1] * q[1] - p[2] * q[2] - p[3] * q[3]


def _mass_shape(cluster: Cluster, most_gev: Array, collider: Collider) -> Shape:
    low = np.array(collider.threshold_gev(cluster.legs) ** 2)
    return Shape(cluster.peak, low, np.maximum(most_gev * most_gev, low))


def _return_shape(way: Return, other_share: Array, collider: Collider) -> Shape:
    final = Cluster(collider.final, way.peak)
    return _mass_shape(final, collider.sqrt_s_gev * np.sqrt(other_share), collider)


@dataclass(frozen=True)
class RestFrame:
    """A split's energies and momenta in the rest frame of its parent."""

    mass: Array
    energy: Array  # of the first cluster
    momentum: Array
    axis_energy: Array
    axis_momentum: Array
    polar: Shape  # of y, plus the shape's lower bound

    @classmethod
    def of(cls, split: Split, parent: Array, axis: Array, squares: Sequence[Array]) -> RestFrame:
        """`squares` holds the squared masses of the parent and of the two clusters."""
        s, first, second = squares
        mass = np.sqrt(s)
        energy = (s + first - second) / (2 * mass)
        momentum = np.sqrt(np.maximum(energy * energy - first, TINY))
        axis_energy, axis_square = dot(axis, parent) / mass, dot(axis, axis)
        axis_momentum = np.sqrt(np.maximum(axis_energy * axis_energy - axis_square, TINY))
        polar = Shape(None, np.zeros(1), np.ones(1))
        if split.exchange_gev is not None:
            # m^2 - t = span (offset + y)
            span = 4 * axis_momentum * momentum
            forward = split.exchange_gev**2 - axis_square - first + 2 * axis_energy * energy
            offset = np.clip(forward / span - 0.5, 0, 1e6)
            polar = Shape(Peak(), offset, offset + 1)
        return cls(mass, energy, momentum, axis_energy, axis_momentum, polar)


def draw(channel: Channel, collider: Collider, unit: Array, azimuths: Array) -> Points:
    """The points for (dimensions, events) and (splits, events) numbers between 0 and 1."""
    numbers = iter(unit)
    radiated, s = _radiate(channel, collider, numbers, unit.shape[1])
    beams, total = _beams(s, collider)
    momenta, squares = {collider.final: total}, {collider.final: s}
    emitted = [np.zeros_like(total), np.zeros_like(total)]
    for split, azimuth in zip(channel.splits, azimuths, strict=True):
        legs = tuple(sorted(split.first.legs + split.second.legs))
        room_gev = np.sqrt(squares[legs])
        taken_gev = np.array(collider.threshold_gev(split.second.legs))
        for cluster in (split.first, split.second):
            if len(cluster.legs) == 1:
                square = np.full_like(s, collider.threshold_gev(cluster.legs) ** 2)
            else:
                square = _mass_shape(cluster, room_gev - taken_gev, collider).value(next(numbers))
            squares[cluster.legs], taken_gev = square, np.sqrt(square)
        axis = total if split.beam is None else beams[split.beam] - emitted[split.beam]
        three = [squares[x] for x in (legs, split.first.legs, split.second.legs)]
        frame = RestFrame.of(split, momenta[legs], axis, three)
        y = frame.polar.value(next(numbers)) - frame.polar.low
        first = _first_momentum(frame, momenta[legs], axis, y, 2 * math.pi * azimuth)
        momenta[split.first.legs], momenta[split.second.legs] = first, momenta[legs] - first
        if split.beam is not None:
            emitted[split.beam] += first
    return Points(np.array([*beams, *(momenta[(leg,)] for leg in collider.final)]), radiated)


def _radiate(
    channel: Channel, collider: Collider, numbers: Iterator[Array], size: int
) -> tuple[Array, Array]:
    """Each beam's variable u, and the squared energy of the collision."""
    radiation, s = collider.radiation, collider.sqrt_s_gev**2
    if not radiation:
        return np.zeros((2, size)), np.full(size, s)
    radiated = np.array([next(numbers), next(numbers)])
    if way := channel.radiative_return:
        other = radiation.kept_share(radiated[1 - way.beam])
        reduced = _return_shape(way, other, collider).value(radiated[way.beam])
        radiated[way.beam] = radiation.variable(reduced / (s * other))
    return radiated, s * radiation.kept_share(radiated).prod(axis=0)


def _beams(s: Array, collider: Collider) -> tuple[Array, Array]:
    first, second = (mass * mass for mass in collider.masses_gev[:2])
    sqrt_s, zero = np.sqrt(s), np.zeros_like(s)
    energy = sqrt_s / 2 + (first - second) / (2 * sqrt_s)
    pz = np.sqrt(energy * energy - first) if first else energy
    beams = np.array([[energy, zero, zero, pz], [sqrt_s - energy, zero, zero, -pz]])
    return beams, beams[0] + beams[1]


def _first_momentum(frame: RestFrame, parent: Array, axis: Array, y: Array, phi: Array) -> Array:
    drag = 1 / (parent[0] + frame.mass)
    along = axis[1:] - parent[1:] * ((axis[0] + frame.axis_energy) * drag)
    nx, ny, nz = along / np.sqrt((along * along).sum(axis=0))
    # Two unit vectors across the axis, in a form that holds at both poles.
    sign = np.copysign(1, nz)
    tilt = 1 / (1 + np.abs(nz))
    across = np.array([1 - nx * nx * tilt, -nx * ny * tilt, -sign * nx])
    third = np.array([-nx * ny * tilt, 1 - ny * ny * tilt, -sign * ny])
    sine = 2 * np.sqrt((y * (1 - y)).clip(min=0))
    direction = (1 - 2 * y) * np.array([nx, ny, nz])
    direction += sine * np.cos(phi) * across + sine * np.sin(phi) * third
    at_rest = frame.momentum * direction
    energy = (frame.energy * parent[0] + (at_rest * parent[1:]).sum(axis=0)) / frame.mass
    return np.vstack([energy, at_rest + parent[1:] * ((frame.energy + energy) * drag)])


@dataclass
class Inverse:
    """Where given points lie in the hypercube of each part of a channel, and their density there.

    A channel's density in du1 du2 dPhi is the product over its `radiation` and each `split`.
    """

    points: Points
    collider: Collider
    _sums: dict[Legs, tuple[Array, Array]] = field(default_factory=dict)

    def radiation(self, way: Return | None) -> tuple[list[Array], Array]:
        radiation, radiated = self.collider.radiation, self.points.radiated
        units, density = list(radiated) if radiation else [], np.ones(radiated.shape[1])
        if radiation and way:
            other = radiation.kept_share(radiated[1 - way.beam])
            shape = _return_shape(way, other, self.collider)
            units[way.beam], density = shape.unit(self._sum(self.collider.final)[1])
            density *= self.collider.sqrt_s_gev**2 * other * radiation.slope(radiated[way.beam])
        return units, density

    def split(self, split: Split) -> tuple[list[Array], Array]:
        parent, s = self._sum(tuple(sorted(split.first.legs + split.second.legs)))
        (first, first_square), (_, second_square) = (self._sum(x.legs) for x in split[:2])
        axis = self._sum(self.collider.final)[0]
        if split.beam is not None:
            axis = self.points.momenta[split.beam] - self._sum(split.emitted)[0]
        frame = RestFrame.of(split, parent, axis, [s, first_square, second_square])

        units, density = [], 4 * math.pi * frame.mass / frame.momentum
        taken_gev = np.array(self.collider.threshold_gev(split.second.legs))
        for cluster, square in ((split.first, first_square), (split.second, second_square)):
            if len(cluster.legs) > 1:
                shape = _mass_shape(cluster, frame.mass - taken_gev, self.collider)
                unit, mass_density = shape.unit(square)
                units.append(unit)
                density *= 2 * math.pi * mass_density
            taken_gev = np.sqrt(square)
        along = frame.axis_energy * frame.energy - dot(axis, first)
        y = np.clip(0.5 - along / (2 * frame.axis_momentum * frame.momentum), 0, 1)
        unit, polar_density = frame.polar.unit(frame.polar.low + y)
        return [*units, unit], density * polar_density

    def _sum(self, legs: Legs) -> tuple[Array, Array]:
        """The momentum of some legs, and its square."""
        if legs not in self._sums:
            momentum = self.points.momenta[list(legs)].sum(axis=0)
            least = self.collider.threshold_gev(legs) ** 2
            square = np.maximum(dot(momentum, momentum), least + TINY)
            self._sums[legs] = momentum, square if len(legs) > 1 else np.full_like(square, least)
        return self._sums[legs]
