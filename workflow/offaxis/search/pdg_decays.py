"""Whether a state can end in given tracks and photons, by the PDG's decay modes, and how often."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from offaxis.search import topology as topo
from offaxis.search.pdg_particles import CHARGE_SUFFIX, K_LONG, K_SHORT, NEUTRAL_KAON, query

Counts = tuple[int, ...]  # of each of topology.KIND_NAMES
# The PDG's identifiers of what a detector sees.
SEEN = {"S003": "e", "S004": "mu", "S008": "pi", "S010": "K", "S016": "p", "S000": "gamma"}
# Products that the PDG gives as plain text.
SHORTHAND = {
    "omega": ["omega(782)"],
    "rho": ["rho(770)"],
    "eta^'": ["eta^'(958)"],
    "eta_c": ["eta_c(1S)"],
    "K^*": ["K^*(892)"],
    "D^*": ["D^*(2007)0", "D^*(2010)+"],
    "Z^*": ["Z0"],
    "lepton": ["e+", "mu+"],
    **{f"chi_c{spin}": [f"chi_c{spin}(1P)"] for spin in range(3)},
}
CHARGES = {"++": {2}, "+": {1}, "0": {0}, "-": {-1}, "--": {-2}, "+-": {1, -1}, "-+": {1, -1}}
FRACTION_IN_WORDS = {"dominant": 0.5, "large": 0.3, "seen": 0.05, "small": 1e-3}
RAREST_STEP = 0.005  # of the decay of a product
LONGEST_CHAIN = 4


class Product(NamedTuple):
    family: str
    charge: int


class Mode(NamedTuple):
    fraction: float
    products: list[str]


def branching_fraction(family: str, topology: int) -> float:
    """That of the likeliest chain of decays, or 0 if none is listed. Upper limits do not count.

    Where the PDG has words, such as "seen", in place of a number, this is a rough guess.
    """
    wanted, charge = topo.counts(topology), topo.net_charge(topology)
    charges = range(3) if charge is None else [charge]
    return max(_ends(family, size, wanted, 0).get(wanted, 0.0) for size in charges)


@cache
def _ends(family: str, charge: int, within: Counts, depth: int) -> dict[Counts, float]:
    """The final states that are part of `within`, with their branching fractions."""
    if depth and family in SEEN:
        one = tuple(int(name == SEEN[family]) for name in topo.KIND_NAMES)
        return {one: 1.0}
    ends: dict[Counts, float] = {}
    for mode in _modes().get(family, ()) if depth < LONGEST_CHAIN else ():
        if len(mode.products) > sum(within) or (depth and mode.fraction < RAREST_STEP):
            continue
        partial = {((0,) * len(within), 0): mode.fraction}
        for name in mode.products:
            partial = _add_product(partial, name, within, depth + 1)
        for (counts, total), fraction in partial.items():
            if abs(total) == charge:
                ends[counts] = max(fraction, ends.get(counts, 0))
    return ends


def _add_product(
    partial: dict[tuple[Counts, int], float], name: str, within: Counts, depth: int
) -> dict[tuple[Counts, int], float]:
    longer: dict[tuple[Counts, int], float] = {}
    for product in _products(name) if partial else ():
        for added, step in _ends(product.family, abs(product.charge), within, depth).items():
            for (counts, charge), fraction in partial.items():
                total = tuple(map(sum, zip(counts, added, strict=True)))
                if all(have <= most for have, most in zip(total, within, strict=True)):
                    key = total, charge + product.charge
                    longer[key] = max(fraction * step, longer.get(key, 0))
    return longer


@cache
def _modes() -> dict[str, list[Mode]]:
    products: dict[int, list[str]] = defaultdict(list)
    for mode, name, times in query(
        "SELECT pdgid_id, name, multiplier FROM pdgdecay WHERE is_outgoing AND subdecay_id IS NULL"
    ):
        if products[mode] and products[mode][-1].isdigit():  # as in "3 pi"
            times *= int(products[mode].pop())
        products[mode] += [name] * times
    modes = defaultdict(list)
    for mode, family, limit, value, text in query(
        "SELECT i.id, substr(i.pdgid, 1, 4), limit_type, value, value_text FROM pdgid i"
        " JOIN pdgdata d ON d.pdgid_id = i.id"
        " WHERE data_type LIKE 'BFX%' AND value_type IS NOT 'DR'"  # which is a partial width
    ):
        if limit != "U" and (fraction := value or _fraction_in(text or "")) and products[mode]:
            modes[family].append(Mode(min(fraction, 1), products[mode]))
    del modes[K_LONG]
    return modes


def _fraction_in(text: str) -> float:
    """
    >>> _fraction_in("(5 -- 15) E-2"), _fraction_in("not seen"), _fraction_in("<2 E-2")
    (0.15, 0, 0)
    """
    if not text.startswith("<") and (found := re.search(r"([\d.]+)\)? ?(E-\d+)$", text)):
        return float(found[1] + found[2])
    return FRACTION_IN_WORDS.get(text.lower(), 0)


@cache
def _products(name: str) -> frozenset[Product]:
    """The particles that a name in a decay mode may stand for. Empty if it is not understood."""
    if found := _listed(name):
        return found
    plain = re.sub(r"bar|\(\)", "", name)
    stem, suffix, _ = [*CHARGE_SUFFIX.split(plain), "", ""][:3]
    if plain in SHORTHAND:
        stem, suffix = plain, ""
    names = SHORTHAND.get(stem, [stem, f"{stem}+", f"{stem}0"])
    either = {Product(x.family, s * x.charge) for n in names for x in _listed(n) for s in (1, -1)}
    return frozenset(x for x in either if not suffix or x.charge in CHARGES[suffix])


def _listed(name: str) -> frozenset[Product]:
    particles, members = _names()
    if name in particles:
        return frozenset([particles[name]])
    return frozenset(x for member in members.get(name, ()) for x in _listed(member))


@cache
def _names() -> tuple[dict[str, Product], dict[str, list[str]]]:
    """Each particle by name, and the names that each collective name stands for."""
    particles = {
        name: Product(K_SHORT if family == NEUTRAL_KAON else family, round(charge))
        for name, family, charge in query(
            "SELECT name, pdgid, charge FROM pdgparticle WHERE charge IS NOT NULL"
        )
    }
    members = defaultdict(list)
    for name, member in query(
        "SELECT m.name, t.name FROM pdgitem_map m JOIN pdgitem t ON t.id = m.target_id"
        " WHERE m.name != t.name"
    ):
        members[name].append(member)
    return particles, members
