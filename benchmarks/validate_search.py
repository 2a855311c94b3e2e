"""The search's slow statistical checks: `python -m benchmarks.validate_search [scan] [flags]`.

Every toy is simulated afresh. Each part prints its table and writes it to results/validation/.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.measure import ROOT
from benchmarks.search_toys import SEARCH, toy
from offaxis.events.table import Events, concatenate
from offaxis.search.flagger import Batch, Flagger
from offaxis.search.flagging import flag_events
from offaxis.search.hunt import Hunt
from offaxis.search.performance import performance, share
from offaxis.search.spectra import fill_spectra
from offaxis.search.tracks import describe
from offaxis.stats.sigma import sigma_of_log_p
from offaxis.tables import write_csv

TOY = "realistic_toy"
SIGNAL_FREE_TOYS, SIGNAL_TOYS, TRAININGS = 400, 200, 3
X3872_EVENTS = (50, 60, 65, 70, 75)
SCALED = {"momentum_scale": 1.001}
DEGRADED = {**SCALED, "momentum_resolution": 0.012, "angle_resolution_rad": 0.0012}


def unknown_bumps(*samples: Events) -> pd.DataFrame:
    spectra = fill_spectra([(describe(concatenate(samples), SEARCH.tags), None)], SEARCH.tags)
    table = Hunt.run(spectra).bump_table(SEARCH.scan(TOY)["known_states"])
    return table[table["known_as"] == ""]


def scan_trials(rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    for name, detector in (("nominal", {}), ("degraded", DEGRADED)):
        for _ in range(SIGNAL_FREE_TOYS):
            best = unknown_bumps(toy(TOY, rng, signals={}, **detector))["global_sigma"].max()
            yield (
                f"no signal, {name} detector: global p < 0.05",
                best > sigma_of_log_p(np.log(0.05)),
            )
            yield f"no signal, {name} detector: above 3 sigma", best > 3
    for _ in range(SIGNAL_TOYS):
        typical = toy(TOY, rng, signals={})
        for count in X3872_EVENTS:
            found = unknown_bumps(typical, toy(TOY, rng, 0, {"X3872": count}))
            near = found[(found["mass_gev"] - 3.8716).abs() < 0.01]
            yield f"{count} X(3872) events: above 5 sigma", (near["global_sigma"] > 5).any()
        found = unknown_bumps(typical, toy(TOY, rng, 0)).query("global_sigma > 3")
        right = (found["mass_gev"] - 3.8716).abs().lt(0.01) | (found["mass_gev"] - 6.9).abs().lt(
            0.02
        )
        perfect = len(found) == 3 and (right & (found["global_sigma"] > 5)).all()
        yield "all signals: three at their masses above 5 sigma, no other above 3", perfect


def scan() -> pd.DataFrame:
    """False alarms and discoveries of the whole blind scan."""
    trials = pd.DataFrame(scan_trials(np.random.default_rng(2024)), columns=["check", "passed"])
    table = trials.groupby("check", sort=False)["passed"].agg(["size", "sum"]).reset_index()
    table["share"], table["share_error"] = share(table["sum"], table["size"])
    return table.rename(columns={"size": "toys", "sum": "count"})


def flag_performance(name: str, seed: int, **detector: float) -> pd.DataFrame:
    """Train on a fresh reference and judge on fresh data, as the workflow does."""
    rng, training, settings = (
        np.random.default_rng(seed),
        SEARCH.training(name),
        SEARCH.flagging(name),
    )
    size = SEARCH.toy(name, "reference")["events"]
    reference, data = toy(name, rng, size, signals={}), toy(name, rng, **detector)
    data.columns["row"] = np.arange(len(data))
    ordinary, described = Batch.of(reference, SEARCH.tags), describe(data, SEARCH.tags)
    flagger = Flagger.fit(ordinary, training["scores"], training["paper"], seed, described)
    _, tally = flag_events([data], [flagger], settings, listing=False)
    cuts = settings["false_positive_rate"], settings["mse_threshold"]
    return performance(tally, settings["signals"], *cuts)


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
            write_csv(folder / f"search_{part.__name__}.csv", result := part())
            print(result.to_string(index=False, float_format="{:.3g}".format), flush=True)
