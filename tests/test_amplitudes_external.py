"""The generator on MadGraph's amplitudes, against MadGraph's own Fortran and known results."""

import re
import shutil
from functools import cache

import numpy as np
import pytest

from offaxis.errors import InputError
from offaxis.events.kinematics import invariant_mass, to_cartesian
from offaxis.events.table import concatenate
from offaxis.simulate.amplitudes.build import Coefficient, build_process
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.generator import Generator
from offaxis.simulate.amplitudes.integrand import integrands_of, pairs_of
from offaxis.simulate.amplitudes.tape import record_form
from offaxis.simulate.beams import PB_GEV2, Beams
from offaxis.simulate.generator_cuts import GeneratorCuts, Need, Region
from offaxis.simulate.madgraph.cards import ParameterCard
from offaxis.simulate.madgraph.delphes import Delphes
from offaxis.simulate.madgraph.programs import install_program
from offaxis.simulate.triphoton.phase_space import Cuts
from support import ROOT
from test_beams_and_detector import totals_fb
from user_samples import DETECTOR

pytestmark = [pytest.mark.external, pytest.mark.xdist_group("amplitudes")]

MODEL = ROOT / "workflow/resources/neutral_quartic_ufo"
ALL = ("T0", "T1", "T2", "T5", "T6", "T7", "T8", "T9")


def program(name="madgraph"):
    return install_program(name, ROOT / "envs" / f"{name}.yaml")


@cache
def built(line, operators=(), model=MODEL, **fixed):
    coefficients = {name: Coefficient(f"F{name}", 1e-12) for name in operators}
    return build_process(program(), model, None, line.split(";"), coefficients, fixed)


def photons(count, min_pt_gev):
    return GeneratorCuts([Region([Need("photon", count, min_pt_gev, 2.5)], 0.4)])


def generate(compiled, beams, cuts, size=200_000, seed=1):
    generator = Generator.from_pilot(*compiled, beams, cuts, Focus(0.8))
    return concatenate(list(generator.generate(size, np.random.default_rng(seed)))), generator.basis


def term_fb(events, basis, monomial):
    factors = basis.terms[monomial].items()
    return 1000 * sum(x * events.columns[f"weight:{name}"].astype(float) for name, x in factors)


def cross_section_fb(events, basis, **values):
    weights = 1000 * events.columns["weight"].astype(float)
    for monomial in basis.terms:
        size = np.prod([values.get(name, 0) for name in monomial.split("*")])
        weights += size * term_fb(events, basis, monomial)
    return weights.sum(), np.linalg.norm(weights)


def fortran_square(folder, model, line, parameters):
    """The momenta and the squared amplitude of MadGraph's standalone check, at 1 TeV."""
    commands = f"import model {model}\ngenerate {line}\noutput standalone alone -f\n"
    (folder / "alone.mg5").write_text(commands)
    program().run([program().executable, "alone.mg5"], folder)
    card = folder / "alone/Cards/param_card.dat"
    card.write_text(ParameterCard(card.read_text()).text(parameters))
    (subprocess,) = (folder / "alone/SubProcesses").glob("P1*")
    program().run(["make", "check"], subprocess)
    _, output = program().run(["./check"], subprocess)
    momenta = re.findall(r"^ *\d+((?: +\S+E\S+){5}) *$", output, re.MULTILINE)
    square = re.search(r"Matrix element = +(\S+)", output)[1]
    return np.array([row.split()[:4] for row in momenta], float), float(square)


def our_square(compiled, momenta, values):
    process, kernel = compiled
    once = [(subprocess, 1) for subprocess in process.subprocesses]
    tape = record_form(once, process.parameters, 0.118, (0, 0), len(values), kernel, momenta[None])
    form, c = kernel.run(tape, momenta[None]).real[:, 0], [1, *values]
    return sum(
        q * c[k] * c[m] * (2 - (k == m))
        for (k, m), q in zip(pairs_of(len(values)), form, strict=True)
    )


# The standalone check keeps widths in the t channel, so there they are zero on both sides.
NO_WIDTHS = {"WW": 0.0, "WZ": 0.0, "WT": 0.0, "WH": 0.0}


