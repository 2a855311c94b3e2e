"""A generator's cut inside the fit region, seen as a sharp end to a sample's spectrum.

A fit takes events that one sample has and another lacks for the effect of an operator.
"""

from dataclasses import dataclass, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.kinematics import to_cartesian
from offaxis.limits.checks.spectra import BINS, LOWEST_LEVEL, SOFTEST, STEP, Spectra, Variable
from offaxis.limits.selection import Candidates, Selector

WINDOW = 10  # bins on each side of an edge: too few for physics to change a ratio by DEPLETED
DEPLETED = 0.25
LEAST_CHI_SQUARE = 30.0
LEAST_SHARE = 0.01  # of the events, for a cut to matter
SAME_DENSITY = 1.5
ABSENT = 0.02  # destructive interference leaves more of the SM than this
FEWEST_LACKING = 25  # events
HIGHEST_THRESHOLD_GEV = 35.0  # up to this pT, an edge may be the detector's, which data shares
STRETCH = 1.1


@dataclass(frozen=True)
class Shape:
    """A sample's spectra, and what to call it."""

    described: str
    spectra: Spectra


def require_same_edges(sm: Shape, other: Shape, key: str, holds_sm: bool) -> None:
    """`holds_sm`: the cross sections of `other` are those of `sm`, with an operator's terms."""
    for index, variable in enumerate(sm.spectra.variables):
        ours, theirs = (_Windows.of(shape.spectra, index) for shape in (sm, other))
        lacks_sm = _lacks_the_sm(theirs, ours) if holds_sm else None
        for edge, cut, whole, other_cause in (
            (_step(theirs, ours, variable, holds_sm), other, sm, ""),
            (_step(ours, theirs, variable, holds_sm), sm, other, ""),
            (lacks_sm, other, sm, " Or else its cross section is far too small."),
        ):
            if edge:
                raise InputError(
                    f"{cut.described} has next to no events outside {variable.cut(edge)}, but "
                    f"{whole.described} has such events in the fit region. Their generator cuts "
                    f"differ, and a fit would take that for a signal. {_remedy(key, variable)}"
                    f"{other_cause}"
                )


def require_whole_region(sample: Shape, free: Spectra, region_gev: float, key: str) -> None:
    """A sample must reach down to the selection's pT cut, even if all others end where it does.

    `free` holds its events that lie at no boundary of the selection.
    """
    own, inner = _Windows.of(sample.spectra, 0), _Windows.of(free, 0)
    lowest_gev = np.exp(LOWEST_LEVEL + STEP * (np.arange(BINS) - WINDOW / 2))
    # Few spectra rise as fast as pT^8, so an edge is a step against one that does.
    steep = np.exp(-8 * STEP * WINDOW)
    inside, beyond = own.count(own.inside), own.count(own.beyond)
    is_edge = (
        (region_gev > 0)
        & (lowest_gev > max(region_gev, HIGHEST_THRESHOLD_GEV))
        & (inner.inside > own.inside / 2)
        & (own.inside > 3 * LEAST_SHARE * own.total)
        & (beyond < DEPLETED * steep * inside)
    )
    chi_square = is_edge * _chi_square(beyond, inside, 1e9 * steep, 1e9)
    if edge := _last(chi_square > LEAST_CHI_SQUARE):
        raise InputError(
            f"{sample.described} has next to no events outside "
            f"{SOFTEST.cut(edge)}, but the fit region starts at "
            f"{region_gev:g} GeV. Its generator cut removes events that would be counted. "
            f"{_remedy(key, SOFTEST)}"
        )


