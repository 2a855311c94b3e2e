"""The UFO model's quartic vertices against the operators as the paper writes them (its Eq. 1)."""

import importlib
import re
import sys
from itertools import product

import numpy as np
import pytest

from support import ROOT

MODEL = ROOT / "workflow/resources/neutral_quartic_ufo"
METRIC = np.diag([1.0, -1, -1, -1])
SW, CW = 0.48, np.sqrt(1 - 0.48**2)
# W stands for W3 sigma3 / 2, so a trace over two of them gives 1/2.
OPERATORS = {
    "FT0": (1 / 4, "mn,mn,ab,ab", "WWWW"),
    "FT1": (1 / 4, "an,mb,mb,an", "WWWW"),
    "FT2": (1 / 4, "am,mb,bn,na", "WWWW"),
    "FT5": (1 / 2, "mn,mn,ab,ab", "WWBB"),
    "FT6": (1 / 2, "an,mb,mb,an", "WWBB"),
    "FT7": (1 / 2, "am,mb,bn,na", "WWBB"),
    "FT8": (1, "mn,mn,ab,ab", "BBBB"),
    "FT9": (1, "am,mb,bn,na", "BBBB"),
}


@pytest.fixture(scope="module")
def vertices():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(MODEL)
        patch.setattr(sys, "dont_write_bytecode", True)
        found = importlib.import_module("vertices").all_vertices
    for file in MODEL.glob("*.py"):
        sys.modules.pop(file.stem, None)
    return [vertex for vertex in found if len(vertex.particles) == 4]


def from_model(vertex, coefficient, p, eps):
    def structure(text):
        text = re.sub(r"P\((-\d),(\d)\)\*P\(\1,(\d)\)", r"PP(\2,\3)", text)
        names = {
            "PP": lambda i, j: p[i - 1] @ METRIC @ p[j - 1],
            "P": lambda i, j: eps[i - 1] @ METRIC @ p[j - 1],
            "Metric": lambda i, j: eps[i - 1] @ METRIC @ eps[j - 1],
        }
        return eval(text, names)

    values = {name: float(name == coefficient) for name in OPERATORS} | {"sw": SW, "cw": CW}
    return sum(
        eval(coupling.value, values) * structure(vertex.lorentz[index].structure)
        for (_, index), coupling in vertex.couplings.items()
    )


def from_lagrangian(vertex, coefficient, p, eps):
    """i times the part of the operator that is linear in each of four plane waves."""
    factor, indices, fields = OPERATORS[coefficient]
    euclidean = np.array([1, 1j, 1j, 1j])  # stands in for the metric
    waves = [np.outer(k * euclidean, e * euclidean) for k, e in zip(p, eps, strict=True)]
    is_photon = np.array([particle.name == "a" for particle in vertex.particles])
    total = 0
    for signs in product((1, -1), repeat=4):
        strengths = np.array([-1j * s * (w - w.T) for s, w in zip(signs, waves, strict=True)])
        photon, z = strengths[is_photon].sum(axis=0), strengths[~is_photon].sum(axis=0)
        mixed = {"W": SW * photon + CW * z, "B": CW * photon - SW * z}
        total += np.prod(signs) * np.einsum(indices + "->", *(mixed[name] for name in fields))
    return 1j * factor * total / 16


@pytest.mark.parametrize("coefficient", OPERATORS)
def test_vertices_follow_from_the_lagrangian_and_are_gauge_invariant(vertices, coefficient):
    rng = np.random.default_rng(4)
    assert len(vertices) == 5
    for vertex in vertices:
        p, eps = rng.normal(size=(2, 4, 4))
        value = from_model(vertex, coefficient, p, eps)
        assert value == pytest.approx(from_lagrangian(vertex, coefficient, p, eps), rel=1e-9)
        eps[0] += 3 * p[0]
        assert from_model(vertex, coefficient, p, eps) == pytest.approx(value, rel=1e-9)
