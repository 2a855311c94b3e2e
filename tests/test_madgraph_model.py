"""The UFO model's vertices against the operators as the paper writes them (its Eq. 1)."""

import importlib
import re
import sys
from itertools import product

import numpy as np
import pytest

from diagrams import PAULI
from support import ROOT

MODEL = ROOT / "workflow/resources/neutral_quartic_ufo"
METRIC = np.diag([1.0, -1, -1, -1])
SW, CW, GW = 0.48, np.sqrt(1 - 0.48**2), 0.65
# Lorentz indices, then those of SU(2), on which B is a unit matrix of size 1.
OPERATORS = {
    "FT0": ("mnij,mnji,abkl,ablk", "WWWW"),
    "FT1": ("anij,mbji,mbkl,anlk", "WWWW"),
    "FT2": ("amij,mbji,bnkl,nalk", "WWWW"),
    "FT5": ("mnij,mnji,abkl,ablk", "WWBB"),
    "FT6": ("anij,mbji,mbkl,anlk", "WWBB"),
    "FT7": ("amij,mbji,bnkl,nalk", "WWBB"),
    "FT8": ("mnij,mnji,abkl,ablk", "BBBB"),
    "FT9": ("amij,mbji,bnkl,nalk", "BBBB"),
}
# What each particle adds to W^a sigma^a / 2, and to B.
FIELDS = {
    "a": (SW * PAULI[2] / 2, CW),
    "Z": (CW * PAULI[2] / 2, -SW),
    "W+": ((PAULI[0] + 1j * PAULI[1]) / np.sqrt(8), 0),
    "W-": ((PAULI[0] - 1j * PAULI[1]) / np.sqrt(8), 0),
}


@pytest.fixture(scope="module")
def vertices():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(MODEL)
        patch.setattr(sys, "dont_write_bytecode", True)
        found = importlib.import_module("vertices").all_vertices
    for file in MODEL.glob("*.py"):
        sys.modules.pop(file.stem, None)
    return [vertex for vertex in found if "NP" in vertex.couplings[0, 0].order]


def from_model(vertex, coefficients, p, eps):
    def structure(text):
        text = re.sub(r"P\((-\d),(\d)\)\*P\(\1,(\d)\)", r"PP(\2,\3)", text)
        tables = {"PP": p @ METRIC @ p.T, "P": eps @ METRIC @ p.T, "Metric": eps @ METRIC @ eps.T}
        names = {name: lambda i, j, x=x: x[i - 1, j - 1] for name, x in tables.items()}
        return sum(eval(term, names) for term in re.split(r" (?=[+-])", text))

    values = {**coefficients, "sw": SW, "cw": CW, "gw": GW}
    return sum(
        eval(coupling.value, values) * structure(vertex.lorentz[index].structure)
        for (_, index), coupling in vertex.couplings.items()
    )


def from_lagrangian(vertex, coefficients, p, eps):
    """i times the part of the Lagrangian that is linear in each of the plane waves."""
    euclidean = np.array([1, 1j, 1j, 1j])  # stands in for the metric
    p, eps = p * euclidean, eps * euclidean
    su2, u1 = (np.array([FIELDS[x.name][i] for x in vertex.particles]) for i in (0, 1))
    waves = -1j * (np.einsum("lm,ln->lmn", p, eps) - np.einsum("ln,lm->lmn", p, eps))
    total = 0
    # The signs remove even powers of each wave, and the phases remove cubes.
    for turn, *signs in product(range(3), *[(1, -1)] * len(p)):
        size = np.exp(1j * np.pi * turn / 3) * np.array(signs)
        w = np.einsum("l,lm,lij->mij", size, eps, su2)
        squares = np.einsum("mij,njk->mnik", w, w)
        strengths = {
            "W": np.einsum("l,lmn,lij->mnij", size, waves, su2)
            - 1j * GW * (squares - squares.transpose(1, 0, 2, 3)),
            "B": np.einsum("l,lmn,l->mn", size, waves, u1)[:, :, None, None],
        }
        for name, (indices, fields) in OPERATORS.items():
            value = np.einsum(indices + "->", *(strengths[field] for field in fields))
            total += coefficients[name] * value / size.prod()
    return 1j * total / (3 * 2 ** len(p))


@pytest.mark.parametrize(("size", "count"), [(4, 9), (5, 6), (6, 9)])
def test_vertices_follow_from_the_lagrangian(vertices, size, count):
    rng = np.random.default_rng(size)
    chosen = [vertex for vertex in vertices if len(vertex.particles) == size]
    assert len(chosen) == count
    for vertex in chosen:
        p, eps = rng.normal(size=(2, size, 4))
        coefficients = dict(zip(OPERATORS, rng.normal(size=8), strict=True))
        expected = from_lagrangian(vertex, coefficients, p, eps)
        assert from_model(vertex, coefficients, p, eps) == pytest.approx(expected, rel=1e-8)


def test_vertices_of_four_bosons_are_gauge_invariant_on_their_own(vertices):
    rng = np.random.default_rng(1)
    for vertex in (vertex for vertex in vertices if len(vertex.particles) == 4):
        p, eps = rng.normal(size=(2, 4, 4))
        coefficients = dict(zip(OPERATORS, rng.normal(size=8), strict=True))
        value = from_model(vertex, coefficients, p, eps)
        assert from_model(vertex, coefficients, p, eps + 3 * p) == pytest.approx(value, rel=1e-9)