def is_free_of_boundaries(found: Candidates, selector: Selector) -> Array:
    """Whether an event would still pass if it were a little softer, or a little more forward.

    Two particles of fixed energy reach their lowest pT at the edge in angle, which is no slip.
    """
    pt, eta, phi = found.collider
    forward = found.momenta_gev.copy()
    turned_pt = pt * np.cosh(eta) / np.cosh(STRETCH * eta)
    turned = to_cartesian(turned_pt.ravel(), STRETCH * eta.ravel(), phi.ravel())
    forward[..., 1:] = turned.reshape(*pt.shape, 3)
    is_central = STRETCH * np.abs(eta[selector.visible]).max(axis=0)
    return np.asarray(
        (is_central <= selector.selection.max_abs_eta)
        & selector.passes(replace(found, momenta_gev=forward), in_region=False)[-1]
        & selector.passes(found, in_region=False, scale=1 / STRETCH)[-1]
    )


def _remedy(key: str, variable: Variable) -> str:
    return (
        f"Tighten {key}.{variable.key} to that cut or beyond, or make the sample again with "
        "looser cuts."
    )


@dataclass(frozen=True)
class _Windows:
    """For a cut at the lower edge of each bin: the fb just inside, just outside, and all beyond."""

    inside: Array
    outside: Array
    beyond: Array
    total: float
    fb_an_event: Array  # near the edge

    @classmethod
    def of(cls, spectra: Spectra, index: int) -> _Windows:
        edges = np.arange(BINS)
        low, high = np.maximum(edges - WINDOW, 0), np.minimum(edges + WINDOW, BINS)
        fb, squares = (np.append(0, np.cumsum(x[index])) for x in (spectra.fb, spectra.squares))
        typical = np.full(BINS, squares[-1] / fb[-1] if fb[-1] else 1.0)
        near = fb[high] - fb[low]
        np.divide(squares[high] - squares[low], near, typical, where=near > 1e-6 * fb[-1])
        return cls(fb[high] - fb[edges], fb[edges] - fb[low], fb[edges], fb[-1], typical)

    def count(self, fb: Array) -> Array:
        """The unweighted events that would be as precise."""
        return fb / self.fb_an_event


def _step(cut: _Windows, whole: _Windows, variable: Variable, same_scale: bool) -> int | None:
    """The bin at which `cut` ends, while `whole` goes on."""
    is_edge = (
        (cut.beyond < DEPLETED * cut.inside)
        & (cut.beyond * whole.inside < DEPLETED * cut.inside * whole.outside)
        & (whole.beyond > LEAST_SHARE * whole.total)
    )
    if variable.has_natural_edges:
        # Then `whole` would have that edge too, on top of something smooth.
        scale = 1 if same_scale else whole.total / max(cut.total, 1e-300)
        is_edge &= whole.outside > whole.inside / 2
        is_edge &= whole.inside < SAME_DENSITY * scale * cut.inside
    chi_square = is_edge * _chi_square(
        cut.count(cut.beyond),
        cut.count(cut.inside),
        whole.count(whole.outside),
        whole.count(whole.inside),
    )
    return _last(chi_square > LEAST_CHI_SQUARE)


def _lacks_the_sm(cut: _Windows, sm: _Windows) -> int | None:
    """The bin below which `cut` lacks the SM's events, both in fb and as a share of its own."""
    expected_fb = sm.beyond * min(1, cut.total / max(sm.total, 1e-300))
    is_edge = (
        (cut.beyond < ABSENT * expected_fb)
        & (expected_fb > FEWEST_LACKING * cut.fb_an_event.max())
        & (sm.count(sm.beyond) > FEWEST_LACKING)
        & (sm.beyond > LEAST_SHARE * sm.total)
    )
    return _last(is_edge)


def _last(is_edge: Array) -> int | None:
    """The tightest, so that a selection that cuts there is safe."""
    return int(np.flatnonzero(is_edge)[-1]) if is_edge.any() else None


def _chi_square(a: Array, b: Array, c: Array | float, d: Array | float) -> Array:
    """-2 ln of the likelihood ratio for a / b = c / d, of four counts."""

    def x_ln_x(*counts: Array | float) -> Array:
        return np.sum(np.broadcast_arrays(*(x * np.log(x + 1e-30) for x in counts)), axis=0)

    return 2 * (x_ln_x(a, b, c, d, a + b + c + d) - x_ln_x(a + b, c + d, a + c, b + d))