@pytest.mark.parametrize("line", ["mu+ mu- > vm vm~ w+ w-", "e+ e- > w+ w- a a"])
def test_the_form_is_madgraphs_square_at_any_coefficients(tmp_path, line):
    values = np.random.default_rng(1).normal(size=8) * 30
    parameters = {f"F{name}": 1e-12 * x for name, x in zip(ALL, values, strict=True)}
    shutil.copytree(MODEL, tmp_path / "model")
    momenta, square = fortran_square(tmp_path, "./model", line, parameters | NO_WIDTHS)
    ours = our_square(built(line, ALL, **NO_WIDTHS), momenta, values)
    assert ours == pytest.approx(square, rel=1e-3)  # it prints seven digits of the momenta


@pytest.mark.parametrize(
    "line",
    [
        "e+ e- > t t~ g g",
        "e+ e- > u u~ g g g",
        "e+ e- > ve ve~ h h",
        "e+ e- > w+ w- z a",
        "e+ e- > w+ w- w+ w-",
        "e+ e- > ta+ ta- h",
        "e+ e- > t b~ w- h",
    ],
)
def test_the_shipped_sm_is_madgraphs(tmp_path, line):
    same = {"aEWM1": 127.9, "MZ": 91.188, **NO_WIDTHS}
    momenta, square = fortran_square(tmp_path, "sm", line, same)
    assert our_square(built(line, **same), momenta, []) == pytest.approx(square, rel=1e-3)


def test_fusion_has_madevents_cross_sections_from_a_public_model():
    compiled = built("mu+ mu- > vm vm~ a a", ("T0", "T2"), MZ=91.1876, WZ=2.4952)
    sample = generate(compiled, Beams(10_000), photons(2, 500), 500_000)
    for values, expected, theirs in [
        ({}, 0.5936, 0.001),
        ({"T0": 0.02}, 2.305, 0.014),
        ({"T0": 0.02, "T2": -0.04}, 1.219, 0.006),
    ]:
        ours, error = cross_section_fb(*sample, **values)
        assert ours == pytest.approx(expected, abs=3 * np.hypot(error, theirs))


@pytest.mark.parametrize(("sqrt_s_tev", "isr"), [(3, False), (3, True), (0.24, True)])
def test_three_photons_agree_with_the_closed_form(sqrt_s_tev, isr):
    beams = Beams(1000 * sqrt_s_tev, polarisations=(0.8, -0.6), isr=isr)
    events, basis = generate(built("mu+ mu- > a a a", ALL), beams, photons(3, 50 * sqrt_s_tev))
    cuts = Cuts(50 * sqrt_s_tev, 2.5, 0.4)
    expected = totals_fb(sqrt_s_tev, cuts, polarisations=beams.polarisations, isr=isr)
    assert len(basis.rows) <= 12
    assert cross_section_fb(events, basis)[0] == pytest.approx(expected["SM"], rel=0.015)
    for monomial in basis.terms:
        assert term_fb(events, basis, monomial).sum() == pytest.approx(expected[monomial], rel=0.01)


def two_bodies(total, first_gev, second_gev, rng):
    """Momenta at an even pseudorapidity in the rest frame of `total`, and their phase space."""
    mass, size = invariant_mass(total), total.shape[1]
    energy = (mass**2 + first_gev**2 - second_gev**2) / (2 * mass)
    momentum, eta = np.sqrt(energy**2 - first_gev**2), rng.uniform(-7, 7, size)
    at_rest = to_cartesian(momentum / np.cosh(eta), eta, rng.uniform(0, 2 * np.pi, size)).T
    boosted = (total[0] * energy + (total[1:] * at_rest).sum(axis=0)) / mass
    first = np.vstack([boosted, at_rest + total[1:] * (energy + boosted) / (total[0] + mass)])
    return first, total - first, 7 / np.cosh(eta) ** 2 * momentum / (4 * np.pi * mass)


