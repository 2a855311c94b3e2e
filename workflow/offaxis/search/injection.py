"""How many signal events a discovery needs: the scan, on fresh toys with signal added."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.search.hunt import Hunt
from offaxis.search.performance import share
from offaxis.search.spectra import Axis, entries, fill_spectra
from offaxis.search.topology import topologies
from offaxis.search.tracks import describe
from offaxis.simulate.toys.cocktail import Cocktail
from offaxis.stats.spectra.bumps import best_window

DISCOVERY_SIGMA = 5


def injection_curve(
    cocktail: Cocktail,
    typical: Mapping[str, int],
    signals: Sequence[str],
    tags: Mapping[str, Any],
    events: Sequence[int],
    trials: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The share of trials with a global 5 sigma in a window that holds the signal's mass.

    The look-elsewhere factor and the masked peaks are those of one full scan without signal. Other
    windows cannot change the outcome, so only the signal's topology is simulated again.
    """

    def spectra(counts: Mapping[str, int]) -> dict[Axis, Array]:
        return fill_spectra((describe(x, tags) for x in cocktail.batches(counts, rng)), tags)

    baseline = Hunt.run(spectra(typical))
    topology = {
        name: topologies(cocktail.accepted(name, 1, rng))[0] for name in [*typical, *signals]
    }
    rows = []
    for signal in signals:
        alike = {name: n for name, n in typical.items() if topology[name] == topology[signal]}
        pool = describe(cocktail.accepted(signal, trials * max(events), rng), tags)
        targets = {
            axis: axis.position(np.median(masses))
            for axis, members, masses in entries(pool, tags)
            if len(members) > len(pool) / 3
        }
        sigmas = np.zeros((len(events), trials))
        for trial in range(trials):
            background = spectra(alike) if alike else {}
            for index, count in enumerate(events):
                added = fill_spectra([pool[trial * max(events) + np.arange(count)]], tags)
                for axis in targets.keys() & added.keys():
                    counts, scan = added[axis] + background.get(axis, 0), baseline.scans.get(axis)
                    usable = scan.usable if scan else np.ones(len(counts), bool)
                    if window := best_window(counts, usable, targets[axis]):
                        reached = baseline.global_sigma(window)
                        sigmas[index, trial] = max(sigmas[index, trial], reached)
        for count, values in zip(events, sigmas, strict=True):
            discovered = share(int((values >= DISCOVERY_SIGMA).sum()), trials)
            rows.append((signal, count, trials, *discovered, np.median(values)))
    columns = ["signal", "events", "trials", "discovered", "discovered_error"]
    return pd.DataFrame(rows, columns=[*columns, "median_global_sigma"])
