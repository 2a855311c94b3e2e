import numpy as np
import pytest
import vector
from hypothesis import given
from hypothesis import strategies as st

from offaxis.errors import InputError
from offaxis.events.cuts import Particle, Scope, parse, parse_cut
from offaxis.events.kinematics import boost, invariant_mass, to_rest_frame


def particle(rng, charge):
    momenta = rng.normal(0, 50, (3, 40))
    energy = np.sqrt((momenta**2).sum(axis=0) + 25)
    four = np.vstack([energy, momenta])
    theirs = vector.array(dict(zip(("E", "px", "py", "pz"), four, strict=True)))
    return Particle(four, np.full(40, charge)), theirs


@given(st.integers(0, 2**32))
def test_values_match_the_vector_library(seed):
    rng = np.random.default_rng(seed)
    (first, a), (second, b), (missing, c) = (particle(rng, q) for q in (-1, 1, 0))
    chi2, counts = rng.random(40), rng.integers(0, 3, 40)
    objects = {"muon1": first, "muon2": second, "missing1": missing}
    scope = Scope(objects, {"muon-": counts}, {"chi2": chi2}, 3000)
    expected = {
        "mass(muon1, muon2)": (a + b).mass,
        "pt(all) + all.charge": (a + b).pt,
        "missing.pt": c.pt,
        "rapidity(all)": (a + b).rapidity,
        "recoil_mass(muon1)": (-a + vector.obj(E=3000, px=0, py=0, pz=0)).mass,
        "delta_r(muon1, muon2)": a.deltaR(b),
        "delta_phi(muon1, muon2)": a.deltaphi(b),
        "-muon1.charge * abs(muon1.eta) ** 2 / 2": a.eta**2 / 2,
        "20 < muon2.e <= 90 and not (chi2 > 0.5 or count(muon-) == 0)": (
            (b.E > 20) & (b.E <= 90) & (chi2 <= 0.5) & (counts > 0)
        ),
    }
    for text, values in expected.items():
        np.testing.assert_allclose(parse(text).evaluate(scope), values, atol=1e-8, err_msg=text)
    mass = invariant_mass(second.momentum_gev)
    at_rest = to_rest_frame(first.momentum_gev, second.momentum_gev, mass)
    np.testing.assert_allclose(at_rest[3], a.boostCM_of(b).pz, atol=1e-6)
    np.testing.assert_allclose(boost(at_rest, second.momentum_gev, mass), first.momentum_gev, 1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd() > 0", "not allowed"),
        ("open(muon1) > 0", "open is none of the functions"),
        ("muon1.pT > 20", "but no pT"),
        ("muon1.pt > 20 GeV", "with no unit"),
        ("muon1.pt ^ 2 > 20", "not allowed"),
        ("muon1.pt", "must compare"),
        ("delta_r(muon1) > 1", "wrong arguments"),
        ("mass(muon1, muon1) > 1", "wrong arguments"),
        ("1 > 0", "does not depend on the event"),
        ("muon3.pt > 1", "no object muon3. There are muon1, all"),
        ("count(muons) > 1", "muons cannot be counted"),
        ("chi2 < 4", "no column chi2"),
        ("recoil_mass(all) > 1", "needs lepton beams"),
    ],
)
def test_what_the_language_lacks_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        cut = parse_cut(text)
        cut.require_names(["muon1"], ["muon"])
        cut.evaluate(Scope({"muon1": particle(np.random.default_rng(0), 1)[0]}))


@pytest.mark.parametrize("comparison", ["<", "<=", ">", ">=", "==", "!="])
def test_a_comparison_with_an_object_that_the_event_lacks_fails(comparison):
    muon = Particle(np.ones((4, 1)), np.ones(1))
    lacking = Particle(np.full((4, 1), np.nan), np.full(1, np.nan))
    cut = parse_cut(f"muon1.charge {comparison} muon2.charge")
    assert not cut.evaluate(Scope({"muon1": muon, "muon2": lacking})).any()