def test_three_bosons_agree_with_a_plain_integration():
    """MadEvent is 1.4% lower here, so a third method has to decide."""
    compiled, beams, size = built("mu+ mu- > w+ w- z"), Beams(3000), 200_000
    ((integrand, _),) = integrands_of(*compiled, beams, GeneratorCuts())
    *_, w_gev, z_gev = integrand.collider.masses_gev
    incoming = np.tile([[[1500.0], [0], [0], [1500]], [[1500], [0], [0], [-1500]]], size)
    rng, estimates_fb = np.random.default_rng(1), []
    for _ in range(15):
        pair_gev = rng.uniform(2 * w_gev, 3000 - z_gev, size)
        z, pair, outer = two_bodies(incoming.sum(axis=0), z_gev, pair_gev, rng)
        plus, minus, inner = two_bodies(pair, w_gev, w_gev, rng)
        volume = outer * inner * pair_gev * (3000 - z_gev - 2 * w_gev) / np.pi
        momenta = np.moveaxis(np.array([*incoming, plus, minus, z]), -1, 0)
        square = compiled[1].run(integrand.tape, momenta).real[0]
        estimates_fb.append(1000 * PB_GEV2 * (square * volume).mean() / (2 * 3000**2))
    ours, _ = cross_section_fb(*generate(compiled, beams, GeneratorCuts()))
    assert ours == pytest.approx(np.mean(estimates_fb), rel=0.008)


def test_final_states_add_up_and_a_seed_repeats():
    lines = ["e+ e- > mu+ mu-", "e+ e- > t t~", "e+ e- > vl vl~ a"]
    beams, cuts = Beams(500, (-11, 11)), GeneratorCuts()
    parts = [cross_section_fb(*generate(built(line), beams, cuts, 50_000)) for line in lines]
    (first, basis), (second, _) = (generate(built(";".join(lines)), beams, cuts) for _ in range(2))
    assert cross_section_fb(first, basis)[0] == pytest.approx(sum(x for x, _ in parts), rel=0.01)
    has_top = np.bincount(first.event_index, first.pdg_id == 6) > 0
    assert 1000 * first.columns["weight"][has_top].sum() == pytest.approx(parts[1][0], rel=0.02)
    assert len(first) == 200_000 and (first.momenta_gev == second.momenta_gev).all()


def test_both_detectors_see_the_same_leptons():
    compiled = built("e+ e- > w+ w-, w+ > e+ ve, w- > mu- vm~")
    events, _ = generate(compiled, Beams(500, (-11, 11)), GeneratorCuts(), 20_000)
    card = ROOT / "workflow/resources/delphes_card.tcl"
    found = []
    for detector in (DETECTOR, Delphes(program("delphes"), card, ["electron", "muon"])):
        seen = detector.reconstruct(events, np.random.default_rng(1))
        energies = [seen.four_momenta_gev[seen.pdg_id == code, 0] for code in (-11, 13)]
        found.append([f(x) for x in energies for f in (len, np.mean)])
    assert found[0] == pytest.approx(found[1], rel=0.01)


def test_a_models_other_coefficients_are_zero_unless_set(tmp_path):
    shutil.copytree(MODEL, tmp_path / "on")
    parameters = tmp_path / "on/parameters.py"
    parameters.write_text(
        parameters.read_text().replace('}", 0.0, "QUARTIC"', '}", 1e-12, "QUARTIC"')
    )
    for fixed, expected in [({}, 1.709), ({"FT8": 1e-13}, 1.709 + 1.445 + 10.92)]:
        compiled = built("mu+ mu- > a a a", ("T0",), tmp_path / "on", **fixed)
        ours, _ = cross_section_fb(*generate(compiled, Beams(3000), photons(3, 150)))
        assert ours == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("line", "beams", "message"),
    [
        ("mu+ mu- > a a a NP==1", Beams(3000), "no SM part"),
        ("mu+ mu- > t t~", Beams(300), "has no events"),
        ("e+ e- > a a", Beams(300), "the study's beams"),
        ("mu+ mu- > a x", Beams(300), "No particle x"),
    ],
)
def test_a_process_that_cannot_be_generated_says_why(line, beams, message):
    with pytest.raises(InputError, match=message):
        generate(built(line, ("T0",)), beams, GeneratorCuts())
