"""All vertices, with the covariant derivative d - i g A and every momentum incoming."""

from collections.abc import Iterator, Sequence

from couplings import coupling
from gauge_fields import KINETIC, OPERATORS, Term, gauge_vertex
from lorentz import structure
from object_library import Lorentz, Record
from particles import DOUBLETS, PARTICLES

MOST_BOSONS = 6  # at a vertex of an operator; more would need six bosons in the final state
VECTOR = structure("FFV", "Gamma(3,2,1)")
LEFT = structure("FFV", "Gamma(3,2,-1)*ProjM(-1,1)")
RIGHT = structure("FFV", "Gamma(3,2,-1)*ProjP(-1,1)")
all_vertices: list[Record] = []


def add(names: Sequence[str], values: dict[Lorentz, str], colour: str = "1", **orders: int) -> None:
    couplings = {(0, i): coupling(value, **orders) for i, value in enumerate(values.values())}
    if couplings:
        _add(names, [colour], list(values), couplings)


def _add(
    names: Sequence[str],
    colours: list[str],
    structures: list[Lorentz],
    couplings: dict[tuple[int, int], Record],
) -> None:
    all_vertices.append(
        Record(
            name=f"V_{len(all_vertices) + 1}",
            particles=[PARTICLES[name] for name in names],
            color=colours,
            lorentz=structures,
            couplings=couplings,
        )
    )


def boson_sets(size: int) -> Iterator[list[str]]:
    for pairs in range(size // 2 + 1):
        neutral = size - 2 * pairs
        for photons in range(neutral, -1, -1):
            yield ["a"] * photons + ["Z"] * (neutral - photons) + ["W-"] * pairs + ["W+"] * pairs


def add_bosons(bosons: list[str], terms: list[Term], **orders: int) -> None:
    formulas = gauge_vertex(terms, bosons)
    values = {structure("V" * len(bosons), formula): value for formula, value in formulas.items()}
    add(bosons, values, **orders)


def add_electroweak_bosons() -> None:
    for size in (3, 4):
        for bosons in boson_sets(size):
            add_bosons(bosons, [KINETIC], QED=size - 2)
    for size in range(4, MOST_BOSONS + 1):
        for bosons in boson_sets(size):
            add_bosons(bosons, OPERATORS, NP=1, QED=size - 4)


def add_higgs() -> None:
    for pair, mass in ((["W-", "W+"], "MW"), (["Z", "Z"], "MZ")):
        add([*pair, "H"], {structure("VVS", "Metric(1,2)"): f"2*{mass}**2/vev"}, QED=1)
        add([*pair, "H", "H"], {structure("VVSS", "Metric(1,2)"): f"2*{mass}**2/vev**2"}, QED=2)
    add(["H"] * 3, {structure("SSS", "1"): "-3*MH**2/vev"}, QED=1)
    add(["H"] * 4, {structure("SSSS", "1"): "-3*MH**2/vev**2"}, QED=2)


def add_fermion(name: str, partner: str, isospin: float) -> None:
    fermion = PARTICLES[name]
    pair, charge = [fermion.antiname, name], f"({round(3 * fermion.charge)}./3.)"
    colour = "Identity(1,2)" if fermion.color == 3 else "1"
    z_couplings = {LEFT: f"gw/cw*({isospin} - {charge}*sw2)"}
    if fermion.charge:
        z_couplings[RIGHT] = f"-gw/cw*{charge}*sw2"
        add([*pair, "a"], {VECTOR: f"{charge}*ee"}, colour, QED=1)
    add([*pair, "Z"], z_couplings, colour, QED=1)
    w_boson = "W+" if isospin > 0 else "W-"
    add([fermion.antiname, partner, w_boson], {LEFT: "gw/cmath.sqrt(2)"}, colour, QED=1)
    if fermion.mass.name != "ZERO":
        yukawa = {structure("FFS", "Identity(2,1)"): f"-{fermion.mass.name}/vev"}
        add([*pair, "H"], yukawa, colour, QED=1)
    if fermion.color == 3:
        add([*pair, "g"], {VECTOR: "G"}, "T(3,2,1)", QCD=1)


def add_gluons() -> None:
    cyclic = [(1, 2, 3), (2, 3, 1), (3, 1, 2)]
    triple = " + ".join(f"Metric({i},{j})*(P({k},{i}) - P({k},{j}))" for i, j, k in cyclic)
    add(["g"] * 3, {structure("VVV", triple): "complex(0,1)*G"}, "f(1,2,3)", QCD=1)
    splits = [(2, 3, 4), (3, 2, 4), (4, 2, 3)]
    _add(
        ["g"] * 4,
        [f"f(-1,1,{j})*f({k},{m},-1)" for j, k, m in splits],
        [
            structure("VVVV", f"Metric(1,{m})*Metric({j},{k}) - Metric(1,{k})*Metric({j},{m})")
            for j, k, m in splits
        ],
        {(i, i): coupling("G**2", QCD=2) for i in range(3)},
    )


add_electroweak_bosons()
add_higgs()
add_gluons()
for upper, lower in DOUBLETS:
    add_fermion(upper, lower, 0.5)
    add_fermion(lower, upper, -0.5)
