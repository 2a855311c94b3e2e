"""The vertices, derived from the operators with W3 = sw A + cw Z and B = cw A - sw Z."""

from collections import Counter, defaultdict
from itertools import permutations

from couplings import coupling
from lorentz import LEFT, PAIRS, RIGHT, TRACES, VECTOR
from object_library import Record
from particles import PARTICLES

# The neutral part of each operator is (X1.X2)(X3.X4) or tr(X1 X2 X3 X4), with a factor 1/2 for
# each SU(2) trace.
OPERATORS = {
    "FT0": (0.25, "pairs", "WWWW"),
    "FT1": (0.25, "pairs", "WWWW"),
    "FT2": (0.25, "trace", "WWWW"),
    "FT5": (0.5, "pairs", "WWBB"),
    "FT6": (0.5, "pairs", "WBWB"),
    "FT7": (0.5, "trace", "WWBB"),
    "FT8": (1.0, "pairs", "BBBB"),
    "FT9": (1.0, "trace", "BBBB"),
}
MIXING = {("W", "a"): "sw", ("W", "Z"): "cw", ("B", "a"): "cw", ("B", "Z"): "(-sw)"}


def vertex(names: list[str], values: dict[Record, str], order: str) -> Record:
    return Record(
        name="V_" + "_".join(names),
        particles=[PARTICLES[name] for name in names],
        color=["1"],
        lorentz=list(values),
        couplings={(0, i): coupling(value, order) for i, value in enumerate(values.values())},
    )


def quartic_vertex(bosons: list[str]) -> Record:
    """Sum over the 24 ways to give the four legs to an operator's four fields."""
    terms: dict[Record, Counter[str]] = defaultdict(Counter)
    for coefficient, (factor, shape, fields) in OPERATORS.items():
        for legs in permutations((1, 2, 3, 4)):
            place = legs.index(1)
            structure = PAIRS[legs[place ^ 1]] if shape == "pairs" else TRACES[legs[place ^ 2]]
            mixing = [MIXING[x, bosons[leg - 1]] for x, leg in zip(fields, legs, strict=True)]
            terms[structure]["*".join([str(factor), coefficient, *sorted(mixing)])] += 1
    values = {
        structure: " + ".join(f"{times}*{term}" for term, times in sorted(counted.items()))
        for structure, counted in terms.items()
    }
    return vertex(bosons, values, "NP")


all_vertices = [quartic_vertex(["a"] * (4 - z) + ["Z"] * z) for z in range(5)]
for lepton in (["e+", "e-"], ["mu+", "mu-"]):
    all_vertices += [
        vertex([*lepton, "a"], {VECTOR: "-ee"}, "QED"),
        vertex([*lepton, "Z"], {LEFT: "ee*(sw2 - 0.5)/(sw*cw)", RIGHT: "ee*sw/cw"}, "QED"),
    ]
