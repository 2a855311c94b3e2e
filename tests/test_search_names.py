"""Names from the PDG, against its own interface and against what any spectroscopist knows."""

import pdg
import pytest

from offaxis.config.search import KnownState
from offaxis.search import topology as topo
from offaxis.search.axes import Axis
from offaxis.search.naming import USUAL_SUSPECTS, Catalogue
from offaxis.search.pdg_decays import branching_fraction
from offaxis.search.pdg_particles import pdg_states
from offaxis.search.settings import Names
from offaxis.stats.spectra.measurement import Peak
from search_toys import search_with

STATES = {state.name: state for state in pdg_states()}


def name_of(system, mass, width, kind="peak", names=None):
    axis = Axis(topo.of_name(system), topo.of_name(system))
    peak = Peak(kind, mass, 0.0005, width, 0.05 * width, 100, 10, 10, 0.01)
    return " + ".join(state.name for state in Catalogue(names or Names()).identify(axis, peak))


@pytest.mark.parametrize("name", ["rho", "K*(892)+", "K*(892)0", "D0", "B+", "Z", "Zc(3900)"])
def test_masses_and_widths_are_those_of_the_pdgs_interface(name):
    ours, theirs = STATES[name], pdg.connect().get_particle_by_name(STATES[name].pdg_name)
    assert ours.mass_gev == pytest.approx(theirs.mass, rel=1e-9)
    assert ours.least_width_gev - 1e-9 < theirs.width < ours.greatest_width_gev + 1e-9


def test_a_chain_of_decays_multiplies_its_fractions():
    fraction = branching_fraction(STATES["psi(2S)"].family, topo.of_name("2mu 2pi Q=0"))
    assert fraction == pytest.approx(0.347 * 0.0596, rel=0.03)


def test_the_released_names_are_all_there():
    assert set(USUAL_SUSPECTS) <= STATES.keys()


@pytest.mark.parametrize(
    ("system", "mass", "width", "kind", "name"),
    [
        ("2mu Q=0", 3.09, 0.05, "peak", "J/psi"),
        ("2mu", 3.09, 0.05, "peak", "J/psi"),
        ("2mu Q=2", 3.09, 0.05, "peak", ""),
        ("2mu Q=0", 3.3, 0.05, "peak", ""),
        ("2mu Q=0", 3.51, 0.03, "peak", ""),  # the chi_c1 does not decay so
        ("2mu Q=0", 10.15, 0.7, "peak", "Upsilon(2S) + Upsilon(3S)"),
        ("2mu Q=0", 0.75, 0.15, "broad", "rho"),
        ("2pi Q=0", 1.27, 0.18, "broad", "f2(1270)"),
        ("2pi Q=0", 0.70, 0.002, "peak", ""),
        ("2pi Q=0", 1.275, 0.02, "peak", ""),
        ("2pi Q=0", 0.498, 0.006, "peak", "K0S"),
        ("1pi 1p Q=0", 1.1157, 0.003, "peak", "Lambda"),
        ("1pi 1p Q=2", 1.1157, 0.003, "peak", ""),
        ("1pi 1p Q=2", 1.22, 0.11, "broad", "Delta(1232)++"),
        ("1pi 1K Q=0", 0.895, 0.05, "peak", "K*(892)0"),
        ("1pi 1K Q=0", 0.895, 0.005, "peak", ""),
        ("1pi 1K Q=0", 1.865, 0.02, "peak", "D0"),
        ("1K 1p Q=0", 1.821, 0.099, "peak", "Lambda(1820)"),
        ("2pi 1K Q=1", 1.87, 0.02, "peak", "D+"),
        ("2pi 1K Q=1", 2.01, 0.02, "peak", "D*(2010)+"),
        ("1pi 1K 1p Q=1", 2.286, 0.015, "peak", "Lambda_c+"),
        ("2mu 1K Q=1", 5.279, 0.03, "peak", "B+"),
        ("2mu 2K Q=0", 5.367, 0.02, "peak", "B_s0"),
        ("2mu 2pi Q=0", 4.0, 0.7, "broad", ""),
        ("2e 2pi Q=0", 3.872, 0.01, "peak", "X(3872)"),
        ("4mu Q=0", 6.9, 0.12, "peak", "X(6900)"),
        ("2e 2mu Q=0", 125.0, 4.0, "peak", "H"),
        ("4e Q=0", 91.0, 5.0, "peak", "Z"),
        ("2gamma Q=0", 0.135, 0.012, "peak", "pi0"),
    ],
)
def test_a_name_needs_the_mass_width_charge_and_decay(system, mass, width, kind, name):
    assert name_of(system, mass, width, kind) == name


@pytest.mark.parametrize(
    ("system", "mass", "width", "name"),
    [  # what the first release named
        *((x, 0.5479, 0.01, "eta") for x in ["2mu"]),
        *((x, 0.7827, 0.015, "omega") for x in ["2mu", "2e", "2pi"]),
        *((x, 1.0195, 0.006, "phi") for x in ["2mu", "2e", "2K"]),
        *((x, 3.0969, 0.02, "J/psi") for x in ["2e", "2p", "2pi", "2K", "4pi", "2pi 2K"]),
        *((x, 3.6861, 0.02, "psi(2S)") for x in ["2mu", "2e", "2p", "2mu 2pi", "2e 2pi"]),
        *((x, 10.3551, 0.05, "Upsilon(3S)") for x in ["2mu", "2e", "2mu 2pi", "2e 2pi"]),
        *((x, 91.19, 4, "Z") for x in ["2mu", "2e", "4mu", "2e 2mu"]),
        *((x, 125.2, 3, "H") for x in ["2mu", "4mu", "4e"]),
    ],
)
def test_released_names_keep_their_decays(system, mass, width, name):
    assert name_of(f"{system} Q=0", mass, width) == name


def test_the_user_adds_changes_and_hides_states():
    own = {"Y5": KnownState(5.0, ["2mu 1pi Q=1"]), "J/psi": KnownState(topologies=["3mu Q=1"])}
    names = Names(own, hidden=["chi_c1(3872)", "Z_c(3900)+"])
    assert name_of("2mu 1pi Q=1", 5.0, 0.02, names=names) == "Y5"
    assert name_of("3mu Q=1", 3.097, 0.05, names=names) == "J/psi"
    assert name_of("2mu Q=0", 3.097, 0.05, names=names) == "J/psi"
    assert name_of("2mu 2pi Q=0", 3.872, 0.01, names=names) == ""
    assert name_of("2mu 1pi Q=1", 3.887, 0.035, names=names) == ""


def test_a_state_set_to_null_is_unknown():
    names = search_with({"known_states": {"psi(2S)": None}}).names("paper_toy")
    assert name_of("2mu Q=0", 3.686, 0.05, names=names) == ""
