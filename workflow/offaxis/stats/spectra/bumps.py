"""A blind scan of a histogram for peaks of any width, and a fit to each one found.

The histogram has equal bins of BIN_WIDTH in x, which is the logarithm of an energy.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from offaxis.arrays import Array
from offaxis.stats.spectra.windows import CELLS, WINDOW, Tested, compare_to_sidebands

BIN_WIDTH = 0.0005
WINDOW_BINS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384)
STEPS_PER_WINDOW = 4
MAX_PEAKS = 20
LISTED_GLOBAL_P = 0.5
FIT_REACH = 4  # windows on each side


@dataclass(frozen=True)
class Window:
    start: int
    stop: int
    observed: float
    background: float
    log_p: float  # local


@dataclass(frozen=True)
class Peak:
    """A Gaussian on a smooth background. Positions and widths are in bins."""

    window: Window
    centre: float
    centre_error: float
    width: float
    events: float
    events_error: float
    curve: Array  # (3, points): position, then background and peak in events a bin


@dataclass(frozen=True)
class Scan:
    peaks: list[Peak]
    largest_other: Window | None  # the best of what is left, too weak to be listed
    usable: Array  # the bins outside the peaks and inside the sample's own cuts


def global_log_p(local_log_p: float, trials: int) -> float:
    """The chance of so small a p-value in any of `trials` windows, were they independent.

    Overlapping windows are fewer trials than that, so this errs on the safe side.
    """
    expected = local_log_p + np.log(max(trials, 1))
    return float(expected if expected < -20 else np.log(-np.expm1(-np.exp(expected))))


def count_windows(counts: Array) -> int:
    return len(_windows(counts)[0])


def scan(counts: Array, trials: int) -> Scan:
    """Take the most significant window, fit and mask its peak, and look again."""
    usable = _inside_cuts(counts)
    peaks: list[Peak] = []
    while (window := best_window(counts, usable)) and len(peaks) < MAX_PEAKS:
        if global_log_p(window.log_p, trials) > np.log(LISTED_GLOBAL_P):
            break
        peaks.append(peak := fit_peak(counts, usable, window))
        position, background, signal = peak.curve
        covered = [*position[signal > 0.1 * background + 0.01 / peak.width], peak.centre]
        start, stop = min(int(min(covered)), window.start), max(int(max(covered)), window.stop)
        usable[max(start, 0) : stop] = False
    return Scan(peaks, window, usable)


def best_window(counts: Array, usable: Array, holding: float | None = None) -> Window | None:
    """The most significant of all windows, or of those that hold a given position."""
    starts, widths, observed, tested = compare_windows(counts, usable, holding)
    if not len(starts):
        return None
    best = tested.log_p.argmin()
    start, stop = int(starts[best]), int(starts[best] + widths[best])
    return Window(start, stop, observed[best], tested.background[best], tested.log_p[best])


def compare_windows(
    counts: Array, usable: Array, holding: float | None = None
) -> tuple[Array, Array, Array, Tested]:
    """The first bin, width, count and test of each window that stands above those next to it."""
    starts, widths = _windows(counts)
    if holding is not None:
        keep = (starts <= holding) & (holding < starts + widths)
        starts, widths = starts[keep], widths[keep]
    cells, exposure = cell_contents(counts, usable, starts, widths)
    near = [WINDOW - 2, WINDOW - 1, WINDOW + 1, WINDOW + 2]
    level = cells[:, near].sum(axis=1) / np.maximum(exposure[:, near].sum(axis=1), 1)
    keep = (exposure[:, WINDOW] == 1) & (exposure[:, near[1:3]].min(axis=1) >= 0.5)
    keep &= cells[:, WINDOW] > np.maximum(level + 1.5 * np.sqrt(level), 2)  # or not worth a fit
    tested = compare_to_sidebands(cells[keep], exposure[keep], widths[keep] * BIN_WIDTH)
    return starts[keep], widths[keep], cells[keep, WINDOW], tested


def cell_contents(
    counts: Array, usable: Array, starts: Array, widths: Array
) -> tuple[Array, Array]:
    """The events in each window and its sideband cells, and the usable share of each."""
    edges = starts[:, None] + widths[:, None] * np.append(CELLS, CELLS[-1] + 1)
    events, bins = (
        np.diff(np.concatenate([[0], np.cumsum(x)]).take(edges, mode="clip"))
        for x in (counts * usable, usable)
    )
    return events, bins / widths[:, None]


def fit_peak(counts: Array, usable: Array, window: Window) -> Peak:
    """A binned Poisson fit of a Gaussian on exp(a + b t + c t²), with t in window widths."""
    size, middle = window.stop - window.start, (window.start + window.stop) / 2
    step = max(size // 32, 1)
    edges = np.arange(window.start - FIT_REACH * size, window.stop + FIT_REACH * size + 1, step)
    edges = edges[(edges >= 0) & (edges <= len(counts))]
    observed = np.add.reduceat(counts[: edges[-1]], edges[:-1])
    fitted = np.logical_and.reduceat(usable[: edges[-1]], edges[:-1])
    t_edges = (edges - middle) / size
    t = (t_edges[1:] + t_edges[:-1]) / 2

    def model(parameters: Array) -> tuple[Array, Array]:
        events, centre, width, a, b, c = parameters
        signal = events * np.diff(special.ndtr((t_edges - centre) / width))
        return np.exp(a + b * t + c * t**2) * step / size, signal

    def deviances(parameters: Array) -> Array:
        n, mean = observed[fitted], sum(model(parameters))[fitted] + 1e-12  # type: ignore[index]
        return np.sign(n - mean) * np.sqrt(2 * np.maximum(special.kl_div(n, mean), 0))

    excess = max(window.observed - window.background, 1)
    level = np.log(np.clip(window.background, 1e-2, 1e12))
    # The bounds on the bend keep the background from taking the shape of the peak.
    bounds = ([0, -0.75, 0.02, -12, -2, -0.1], [np.inf, 0.75, 1, 30, 2, 0.3])
    scale = [excess, 0.3, 0.3, 1, 0.3, 0.1]
    start = [excess, 0, 0.25, level, 0, 0]
    best = optimize.least_squares(deviances, start, bounds=bounds, x_scale=scale, ftol=1e-6).x
    nudges = np.diag(scale) * 1e-5
    mean = np.sum(model(best), axis=0)
    slopes = np.array([np.sum(model(best + nudge), axis=0) - mean for nudge in nudges]) / 1e-5
    information = (slopes * fitted / (mean + 1e-12)) @ slopes.T
    errors = np.sqrt(np.diag(np.linalg.inv(information + 1e-6 * np.eye(6)))) * scale
    curve = np.array([middle + t * size, *(part / step for part in model(best))])
    centre, width = middle + best[1] * size, best[2] * size
    return Peak(window, centre, errors[1] * size, width, best[0], errors[0], curve)


def _windows(counts: Array) -> tuple[Array, Array]:
    """The first bin and the width of every window whose middle lies among the events."""
    filled = np.flatnonzero(counts)
    low, high = (filled[0], filled[-1] + 1) if len(filled) else (0, -max(WINDOW_BINS))
    steps = [width // STEPS_PER_WINDOW for width in WINDOW_BINS]
    middles = [np.arange(low // step * step, high + step, step) for step in steps]
    widths = np.repeat(WINDOW_BINS, list(map(len, middles)))
    return np.concatenate(middles) - widths // 2, widths


def _inside_cuts(counts: Array) -> Array:
    """Where a spectrum ends abruptly it was cut, and the empty bins beyond are no sideband."""
    usable, filled = np.ones(len(counts), bool), np.flatnonzero(counts)
    if len(filled):
        low, high = filled[0], filled[-1] + 1
        usable[: low + 1] = not _starts_abruptly(counts[low:high])
        usable[high - 1 :] = not _starts_abruptly(counts[low:high][::-1])
    return usable


def _starts_abruptly(counts: Array) -> bool:
    """The first twentieth is well filled, and is no peak: the next three are much the same."""
    rim, *inner = (part.sum() for part in np.array_split(counts, 20)[:4])
    return bool(rim >= 8 and max(inner) < 5 * rim < 15 * min(inner))
