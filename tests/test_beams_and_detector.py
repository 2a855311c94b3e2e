"""Radiation and polarisation in the built-in generator, and leptons in the built-in detector."""

import numpy as np
import pytest
from scipy import integrate

from diagrams import squared_amplitude
from offaxis.errors import InputError
from offaxis.events.kinematics import to_cartesian, to_collider
from offaxis.events.table import Events, concatenate
from offaxis.simulate.beams import Beams
from offaxis.simulate.triphoton import couplings
from offaxis.simulate.triphoton.amplitudes import invariants, squared_amplitudes
from offaxis.simulate.triphoton.generator import Generator
from offaxis.simulate.triphoton.phase_space import Cuts
from test_triphoton_generator import random_photons
from user_samples import DETECTOR

MUONS, ELECTRONS = (-13, 13), (-11, 11)
# What radiation leaves of the interference and of the quadratic term, with no cuts.
RADIATIVE_FACTORS = [
    (3, MUONS, 0.941, 0.888),
    (30, MUONS, 0.928, 0.864),
    (3, ELECTRONS, 0.908, 0.827),
]


def totals_fb(sqrt_s_tev, cuts, **beams):
    metadata = {}
    generator = Generator(sqrt_s_tev, cuts, DETECTOR, 10.0, **beams)
    events = concatenate(list(generator.generate(200_000, 1, metadata)))
    sums = {name: 1000 * column.sum(dtype=float) for name, column in events.columns.items()}
    return {"SM": sums["weight"]} | {
        monomial: sum(factor * sums[f"weight:{name}"] for name, factor in factors.items())
        for monomial, factors in metadata["terms"].items()
    }


@pytest.mark.parametrize("codes", [MUONS, ELECTRONS])
def test_a_radiating_lepton_is_still_one_lepton(codes):
    radiation = Beams(3000, codes, isr=True).radiation
    total, _ = integrate.quad(lambda u: radiation.weight(np.array(u)), 0, 1, points=[0.9, 0.999])
    assert total == pytest.approx(1, abs=5e-4)
    _, weights = radiation.draw(200_000, 1e-3, np.random.default_rng(1))
    assert weights.mean() == pytest.approx(total, abs=0.003)


@pytest.mark.parametrize(("sqrt_s_tev", "codes", "linear", "quadratic"), RADIATIVE_FACTORS)
def test_radiation_scales_the_operators_terms(sqrt_s_tev, codes, linear, quadratic):
    cuts = Cuts(5 * sqrt_s_tev, 5, 0)
    plain, radiated = (totals_fb(sqrt_s_tev, cuts, beam_codes=codes, isr=x) for x in (False, True))
    assert radiated["T0"] / plain["T0"] == pytest.approx(linear, rel=0.02)
    assert radiated["T8*T8"] / plain["T8*T8"] == pytest.approx(quadratic, rel=0.02)


def test_radiated_photons_keep_the_cuts_and_lose_energy_along_the_beam():
    (events,) = Generator(3, Cuts(100, 2, 0.4), DETECTOR, 1, isr=True).generate(20_000, 1, {})
    momenta = events.columns["true_momenta_gev"].reshape(-1, 3, 3).astype(float)
    pt, eta, _ = to_collider(momenta)
    assert pt.min() > 99.99 and np.abs(eta).max() < 2.0001
    energy, (px, _, pz) = np.linalg.norm(momenta, axis=2).sum(axis=1), momenta.sum(axis=1).T
    assert np.abs(px).max() < 0.1 and (energy + np.abs(pz)).max() < 3000.1 and energy.min() < 2000


@pytest.mark.parametrize(
    ("codes", "polarisations"), [(MUONS, (0.8, -0.8)), ((13, -13), (-0.8, 0.8))]
)
def test_polarised_beams_give_madgraphs_cross_sections(codes, polarisations):
    totals = totals_fb(3, Cuts(150, 2.5, 0.4), beam_codes=codes, polarisations=polarisations)
    assert totals["SM"] == pytest.approx(2.81, rel=0.01)
    assert totals["T8*T8"] == pytest.approx(742, rel=0.01)


@pytest.mark.parametrize("weights", [(3.24, 0.04), (0, 4)])
def test_polarised_terms_match_the_diagrams(weights):
    photons = random_photons(np.random.default_rng(3), 3, 1)[0]
    sm, *basis = squared_amplitudes(*invariants(photons[:, :, None]))[:, 0] / 9
    values, expected = {"T2": 0.5, "T8": -0.02}, sm * sum(weights) / 2
    for monomial, factors in couplings.terms(3, weights).items():
        size = np.prod([values.get(name, 0) for name in monomial.split("*")])
        expected += size * sum(x * basis[couplings.BASIS.index(n)] for n, x in factors.items())
    assert expected == pytest.approx(squared_amplitude(photons, values, weights), rel=2e-4)


def test_beams_of_equal_helicity_are_refused():
    with pytest.raises(InputError, match="do not annihilate"):
        totals_fb(3, Cuts(150, 2.5, 0.4), polarisations=(1, 1))


def repeated(particles, size=20_000):
    codes, charges, pt, eta, phi = np.tile(np.array(particles, float).T, size)
    momenta = to_cartesian(pt, eta, phi).astype(np.float32)
    counts = np.full(size, len(particles))
    return Events(counts, codes.astype(int), charges.astype(int), momenta, np.zeros(len(pt), "f4"))


def test_leptons_are_measured_with_their_charges_and_neutrinos_are_not():
    truth = [(13, -1, 1000, 0, 0), (-11, 1, 100, 2.2, 1), (14, 0, 500, 0, 0), (-13, 1, 90, 2.6, 2)]
    seen = DETECTOR.reconstruct(repeated(truth), np.random.default_rng(1))
    assert set(zip(seen.pdg_id, seen.charge, strict=True)) == {(13, -1), (-11, 1)}
    pt = to_collider(seen.momenta_gev)[0]
    energy = 100 * np.cosh(2.2)
    for code, efficiency, spread in [
        (13, 0.99, 0.01166),
        (-11, 0.85, np.hypot(0.01, 0.151 / energy**0.5)),
    ]:
        found = pt[seen.pdg_id == code]
        assert len(found) / len(seen) == pytest.approx(efficiency, abs=0.01)
        # The electron's tower adds to the spread of its pT.
        assert spread * 0.97 < found.std() / found.mean() < spread * 1.15


@pytest.mark.parametrize(("code", "min_pt_gev"), [(22, 150), (11, 20), (13, 3000)])
def test_nothing_outside_the_true_bounds_is_measured_inside_the_cuts(code, min_pt_gev):
    pt_gev, abs_eta = DETECTOR.true_bounds(code, min_pt_gev, 2.0)
    truth = [(code, 0, pt_gev, 0.8, 0), (code, 0, 2 * min_pt_gev, abs_eta, 2)]
    seen = DETECTOR.reconstruct(repeated(truth), np.random.default_rng(1))
    pt, eta, _ = to_collider(seen.momenta_gev)
    assert ((pt > min_pt_gev) & (np.abs(eta) < 2.0)).mean() < 1e-4
