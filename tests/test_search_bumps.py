"""The search over a dataset's spectra, on toys and on measured spectra."""

import numpy as np
import pytest
from benchmarks.search_toys import SEARCH, toy

from offaxis.search.hunt import Hunt
from offaxis.search.naming import name_state
from offaxis.search.spectra import fill_spectra
from offaxis.search.tracks import describe
from offaxis.stats.spectra.measurement import Peak

DEGRADED = {"momentum_scale": 1.001, "momentum_resolution": 0.012, "angle_resolution_rad": 0.0012}


def spectra_of(events):
    return fill_spectra([(describe(events, SEARCH.tags), None)], SEARCH.tags)


def unknown_bumps(events):
    table = Hunt.run(spectra_of(events)).bump_table(SEARCH.scan("realistic_toy")["known_states"])
    return table.query("known_as == '' and global_sigma > 3")


def test_few_x3872_events_are_discovered_and_a_worse_detector_fakes_nothing():
    rng = np.random.default_rng(1)
    found = unknown_bumps(toy("realistic_toy", rng, signals={"X3872": 75}))
    assert list(found["mass_gev"]) == pytest.approx([3.8716], abs=0.005)
    assert found["global_sigma"].min() > 5
    assert unknown_bumps(toy("realistic_toy", rng, signals={}, **DEGRADED)).empty


@pytest.mark.parametrize(
    ("channel", "kind", "mass", "width", "name"),
    [
        ("2mu Q=0", "peak", 3.09, 0.05, "J/psi"),
        ("2mu Q=0", "peak", 3.3, 0.05, ""),
        ("2mu Q=0", "peak", 10.15, 0.7, "Upsilon(2S) + Upsilon(3S)"),
        ("4mu Q=0", "peak", 3.09, 0.05, ""),
        ("2mu Q=0", "broad", 0.75, 0.15, "rho"),
        ("2mu Q=0", "peak", 0.70, 0.002, ""),
        ("2mu 2pi Q=0", "broad", 4.0, 0.7, ""),
    ],
)
def test_names_need_the_right_mass_width_and_topology(channel, kind, mass, width, name):
    axes = {
        axis.name: axis for axis in spectra_of(toy("realistic_toy", np.random.default_rng(1), 500))
    }
    peak = Peak(kind, mass, 0.001, width, 0.001, 100, 10, 10, 0.01)
    assert name_state(axes[channel], peak, SEARCH.config["known_states"]) == name
