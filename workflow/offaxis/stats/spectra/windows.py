"""The local p-value of the count in a window of a histogram, against the window's sidebands.

The sidebands are cells as wide as the window. A Poisson fit of exp(a + b x + c x²) to them predicts
the background B with a relative variance v. The count is then negative binomial with mean B and
shape 1/v, which for a flat background is the exact binomial test of "on" against "off" counts.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from offaxis.arrays import Array

SIDEBAND_CELLS = (8, 4)  # a side; the shorter serves where the longer is not smooth
CELLS = np.arange(-SIDEBAND_CELLS[0], SIDEBAND_CELLS[0] + 1)
WINDOW = SIDEBAND_CELLS[0]  # the window's place among the cells
SHAPE_PRIOR = 10.0  # the spread of b and c, with x in the units of the histogram's axis
MISFIT_SIGMA = 2.8  # a step, a cusp or a bend of this significance makes sidebands "not smooth"
FLANK_SIGMA = 2
STEEPEST_SLOPE = 12.0  # of ln(background) in x; a factor of 2 from cell to cell is always allowed
ROUGH_BACKGROUND_ERROR = 0.05  # relative, where no sidebands are smooth


@dataclass(frozen=True)
class Tested:
    log_p: Array
    background: Array


def compare_to_sidebands(counts: Array, exposure: Array, widths: Array) -> Tested:
    """`counts` and `exposure` (the usable share of a cell) are (windows, CELLS).

    Beside an edge, a turn-on or the tail of a peak no polynomial holds. There a window must also
    stand above each neighbour and above the trend of each side, which no step or shoulder does.
    """
    observed = counts[:, WINDOW]
    log_p, background = np.zeros(len(counts)), np.zeros(len(counts))
    # What is left of a cell lies off its centre, so only the neighbours may be partial.
    whole = (exposure > 0.95) | (np.abs(CELLS) == 1)
    counts, exposure = counts * whole, exposure * whole
    # With a short side, a fit bends to whatever is there and no test can tell.
    trusted = (exposure[:, np.abs(CELLS) <= 3] > 0.95).all(axis=1)
    rough = np.arange(len(counts))
    for cells in SIDEBAND_CELLS:
        side = (np.abs(CELLS) <= cells) & (CELLS != 0)
        fitted, variance, smooth, stepped = _fit_sidebands(
            counts[rough][:, side], exposure[rough][:, side], CELLS[side], widths[rough]
        )
        smooth &= trusted[rough]
        trusted[rough[stepped]] = False  # shorter sidebands would only hide the step
        if cells == SIDEBAND_CELLS[-1]:
            variance = variance + ~smooth * ROUGH_BACKGROUND_ERROR**2
        log_p[rough] = log_tail(observed[rough], fitted, variance)
        background[rough] = fitted
        rough = rough[~smooth]
    for direction in (-1, 1) if len(rough) else ():
        flank = direction * np.arange(1, SIDEBAND_CELLS[-1] + 1)
        off, seen = counts[rough][:, WINDOW + flank], exposure[rough][:, WINDOW + flank]
        level, variance = (off[:, 0] + 1) / seen[:, 0], 1 / (off[:, 0] + 1)
        trend, trend_variance, *_ = _fit_sidebands(off, seen, flank, widths[rough])
        steepest = level * np.maximum(np.exp(STEEPEST_SLOPE * widths[rough]), 2)
        levels = np.array([level, trend, steepest])
        variances = np.array([variance, trend_variance, variance]) + ROUGH_BACKGROUND_ERROR**2
        tails = log_tail(observed[rough], levels, variances)
        # A rise steeper than any background's shows the trend to be the peak's own flank.
        for choice in (0, np.where(sigma(tails[2]) > FLANK_SIGMA, 0, 1)):
            against = np.choose(choice, tails)
            worse = against > log_p[rough]
            background[rough[worse]] = np.choose(choice, levels)[worse]
            log_p[rough[worse]] = against[worse]
    return Tested(log_p, background)


def sideband_background(counts: Array, exposure: Array, width: float) -> Array:
    """The fit to the long sidebands alone, for drawing; NaN where one side is missing."""
    side, background = CELLS != 0, np.full(len(counts), np.nan)
    whole = exposure > 0.95
    rows = whole[:, :WINDOW].any(axis=1) & whole[:, WINDOW + 1 :].any(axis=1)
    counts, exposure = ((x * whole)[rows][:, side] for x in (counts, exposure))
    background[rows] = _fit_sidebands(counts, exposure, CELLS[side], np.full(len(counts), width))[0]
    return background


def log_tail(observed: Array, background: Array, relative_variance: Array) -> Array:
    """ln P(N ≥ observed) for a Poisson count whose mean has a gamma distribution."""
    shape, ratio = 1 / relative_variance, background * relative_variance
    count, share = np.maximum(observed, 1), np.clip(ratio / (1 + ratio), 1e-300, 1 - 1e-16)
    tail = special.betainc(count, shape, share)
    # Where the tail underflows, its terms fall like a geometric series.
    first = count * np.log(share) + shape * np.log1p(-share) - special.betaln(count, shape)
    falling = np.minimum(share * (count + shape) / (count + 1), 1 - 1e-9)
    series = first - np.log(count) - np.log1p(-falling)
    return np.where(tail > 1e-280, np.log(np.maximum(tail, 1e-280)), series) * (observed > 0)


def sigma(log_p: Array | float) -> Array:
    """The one-sided Gaussian significance, and 0 for p above one half."""
    return np.maximum(-special.ndtri_exp(np.minimum(log_p, -0.1)), 0)


def _fit_sidebands(
    counts: Array, exposure: Array, cells: Array, widths: Array
) -> tuple[Array, Array, Array, Array]:
    """The background in the window, its relative variance, whether the fit is good, and
    whether it misses a step between the two sides.
    """
    reach = np.abs(cells).max()
    x = cells / reach
    basis = np.column_stack([np.ones_like(x), x, x**2])
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(x), 9)
    precision = (SHAPE_PRIOR * (widths[:, None] * reach) ** np.arange(3)) ** -2.0
    precision[:, 0] = 0
    if abs(np.sign(cells).sum()) == len(cells):  # one side alone fixes no more than a slope
        precision[:, 2] = 1e12
    # One added event is the "+ 1" of the binomial test, and lets empty sidebands be fitted.
    counts = counts + exposure / exposure.sum(axis=1, keepdims=True)
    shape = np.zeros((len(counts), 3))
    shape[:, 0] = np.log(counts.sum(axis=1) / exposure.sum(axis=1))
    covariance, expected = np.empty((len(counts), 3, 3)), np.empty(counts.shape)
    active = np.arange(len(counts))
    for _ in range(30):  # Newton's method, on all windows at once
        expected[active] = mean = exposure[active] * np.exp(shape[active] @ basis.T)
        curvature = (mean @ products).reshape(-1, 3, 3) + precision[active, None] * np.eye(3)
        covariance[active] = np.linalg.inv(curvature + 1e-9 * np.eye(3))
        slope = (counts[active] - mean) @ basis - precision[active] * shape[active]
        step = np.einsum("wij,wj->wi", covariance[active], slope)
        shape[active] += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
        if not len(active := active[(step * slope).sum(axis=1) > 1e-3]):
            break
    lacking = []
    for term in (np.sign(x), np.abs(x), x**2, x**3):  # score tests for terms that the fit lacks
        overlap = (expected * term) @ basis
        shift = np.einsum("wij,wj->wi", covariance, overlap)
        gradient = (counts - expected) @ basis - precision * shape
        pull = (counts - expected) @ term - (shift * gradient).sum(axis=1)
        variance = expected @ term**2 - (shift * overlap).sum(axis=1)
        lacking.append(pull**2 > MISFIT_SIGMA**2 * variance + 1e-3)
    chi2 = ((counts - expected) ** 2 / (expected + 1)).sum(axis=1)
    smooth = ~np.any(lacking, axis=0) & (chi2 < special.chdtri(len(x) - 2, 1e-3))
    smooth[active] = False
    return np.exp(shape[:, 0]), covariance[:, 0, 0], smooth, lacking[0]
