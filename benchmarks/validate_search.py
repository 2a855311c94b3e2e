"""The search's slow statistical checks: `python -m benchmarks.validate_search [scan] [flags]`.

Every toy is simulated afresh. Each part prints its table and writes it to results/validation/.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import ROOT
from benchmarks.search_toys import SEARCH, toy
from offaxis.events.table import Events
from offaxis.search.flagger import Batch, Flagger
from offaxis.search.flagging import flag_events
from offaxis.search.hunt import Bump
from offaxis.search.injection import Target
from offaxis.search.performance import performance, share
from offaxis.search.scan import fit_all, scan_events
from offaxis.search.tracks import describe
from offaxis.stats.sigma import sigma_of_log_p
from offaxis.tables import write_csv

TOY, TAGS = "realistic_toy", SEARCH.section.tags
TOYS, WHOLE_SCANS_WITH_SIGNAL, TRAININGS = 200, 5, 3
SIGNALS = {"X3872": 64, "X3872_rho": 54}
SCALED = {"momentum_scale": 1.001}


def unknown_peaks(*batches: Events) -> list[Bump]:
    bumps = scan_events(lambda: batches, TAGS, SEARCH.names(TOY)).hunt.bumps
    return [bump for bump in bumps if bump.kind == "peak" and not bump.states]


def scan_trials(rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    """With signal, most trials fit only its spectrum and slices, at the whole search's trials."""
    first = toy(TOY, rng, signals={})
    baseline, slicer, _ = fit_all(lambda: [first], TAGS)
    target = Target.of(toy(TOY, rng, 0, {"X3872": 500}), 60, baseline, slicer.combiner)
    for trial in range(TOYS):
        typical = toy(TOY, rng, signals={})
        best = max(unknown_peaks(typical), key=lambda bump: bump.global_sigma, default=None)
        sigma = best.global_sigma if best else 0.0
        is_alarm = bool(sigma > sigma_of_log_p(np.log(0.05)))
        if best and is_alarm:
            print(f"toy {trial}: {sigma:.1f} sigma at {best.peak.mass_gev:.3f} in {best.axis.name}")
        yield "no signal: an unknown peak at global p < 0.05", is_alarm
        yield "no signal: an unknown peak above 3 sigma", sigma > 3
        four_tracks = typical.keep_events(typical.counts == 4)
        for name, count in SIGNALS.items():
            signal = toy(TOY, rng, 0, {name: count})
            yield f"{count} {name}: above 5 sigma", target.global_sigma([four_tracks, signal]) > 5
            if trial < WHOLE_SCANS_WITH_SIGNAL:
                found = [x for x in unknown_peaks(typical, signal) if x.global_sigma > 5]
                masses_gev = [bump.peak.mass_gev for bump in found]
                is_right = len(found) == 1 and abs(masses_gev[0] - 3.8716) < 0.01
                yield f"{count} {name}: the whole scan's one discovery", is_right


def scan() -> pd.DataFrame:
    """False alarms and discoveries of the whole blind scan."""
    rows = []
    for row in scan_trials(np.random.default_rng(2025)):
        rows.append(row)
        if len(rows) % 100 == 0:
            print(tally(rows).to_string(index=False), flush=True)
    return tally(rows)


def tally(rows: list[tuple[str, bool]]) -> pd.DataFrame:
    trials = pd.DataFrame(rows, columns=["check", "passed"])
    table = trials.groupby("check", sort=False)["passed"].agg(["size", "sum"]).reset_index()
    table["share"], table["share_error"] = share(table["sum"], table["size"])
    return table.rename(columns={"size": "toys", "sum": "count"})


def flag_performance(name: str, seed: int, **detector: float) -> pd.DataFrame:
    """Train on a fresh reference and judge on fresh data, as the workflow does."""
    rng = np.random.default_rng(seed)
    training, settings = SEARCH.training(name), SEARCH.flagging(name)
    size = SEARCH.toys[name].reference_events
    reference, data = toy(name, rng, size, signals={}), toy(name, rng, **detector)
    ordinary, described = Batch.of(reference, TAGS), describe(data, TAGS)
    flagger = Flagger.fit(ordinary, training.scores, training.paper, seed, described)
    _, tally = flag_events([data], [flagger], settings, listing=False)
    return performance(
        tally, settings.signals, settings.false_positive_rate, settings.mse_threshold
    )


def flags() -> pd.DataFrame:
    """The range of efficiencies and false-positive rates over independent toys and trainings."""
    cases = [("paper_toy", "", {}), (TOY, "", {}), (TOY, ", scale off by 0.1%", SCALED)]
    runs = pd.concat(
        flag_performance(name, 2024 + seed, **detector).assign(toy=name + note)
        for name, note, detector in cases
        for seed in range(TRAININGS)
    )
    groups = runs.groupby(["toy", "method", "signal"], sort=False)
    table = groups[["efficiency", "false_positive_rate"]].agg(["mean", "min", "max"])
    return table.set_axis(list(map("_".join, table.columns)), axis=1).reset_index()


if __name__ == "__main__":
    folder = ROOT / "results" / "validation"
    folder.mkdir(parents=True, exist_ok=True)
    for part in (scan, flags):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with threadpool_limits(1):  # as in a job: threads only slow the fit's small matrices
                result = part()
            write_csv(folder / f"search_{part.__name__}.csv", result)
            print(result.to_string(index=False, float_format="{:.3g}".format), flush=True)
