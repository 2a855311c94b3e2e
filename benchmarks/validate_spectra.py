"""The spectrum fit on many toys: `python -m benchmarks.validate_spectra [PART ...]`.

The parts are false_alarms, weights, pulls, coverage and sensitivity. Each prints its table and
writes it to results/validation/. A file of dimuons, given in place of a part, is fitted in random
subsamples.
"""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.measure import ROOT
from benchmarks.search_toys import SEARCH, toy
from benchmarks.spectrum_shapes import SHAPES, draw
from offaxis.arrays import Array
from offaxis.events.loading import read_events
from offaxis.search.injection import Target
from offaxis.search.scan import fit_all
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.fit import SpectrumFit, fit_spectrum
from offaxis.stats.spectra.spectrum import Spectrum
from offaxis.stats.spectra.upper_limits import upper_limits
from offaxis.tables import write_csv

SEED = 2025
TOYS_PER_SHAPE, PULL_TOYS, COVERAGE_TOYS, SUBSAMPLES = 60, 150, 1200, 20
X3872_EVENTS, X3872_TOYS = 60, 100
FEWEST_EVENTS, MOST_EVENTS = 300, 1e7
WEIGHTED_TOYS = 105
WEIGHTS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "log-normal, sigma 1": lambda x, rng: rng.lognormal(0, 1, len(x)),
    "falling with mass": lambda x, rng: np.exp(-6 * x) * rng.uniform(0.2, 2, len(x)),
    "a fifth negative": lambda x, rng: rng.choice([-1.0, 1.0], len(x), p=[0.2, 0.8]),
    "1 in 1,000 of weight 100": lambda x, rng: np.where(rng.random(len(x)) < 0.001, 100.0, 1.0),
}

EDGES_GEV, SIGMA_GEV, BACKGROUND_EVENTS = np.linspace(8, 12, 201), 0.07, 20_000
STATES = {"one peak": {10.0: 1000}, "Upsilons": {9.460: 10_000, 10.023: 3000, 10.355: 1700}}
LINE_SHAPES: dict[str, Callable[[Array], Array]] = {
    "Gaussian": stats.norm.cdf,
    "Crystal Ball": lambda z: stats.crystalball.cdf(z, 1.5, 3),
}
DIMUON_STATES_GEV = {"J/psi": 3.097, "psi(2S)": 3.686, "Upsilon(1S)": 9.46, "Z": 91.19}
MUON_GEV = 0.10566


def greatest_sigma(fit: SpectrumFit | None) -> float:
    return max((p.global_sigma(fit.search_area) for p in fit.peaks), default=0) if fit else 0


def false_alarms() -> pd.DataFrame:
    """Half of the toys have the search's own bins, and half a histogram's."""
    rng, rows = np.random.default_rng(SEED), []
    for kind, shapes in SHAPES.items():
        for name, shape in shapes.items():
            for index, events in enumerate(
                np.geomspace(FEWEST_EVENTS, MOST_EVENTS, TOYS_PER_SHAPE)
            ):
                spectrum, start = draw(shape, events, index % 2 == 0, rng), time.process_time()
                sigma = greatest_sigma(fit_spectrum(spectrum))
                rows.append((kind, sigma, time.process_time() - start))
                if sigma > 3:
                    print(f"{name}, {events:.0f} events: {sigma:.1f} sigma", flush=True)
    toys = pd.DataFrame(rows, columns=["shapes", "sigma", "cpu_s"])
    groups = pd.concat([toys, toys.assign(shapes="all")]).groupby("shapes", sort=False)
    return groups.agg(
        toys=("sigma", "size"),
        p_below_5_percent=("sigma", lambda sigma: (sigma > 1.645).sum()),
        above_3_sigma=("sigma", lambda sigma: (sigma > 3).sum()),
        above_5_sigma=("sigma", lambda sigma: (sigma > 5).sum()),
        median_cpu_s=("cpu_s", "median"),
        over_half_a_second=("cpu_s", lambda seconds: (seconds > 0.5).sum()),
        most_cpu_s=("cpu_s", "max"),
    ).reset_index()


