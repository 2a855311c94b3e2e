"""A sample's selected events in fine bins of the variables on which generators cut."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import delta_r_squared, invariant_mass
from offaxis.limits.selection import Candidates, Selector

# Each variable has a level, its logarithm, that a cut bounds from below. Bins are 1% wide.
STEP, LOWEST_LEVEL, BINS = 0.01, -7.0, 1900
LEVEL_PER_ETA = -2 / 3


@dataclass(frozen=True)
class Variable:
    name: str
    unit: str
    key: str  # of the selection, that cuts on it
    # A resonance or a threshold ends a spectrum in this variable as sharply as a cut does.
    has_natural_edges: bool

    def cut(self, edge: int) -> str:
        """In words, the cut at the lower edge of a bin."""
        level = LOWEST_LEVEL + STEP * edge
        if self.key == "max_abs_eta":
            return f"{self.name} < {level / LEVEL_PER_ETA:.2f}"
        return f"{self.name} > {float(f'{np.exp(level):.3g}'):g}{self.unit}"


SOFTEST = Variable("the lowest pT", " GeV", "min_pt_gev", False)


@dataclass(frozen=True)
class Spectra:
    variables: list[Variable]
    fb: Array  # (variables, bins): sums of the weights' sizes
    squares: Array  # and of their squares

    @classmethod
    def of(cls, found: Candidates, weights_fb: Array, selector: Selector) -> Spectra:
        variables, fb, squares = [], [], []
        sizes = np.abs(weights_fb).astype(np.float64)
        for variable, level in _levels(found, selector):
            bins = bin_of(level)
            variables.append(variable)
            fb.append(np.bincount(bins, sizes, BINS))
            squares.append(np.bincount(bins, sizes**2, BINS))
        return cls(variables, np.array(fb), np.array(squares))

    def __add__(self, other: Spectra) -> Spectra:
        return Spectra(self.variables, self.fb + other.fb, self.squares + other.squares)


def bin_of(level: Array) -> Array:
    return np.clip((level - LOWEST_LEVEL) / STEP, 0, BINS - 1).astype(np.intp)


def _log(values: Array) -> Array:
    return np.log(np.maximum(values, 1e-9))


def _levels(found: Candidates, selector: Selector) -> Iterator[tuple[Variable, Array]]:
    """SOFTEST comes first."""
    pt, eta, phi = found.collider
    visible, kinds = selector.visible, [x.rstrip("+-") for x in selector.selection.objects]
    yield SOFTEST, _log(pt[visible].min(axis=0))
    for kind in dict.fromkeys(kinds):
        slots = [slot for slot, other in enumerate(kinds) if other == kind]
        if slots != visible:
            yield Variable(f"{kind} pT", " GeV", "cuts", False), _log(pt[slots].min(axis=0))
        if slots[1:]:
            yield Variable(f"the highest {kind} pT", " GeV", "cuts", True), _log(pt[slots].max(0))
        if kind != "missing":
            forward = LEVEL_PER_ETA * np.abs(eta[slots]).max(axis=0)
            yield Variable(f"{kind} |eta|", "", "max_abs_eta", False), forward
    if pairs := list(combinations(visible, 2)):
        squared = [delta_r_squared(eta[i] - eta[j], phi[i] - phi[j]) for i, j in pairs]
        yield Variable("delta R", "", "min_delta_r", True), _log(np.min(squared, axis=0)) / 2
        momenta = found.momenta_gev.astype(np.float64)
        masses = {(i, j): invariant_mass((momenta[i] + momenta[j]).T) for i, j in pairs}
        for kind in dict.fromkeys(kinds):
            if own := [masses[i, j] for i, j in pairs if kinds[i] == kinds[j] == kind]:
                name = f"the mass of {kind} pairs"
                yield Variable(name, " GeV", "cuts", True), _log(np.min(own, axis=0))
        total = invariant_mass(momenta[visible].sum(axis=0).T)
        yield Variable("the mass of all objects", " GeV", "cuts", True), _log(total)
