"""Signal-free mass spectra of awkward shapes. They were written once the fit was tuned.

Each is a density in x, which runs from 0 to 1 over the range, with two random numbers a and b
between 0 and 1. Nothing in them is a narrow bump that falls off alike to both sides.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, ndtr, voigt_profile

from offaxis.arrays import Array
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.spectrum import Spectrum

Shape = Callable[[Array, float, float], Array]
RANGES_GEV = ((0.3, 2), (1, 3), (2, 10), (3.4, 6), (5, 20), (60, 160), (200, 3000))
BIN_COUNTS = (40, 80, 150, 400)


def positive(x: Array) -> Array:
    return np.maximum(x, 0)


def box(x: Array, low: float, high: float, blur: float) -> Array:
    return np.asarray(ndtr((x - low) / blur) * ndtr((high - x) / blur))


SHAPES: dict[str, dict[str, Shape]] = {
    "steep falls": {
        "Hagedorn": lambda x, a, b: (x + 0.2) ** (3 * b) * np.exp(-(10 + 25 * a) * x),
        "Gaussian fall": lambda x, a, b: np.exp(-((x + 0.3 * b) ** 2) * (6 + 12 * a)),
        "bent power law": lambda x, a, b: (y := x + 0.08) ** -(3 + 3 * a + b * np.log(y)),
        "three slopes": lambda x, a, b: np.exp(-60 * a * x) + b / 8 * np.exp(-10 * x) + 1e-4,
        "knee": lambda x, a, b: np.exp(-3 * x) / (1 + np.exp((x - 0.2 - a / 2) * (6 + 25 * b))),
    },
    "cuts": {
        "Drell-Yan above a cut": lambda x, a, b: (x + 0.1) ** -(3 + 4 * b) * (x > 0.05 + a / 3),
        "slanted window": lambda x, a, b: (1 + 4 * b * x) * box(x, 0.1 + a / 4, 0.8, 0.002),
        "blinded region": lambda x, a, b: np.exp(-4 * x) * (abs(x - 0.2 - a / 2) > 0.02 + b / 12),
        "soft veto": lambda x, a, b: (
            (1 - box(x, low := 0.25 + a / 3, low + 0.15, b / 60)) / (x + 1)
        ),
        "cut on a blurred mass": lambda x, a, b: np.exp(-7 * x) * box(x, 0.15, 0.6 + a / 4, b / 50),
    },
    "turn-ons": {
        "Weibull": lambda x, a, b: (
            -np.expm1(-((x / (0.08 + a / 5)) ** (2 + 5 * b))) * np.exp(-5 * x)
        ),
        "Hill": lambda x, a, b: 1 / (1 + ((0.08 + a / 5) / x) ** (3 + 8 * b)) / (x + 0.3) ** 3,
        "tanh squared": lambda x, a, b: (
            np.tanh(positive(x - a / 5) / (0.02 + b / 10)) ** 2 * np.exp(-6 * x)
        ),
        "pT cut on both tracks": lambda x, a, b: (
            np.sqrt(positive(1 - ((0.3 + a / 5) / (x + 0.25)) ** 2)) / (x + 0.25) ** (2 + 3 * b)
        ),
        "with a floor": lambda x, a, b: (
            (0.05 + ndtr((x - 0.2 - a / 4) / (b / 25))) * np.exp(-3 * x)
        ),
        "quarter sine": lambda x, a, b: (
            np.sin(np.clip((x - a / 5) / (0.03 + b / 8), 0, np.pi / 2)) / (x + 0.5) ** 3
        ),
    },
    "steps": {
        "prescale": lambda x, a, b: np.where(x < 0.2 + a / 2, 1, 2 + 15 * b) * np.exp(-5 * x),
        "two steps down": lambda x, a, b: (3 + b) - (x > 0.15 + a / 4) - (x > 0.55 + a / 3),
        "lost efficiency": lambda x, a, b: (1 - b / 3 * ndtr((x - 0.2 - a / 2) / 0.01)) / (x + 0.3),
        "box on a slope": lambda x, a, b: np.exp(-2 * x) + b * box(x, 0.2, 0.55 + a / 4, 0.01),
        "step with a new slope": lambda x, a, b: np.where(
            x < 0.3 + a / 3, 1 + x, (1 + 8 * b) * np.exp(-3 * x)
        ),
    },
    "end points": {
        "linear": lambda x, a, b: np.exp(3 * b * x) * positive(0.6 + a / 3 - x),
        "two-body": lambda x, a, b: (x + 0.1) ** (3 * b) * np.sqrt(positive(0.65 + a / 3 - x)),
        "Fermi": lambda x, a, b: (x + 0.2) ** 2 * expit((0.6 + a / 4 - x) / (0.002 + b / 30)),
        "over a flat background": lambda x, a, b: 0.05 + b * x * positive(0.5 + a / 3 - x) ** 0.4,
        "bremsstrahlung": lambda x, a, b: (
            (4 - 4 * (y := x / (0.6 + a / 3)) + 3 * y * y) / (y + 0.1) * ndtr((1 - y) / (b / 30))
        ),
    },
    "thresholds": {
        "P wave": lambda x, a, b: (y := positive(x - a / 8)) ** 1.5 / (y + 0.1 + b / 5) ** 4,
        "five-body phase space": lambda x, a, b: positive(x - a / 8) ** 3.5 * (1 - x) ** (0.5 + b),
        "Planck": lambda x, a, b: (y := x / (0.04 + a / 10)) ** (2 + b) / np.expm1(y),
        "Landau": lambda x, a, b: np.exp(
            -(y := (x - 0.25 - a / 8) / (0.05 + b / 20)) / 2 - np.exp(-y) / 2
        ),
        "second threshold": lambda x, a, b: (
            (np.sqrt(x) + (1 + 3 * b) * positive(x - 0.25 - a / 3) ** 0.7) * np.exp(-4 * x)
        ),
    },
    "tails of a huge peak": {
        "Crystal Ball below": lambda x, a, b: (1.02 + a / 15 - x) ** -(2 + 3 * b) + 5,
        "Voigt below": lambda x, a, b: voigt_profile(x - 1.03 - a / 15, 0.015, b / 100) + 0.002,
        "two Gaussians above": lambda x, a, b: (
            np.exp(-(y := ((x + 0.05 + a / 15) / 0.05) ** 2)) + 0.03 * np.exp(-y / 6) + 1e-4 * b
        ),
        "Breit-Wigner behind a cut": lambda x, a, b: (x > 0.05 + a / 10) / (x * x + b / 400),
    },
}


def draw(
    shape: Shape,
    events: float,
    as_events: bool,
    rng: np.random.Generator,
    noise: np.random.Generator | None = None,
) -> Spectrum:
    """Over a random range: in the search's own fine bins, or as a user's histogram.

    With a separate generator for the `noise`, the same shape can be drawn again.
    """
    low_gev, high_gev = RANGES_GEV[rng.integers(len(RANGES_GEV))]
    a, b = rng.uniform(0.02, 1, 2)
    x = np.linspace(0, 1, 120_001)
    cumulative = np.append(0, np.cumsum(shape((x[1:] + x[:-1]) / 2, a, b)))
    if as_events:
        histogram = LogHistogram(threshold_gev=low_gev * rng.uniform(0, 0.9))
        histogram.fill(np.array([low_gev, high_gev]))
        edges_gev, threshold_gev = histogram.spectrum().edges_gev, histogram.threshold_gev
    else:
        edges_gev, threshold_gev = np.linspace(low_gev, high_gev, rng.choice(BIN_COUNTS) + 1), 0.0
    shares = np.diff(np.interp((edges_gev - low_gev) / (high_gev - low_gev), x, cumulative))
    counts = (noise or rng).poisson(events * positive(shares) / cumulative[-1]).astype(float)
    return Spectrum(edges_gev, counts, None, threshold_gev)
