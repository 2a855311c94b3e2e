"""The fit on measured spectra, with no hint and the one set of defaults."""

import re

import numpy as np
import pandas as pd
import pytest

from offaxis.events.loading import read_events
from offaxis.search.histogram_files import read_spectrum
from offaxis.stats.spectra.filling import LogHistogram
from offaxis.stats.spectra.fit import fit_spectrum
from spectrum_toys import above
from support import SHARED

FOLDER = SHARED / "samples" / "spectra"
SOURCES = pd.read_csv(FOLDER / "SOURCES.tsv", sep="\t") if FOLDER.is_dir() else None


def known_ranges(states):
    """From entries such as `X(6900)@6.86-6.91:far above 5`."""
    found = re.findall(r"@([\d.]+)(?:-([\d.]+))?", states)
    return [(float(low), float(high or low)) for low, high in found]


@pytest.mark.parametrize("row", range(1 if SOURCES is None else len(SOURCES)))
def test_states_are_found_and_nothing_else(shared, row):
    name, must_find, states = SOURCES.iloc[row, :3]
    fit = fit_spectrum(read_spectrum([FOLDER / name]).spectrum)
    for mass, sigma in re.findall(r"([\d.]+):(\d)", must_find):
        assert any(abs(p.mass_gev - float(mass)) < p.width_gev for p in above(int(sigma), fit)), (
            name
        )
    for peak in above(3 if states == "none" else 5, fit):
        ranges = known_ranges(states)
        assert any(a - peak.width_gev < peak.mass_gev < b + peak.width_gev for a, b in ranges), name


def test_pc4440_is_apart_from_pc4457(shared):
    fit = fit_spectrum(read_spectrum([FOLDER / "lhcb_jpsi_p_mkp_cut.csv"]).spectrum)
    masses = [peak.mass_gev for peak in above(3, fit)]
    assert masses == pytest.approx([4.3119, 4.4403, 4.4573], abs=0.002)


def neutral_pairs(path, particle):
    events = read_events(path, particle=particle)
    energy, *momentum = events.four_momenta_gev.reshape(-1, 2, 4).sum(axis=1).T
    masses = np.sqrt(energy**2 - np.square(momentum).sum(axis=0))
    histogram = LogHistogram(2 * float(events.mass_gev[0]))
    histogram.fill(masses[events.charge.reshape(-1, 2).sum(axis=1) == 0])
    return fit_spectrum(histogram.spectrum())


@pytest.mark.parametrize(
    ("name", "masses"),
    [
        ("tracks/cms_upsilon_window.csv.gz", [9.46]),
        ("tracks/cms_phi_window.csv.gz", [1.019]),
        ("cms/dimuon_2010_50k.csv.gz", [3.097, 3.686, 9.46, 91.19]),
    ],
)
def test_cms_dimuons_give_their_states(shared, name, masses):
    peaks = above(5, neutral_pairs(shared / "samples" / name, "muon"))
    assert [peak.mass_gev for peak in peaks] == pytest.approx(masses, rel=0.006)


def test_starlights_rho_is_broad(shared):
    (rho,) = neutral_pairs(shared / "samples/tracks/starlight_rho.parquet", None).peaks
    assert rho.kind == "broad"
    # Direct pion pairs interfere with it, and move its maximum down.
    assert (rho.mass_gev, rho.width_gev) == pytest.approx((0.775, 0.147), abs=0.04)
