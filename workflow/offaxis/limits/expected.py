"""Expected limits at one energy: at each significance S, and at 95% CL."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from offaxis.limits.energy import COMBINED, Energy
from offaxis.limits.methods.interface import MethodInfo
from offaxis.limits.rows import SYSTEMATICS, UNBOUNDED, Bands, Exclusion, Interval, Key, Limit
from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.intervals import Range, split_ranges
from offaxis.stats.eft.significance import squared_significance

TOLERABLE_ERROR = 0.02  # on a limit
TOLERABLE_VARIANCE = 0.2  # from the simulation, relative to that of the counts
REACH_FACTORS = np.geomspace(0.1, 100, 7)  # on the conservative luminosity
MEDIAN = 2  # among the five bands


def curve_of(energy: Energy, key: Key, level: float, channel: str = COMBINED) -> Curve | None:
    """S against the coefficient, or None if the method has no sensitivity to it."""
    likelihood = energy.likelihood(
        key.method, [key.operator], SYSTEMATICS[key.systematics], channel, key.luminosity_per_ab
    )
    if not likelihood.has_signal:
        return None
    replicas = energy.replicas(key.method, key.operator, channel, key.luminosity_per_ab)
    return Curve(likelihood, level, replicas)


def keys(
    energy: Energy, methods: Sequence[MethodInfo], luminosities: Sequence[float]
) -> Iterator[Key]:
    for luminosity_per_ab, operator in product(luminosities, energy.operators):
        logging.getLogger("offaxis").info("%s at %g /ab", operator, luminosity_per_ab)
        for method in methods:
            for systematics in ["none"] if method.is_bound else SYSTEMATICS:
                yield Key(energy.sqrt_s_tev, luminosity_per_ab, operator, method.name, systematics)


def expected_limits(energy: Energy, levels: Sequence[float]) -> Iterator[Limit]:
    """For each level S, the coefficients at which the expected signal has that significance."""
    first_channel, baselines = energy.regions[0].channel, {}
    has_several = len({region.channel for region in energy.regions}) > 1
    for key in keys(energy, [energy.baseline], energy.luminosities_per_ab):
        point = key.luminosity_per_ab, key.operator, key.systematics
        baselines[point] = curve_of(energy, key, max(levels), first_channel)
    for key in keys(energy, energy.methods, energy.luminosities_per_ab):
        baseline = baselines.get((key.luminosity_per_ab, key.operator, key.systematics))
        for channel in [COMBINED, *(energy.channels(key.method) if has_several else [])]:
            regions = energy.regions_of(key.method, channel)
            analyses = [region.analyses[key.method] for region in regions]
            is_baseline = key.method == energy.baseline.name
            is_baseline &= all(region.channel == first_channel for region in regions)
            curve = baseline if is_baseline else curve_of(energy, key, max(levels), channel)
            bins = sum(analysis.template.bins for analysis in analyses)
            thin = max(x.more_events[energy.operators.index(key.operator)] for x in analyses)
            for level in levels:
                gain = _gain(curve, baseline, level)
                if curve is None:
                    yield Limit(key, level, UNBOUNDED, [], *gain, channel, bins, 1)
                    continue
                ends, others = split_ranges(curve.ranges(level))
                interval = Interval.of(ends, curve.errors(level))
                more_events = float(
                    f"{max(thin, _shortfall(interval), _dilution(curve, ends)):.2g}"
                )
                yield Limit(key, level, interval, others, *gain, channel, bins, more_events)


def _shortfall(interval: Interval) -> float:
    """How many times more events would bring the larger error down to a tolerable one."""
    pairs = (interval.lower_error, -interval.lower), (interval.upper_error, interval.upper)
    relative = [error / size for error, size in pairs if np.isfinite(size)]
    return (max(relative, default=0) / TOLERABLE_ERROR) ** 2


def _dilution(curve: Curve, ends: Range) -> float:
    """How many times more events would make the simulation's own uncertainty a small one."""
    likelihood = curve.likelihood
    if not likelihood.gamma_variance.any() or not np.isfinite(ends).all():
        return 0
    shares = squared_significance(likelihood.expected(ends) - likelihood.sm, likelihood.sm)
    over_poisson = np.average(likelihood.sm * likelihood.gamma_variance, weights=shares.sum(axis=0))
    return float(over_poisson / TOLERABLE_VARIANCE)


def _gain(curve: Curve | None, baseline: Curve | None, level: float) -> tuple[float, float]:
    """The errors of the two widths are taken as independent, which overstates the gain's."""
    if curve is None:
        return 0.0, 0.0
    if curve is baseline:
        return 1.0, 0.0
    if baseline is None or np.isinf(width := float(np.ptp(baseline.interval(level)))):
        return np.inf, np.inf
    if np.isinf(gain := curve.gain(level, width)):
        return np.inf, np.inf
    # In the quadratic regime a width goes as the luminosity to the power -1/4: the steepest case.
    own_width = np.ptp(curve.interval(level))
    own_error = 4 * curve.errors(level).sum() / own_width if own_width < np.inf else 1
    shifted = curve.gain(level, width + baseline.errors(level).sum())
    return gain, float(np.hypot(gain * own_error, shifted - gain))


def expected_exclusions(energy: Energy, toys: int) -> Iterator[Exclusion]:
    """The median 95% interval of all channels if the SM is true, and its bands."""
    methods = [method for method in energy.methods if not method.is_bound]
    for key in keys(energy, methods, energy.luminosities_per_ab):
        bands, errors = np.outer([-1, 1], np.full(5, np.inf)), np.full(2, np.inf)
        curve = curve_of(energy, key, level=3)
        if curve and np.isfinite(curve.interval(2)).all():
            point = key.sqrt_s_tev, key.luminosity_per_ab, key.operator, key.method
            seed = energy.seed_for("toys", *point)
            calibration = Calibration.around(curve.likelihood.expected(0.0), curve, toys, seed)
            bands, toy_errors = calibration.expected_bands()
            simulation_errors = curve.errors(2) / curve.interval(2) * bands[:, MEDIAN]
            errors = np.hypot(toy_errors, simulation_errors)
        others = np.delete(bands, MEDIAN, axis=1).ravel().tolist()
        yield Exclusion(key, Interval.of(bands[:, MEDIAN], errors), Bands(*others))


@dataclass(frozen=True)
class Reach:
    key: Key
    lower: float
    upper: float
    is_nominal: bool


def reach(energy: Energy, method: str) -> Iterator[Reach]:
    """The S = 2 interval against the luminosity, in the bins chosen for the conservative one."""
    luminosities_per_ab = (energy.luminosities_per_ab[0] * REACH_FACTORS).tolist()
    for key in keys(energy, [x for x in energy.methods if x.name == method], luminosities_per_ab):
        if curve := curve_of(energy, key, level=2):
            is_nominal = bool(np.isclose(key.luminosity_per_ab, energy.luminosities_per_ab[0]))
            yield Reach(key, *curve.interval(2), is_nominal)
