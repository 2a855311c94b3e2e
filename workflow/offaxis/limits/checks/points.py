"""The cross sections of a scan must be those of one squared amplitude, |A + f B|^2."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from offaxis.config.samples import Point, Sample
from offaxis.errors import InputError
from offaxis.limits.layout import FB_PER_PB
from offaxis.limits.scans import scan_groups
from offaxis.stats.eft.monomials import monomial_values

STANDARD_ERRORS = 5
DEEPEST_DIP = 100  # interference cancels in few helicities and places at once
SAME_ASYMMETRY = 0.08  # a chiral contact term moves the forward share by 0.14 or more
TOLERANCE = 1.15  # for runs with other scales, showers or detectors


@dataclass(frozen=True)
class Measured:
    """A point's cross section in the fit region."""

    row: Sample
    fb: float
    variance: float
    forward_fb: float  # with the first object at eta > 0
    soft_fb: float  # below the SM's median of the lowest pT

    @property
    def range_fb(self) -> tuple[float, float]:
        """The root of a count has the same error whatever the count, even for a few events."""
        error = STANDARD_ERRORS / 2 * np.sqrt(self.variance / self.fb)
        root = np.sqrt(self.fb)
        return max(root - error, 0) ** 2 / TOLERANCE, (root + error) ** 2 * TOLERANCE

    def __str__(self) -> str:
        at = " ".join(f"{name}={value:g}" for name, value in self.row.coefficients.items())
        return f"{self.fb:.4g} fb at {at or 'the SM'} ({self.row.place or self.row.path})"


def require_parabolas(measured: Sequence[Measured]) -> None:
    measured = [x for x in measured if x.fb > 0 and "cross_section" not in x.row.unchecked]
    for group in scan_groups([x.row for x in measured]):
        own = [x for x in measured if x.row.coefficients in group.points]
        if not _is_possible(own, group.operators):
            raise _error(own, group.operators, "no squared amplitude gives")
        if _is_rescaled_sm(own):
            raise _error(own, group.operators, "for events of one shape, a factor of 1000 parts")
    sm = [x for x in measured if x.row.is_sm]
    for one, other in combinations(sm, 2):
        if max(one.range_fb[0], other.range_fb[0]) > min(one.range_fb[1], other.range_fb[1]):
            raise InputError(
                f"Two samples of the SM disagree in the fit region: {one}, and {other}. Check "
                "their cross sections, which must be in pb, and that they are of one process."
            )


def _error(points: Sequence[Measured], operators: list[str], problem: str) -> InputError:
    # The point furthest from the rest comes first, and a long list is cut short.
    middle = np.median([np.log(x.fb) for x in points])
    ranked = sorted(points, key=lambda x: -abs(np.log(x.fb) - middle))
    return InputError(
        f"In the scan of {', '.join(operators)} at {points[0].row.sqrt_s_tev:g} TeV, {problem} "
        f"these cross sections in the fit region: {'; '.join(map(str, ranked[:5]))}"
        f"{'; ...' if ranked[5:] else '.'} Check each row's coefficient, weight and "
        f"cross_section_pb (in pb, not fb), starting with {ranked[0].row.described}; that "
        "no generator cut lies in the region; and that an amplitude holds at most one operator. "
        "If all that holds, write cross_section in the sheet's column `unchecked`."
    )


def _is_possible(points: Sequence[Measured], operators: list[str]) -> bool:
    lowest, *others = sorted(points, key=lambda x: x.fb)
    if others and not lowest.row.is_sm and DEEPEST_DIP * lowest.fb < others[0].fb:
        return False
    for name in operators:
        on_axis = [x for x in points if not any(_without(x.row.coefficients, name).values())]
        by_value = {x.row.coefficients.get(name, 0.0): x for x in on_axis}
        values = sorted(by_value)
        for triple in zip(values, values[1:], values[2:], strict=False):
            if not _is_square_or_line(triple, [by_value[value] for value in triple]):
                return False
    return _fits_a_quadratic_form(points, operators)


def _without(point: Point, name: str) -> Point:
    return {other: value for other, value in point.items() if other != name}


def _is_square_or_line(values: Sequence[float], points: Sequence[Measured]) -> bool:
    """The middle amplitude is a mix of the outer two. So the cross section is convex, and by the
    triangle inequality neither outer one can be too large. Interference alone also obeys both."""
    share = (values[1] - values[0]) / (values[2] - values[0])
    low, high = np.array([x.range_fb for x in points]).T
    if low[1] > (1 - share) * high[0] + share * high[2]:
        return False
    factors = np.array([1 - share, 1, share])
    shortest, longest = factors * np.sqrt(low), factors * np.sqrt(high)
    return bool((shortest <= longest.sum() - longest).all())


def _fits_a_quadratic_form(points: Sequence[Measured], operators: list[str]) -> bool:
    """Whether any passes through the range of every point."""
    values = np.array([[x.row.coefficients.get(name, 0) for name in operators] for x in points])
    design = monomial_values(values / np.maximum(np.abs(values).max(axis=0), 1e-300))
    if np.linalg.matrix_rank(design) == len(points):
        return True
    from scipy.optimize import linprog  # slow to import

    low, high = np.array([x.range_fb for x in points]).T
    design *= np.median(high) / high[:, None]
    limits = np.concatenate([np.ones(len(points)), -low / high])
    fit = linprog(
        np.zeros(design.shape[1]), np.vstack([design, -design]), limits, bounds=(None, None)
    )
    return bool(fit.status != 2)  # 2: shown to be impossible


def _is_rescaled_sm(points: Sequence[Measured]) -> bool:
    """Three points allow any dip. But an operator that outweighs the SM also changes the shape."""
    sm = next((x for x in points if x.row.is_sm), None)
    nearest = min((x for x in points if not x.row.is_sm), key=lambda x: x.fb, default=None)
    if not (sm and nearest):
        return False
    return (
        0.5 * sm.soft_fb < nearest.soft_fb / FB_PER_PB < 2 * sm.soft_fb
        and nearest.soft_fb / nearest.fb > sm.soft_fb / sm.fb / 4
        and abs(nearest.forward_fb / nearest.fb - sm.forward_fb / sm.fb) < SAME_ASYMMETRY
    )