def weights() -> pd.DataFrame:
    """False alarms again, with up to 100,000 weighted events."""
    rng, rows = np.random.default_rng(SEED), []
    shapes = [shape for group in SHAPES.values() for shape in group.values()]
    for name, weights_at in WEIGHTS.items():
        sigmas = []
        for index in range(WEIGHTED_TOYS):
            plain = draw(
                shapes[index % len(shapes)], 1000 * 100 ** rng.random(), rng.random() < 0.5, rng
            )
            bins = np.repeat(np.arange(size := len(plain.counts)), plain.counts.astype(int))
            drawn = weights_at(bins / size, rng)
            sums, squares = (np.bincount(bins, drawn**power, size) for power in (1, 2))
            spectrum = Spectrum(plain.edges_gev, sums, squares, plain.threshold_gev)
            sigmas.append(greatest_sigma(fit_spectrum(spectrum)))
        rows.append((name, WEIGHTED_TOYS, *((np.array(sigmas) > z).sum() for z in (1.645, 3, 5))))
    columns = ["weights", "toys", "p_below_5_percent", "above_3_sigma", "above_5_sigma"]
    return pd.DataFrame(rows, columns=columns)


def pull_trials(rng: np.random.Generator) -> Iterator[tuple[object, ...]]:
    background = BACKGROUND_EVENTS * np.diff(stats.truncexpon.cdf(EDGES_GEV, 4 / 3, 8, 3))
    for name, states in STATES.items():
        for line, cumulative in LINE_SHAPES.items():
            signals = {
                mass: events * np.diff(cumulative((EDGES_GEV - mass) / SIGMA_GEV))
                for mass, events in states.items()
            }
            for _ in range(PULL_TOYS):
                counts = rng.poisson(background + sum(signals.values()))
                fit = fit_spectrum(Spectrum(EDGES_GEV, counts))
                assert fit
                peaks = [peak for peak in fit.peaks if peak.global_sigma(fit.search_area) > 3]
                if len(peaks) != len(states):
                    continue
                for peak, (mass, signal) in zip(peaks, signals.items(), strict=True):
                    mass_pull = (peak.mass_gev - mass) / peak.mass_error_gev
                    yield (
                        name,
                        line,
                        mass,
                        mass_pull,
                        (peak.events - signal.sum()) / peak.events_error,
                    )


def pulls() -> pd.DataFrame:
    """`right` counts the toys that give the true number of peaks above 3 sigma."""
    keys = ["toy", "line_shape", "mass_gev"]
    trials = pd.DataFrame(pull_trials(np.random.default_rng(SEED)), columns=[*keys, "m", "n"])
    table = trials.groupby(keys, sort=False).agg(
        right=("m", "size"),
        mass_pull_mean=("m", "mean"),
        mass_pull_width=("m", "std"),
        yield_pull_mean=("n", "mean"),
        yield_pull_width=("n", "std"),
    )
    return table.reset_index().assign(toys=PULL_TOYS)


def coverage() -> pd.DataFrame:
    """On every shape, a signal of some multiple of the expected limit, at a random mass."""
    rng, rows = np.random.default_rng(SEED), []
    shapes = [shape for group in SHAPES.values() for shape in group.values()]
    multiples = (1, 1.5, 2.5, 5)
    for _ in range(COVERAGE_TOYS // len(multiples)):
        shape, seed = shapes[rng.integers(len(shapes))], rng.integers(2**32)
        events, as_events = FEWEST_EVENTS * 1000 ** rng.random(), rng.random() < 0.5
        plain = draw(shape, events, as_events, np.random.default_rng(seed))
        if not (fit := fit_spectrum(plain)):
            continue
        limits = upper_limits(fit)
        # Where there are events, since behind a cut there could be no signal either.
        density = np.interp(limits.masses_gev, fit.continuum.bins.centres_gev, fit.curves.total)
        place = rng.choice(np.flatnonzero(density > 1e-4 * density.max()))
        mass, sigma = limits.masses_gev[place], limits.widths_gev[place] / 2.3548
        for multiple in multiples:
            signal = multiple * limits.expected_events[0][place]
            fresh = draw(shape, events, as_events, np.random.default_rng(seed), noise=rng)
            added = rng.poisson(signal * np.diff(stats.norm.cdf(fresh.edges_gev, mass, sigma)))
            spectrum = Spectrum(fresh.edges_gev, fresh.counts + added, None, fresh.threshold_gev)
            if with_signal := fit_spectrum(spectrum):
                found = upper_limits(with_signal)
                limit = np.interp(mass, found.masses_gev, found.observed_events, np.nan, np.nan)
                if np.isfinite(limit):
                    rows.append((f"{multiple:g}", limit >= signal))
    toys = pd.DataFrame(rows, columns=["signal_over_expected_limit", "covered"])
    groups = pd.concat([toys, toys.assign(signal_over_expected_limit="all")])
    table = groups.groupby(toys.columns[0], sort=False)["covered"].agg(toys="size", coverage="mean")
    error = np.sqrt(table["coverage"] * (1 - table["coverage"]) / table["toys"])
    return table.assign(coverage_error=error).reset_index()


def sensitivity() -> pd.DataFrame:
    """X(3872) in the realistic toy. Each trial fits its spectrum, at the whole search's trials."""
    rng, name, tags = np.random.default_rng(SEED), "realistic_toy", SEARCH.section.tags
    first = toy(name, rng, signals={})
    baseline, slicer, _ = fit_all(lambda: [first], tags)
    target = Target.of(toy(name, rng, 0, {"X3872": 500}), X3872_EVENTS, baseline, slicer.combiner)
    sigmas = np.zeros(X3872_TOYS)
    for trial in range(X3872_TOYS):
        events = toy(name, rng, signals={"X3872": X3872_EVENTS})
        sigmas[trial] = target.global_sigma([events.keep_events(events.counts == 4)])
    row = {"events": X3872_EVENTS, "toys": X3872_TOYS, "above_5_sigma": (sigmas > 5).sum()}
    return pd.DataFrame([row | {"median_sigma": np.median(sigmas)}])


def subsamples(path: Path) -> pd.DataFrame:
    """Random 80% of the pairs. The trials count the spectra of both net charges."""
    events, rng, rows = read_events(path, particle="muon"), np.random.default_rng(SEED), []
    energy, *momentum = events.four_momenta_gev.reshape(-1, 2, 4).sum(axis=1).T
    masses = np.sqrt(energy**2 - np.square(momentum).sum(axis=0))
    is_neutral = events.charge.reshape(-1, 2).sum(axis=1) == 0
    for _ in range(SUBSAMPLES):
        kept, fits = rng.random(len(masses)) < 0.8, []
        for chosen in (is_neutral, ~is_neutral):
            histogram = LogHistogram(2 * MUON_GEV)
            histogram.fill(masses[kept & chosen])
            fits.append(fit_spectrum(histogram.spectrum()))
        area = sum(fit.search_area for fit in fits if fit)
        for name, mass in DIMUON_STATES_GEV.items():
            peaks = [
                p for fit in fits if fit for p in fit.peaks if abs(p.mass_gev / mass - 1) < 0.02
            ]
            rows.append((name, max((peak.global_sigma(area) for peak in peaks), default=0)))
    table = pd.DataFrame(rows, columns=["state", "global_sigma"])
    return table.groupby("state", sort=False)["global_sigma"].agg(["min", "median"]).reset_index()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (false_alarms, weights, pulls, coverage, sensitivity)}
    folder = ROOT / "results" / "validation"
    folder.mkdir(parents=True, exist_ok=True)
    for word in sys.argv[1:] or parts:
        with threadpool_limits(1):
            result = parts[word]() if word in parts else subsamples(Path(word))
        write_csv(folder / f"spectra_{word if word in parts else 'subsamples'}.csv", result)
        print(result.to_string(index=False, float_format="{:.3g}".format), flush=True)
