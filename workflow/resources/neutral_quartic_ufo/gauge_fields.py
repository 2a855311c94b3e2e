"""The vertices of a product of electroweak field strengths, derived from the Lagrangian.

With W3 = sw A + cw Z, B = cw A - sw Z and W^a_mn = d_m W^a_n - d_n W^a_m + g eps^abc W^b_m W^c_n,
a vertex is the sum over all ways to give its legs to the field strengths, one or two to each.
One leg gives p eps - eps p, and two give eps eps' - eps' eps.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, count, product
from typing import NamedTuple

Vector = tuple[str, int]  # ("p" or "eps", leg)
Strength = tuple[Vector, Vector]  # the first times the second, less the reverse
Products = tuple[tuple[Vector, Vector], ...]  # scalar products, multiplied together


class Term(NamedTuple):
    """Neighbours in `fields` share their SU(2) index. `loops` are the Lorentz traces."""

    coefficient: str
    fields: str
    loops: tuple[tuple[int, ...], ...]


# Each term has a factor 1/2 for each SU(2) trace, as W = W^a sigma^a / 2.
KINETIC = Term("1/4", "WW", ((0, 1),))  # tr(W W) = -W_mn W^mn
OPERATORS = [
    Term("FT0/4", "WWWW", ((0, 1), (2, 3))),
    Term("FT1/4", "WWWW", ((0, 3), (1, 2))),
    Term("FT2/4", "WWWW", ((0, 1, 2, 3),)),
    Term("FT5/2", "WWBB", ((0, 1), (2, 3))),
    Term("FT6/2", "WWBB", ((0, 3), (1, 2))),
    Term("FT7/2", "WWBB", ((0, 1, 2, 3),)),
    Term("FT8", "BBBB", ((0, 1), (2, 3))),
    Term("FT9", "BBBB", ((0, 1, 2, 3),)),
]
CHARGES = {"W+": 1, "W-": -1, "a": 0, "Z": 0}
MIXING = {("W", "a"): "sw", ("W", "Z"): "cw", ("B", "a"): "cw", ("B", "Z"): "(-sw)"}


def gauge_vertex(terms: Sequence[Term], bosons: Sequence[str]) -> dict[str, str]:
    """The vertex, over i, as formulas of Lorentz structures and their couplings."""
    sums: dict[Products, Counter[str]] = defaultdict(Counter)
    for term in terms:
        for shares in _share_out(tuple(range(len(bosons))), term.fields, bosons):
            sign, factors = _gauge_factors(term, shares, bosons)
            strengths = [_strength(legs) for legs in shares]
            loops = tuple(tuple(strengths[place] for place in loop) for loop in term.loops)
            for products, times in _traces(loops).items():
                sums[products][factors] += sign * times
    return _collect(sums)


def _share_out(
    legs: tuple[int, ...], fields: str, bosons: Sequence[str], owed: int | None = None
) -> Iterator[tuple[tuple[int, ...], ...]]:
    """The legs of each field strength. Two that share an SU(2) index have opposite charges."""
    if not fields and not legs:
        yield ()
    if not fields or not len(fields) <= len(legs) <= 2 * len(fields):
        return
    for taken in [*combinations(legs, 1), *combinations(legs, 2)]:
        charges = [CHARGES[bosons[leg]] for leg in taken]
        if fields[0] == "B" and charges != [0]:
            continue
        if len(set(charges)) < len(charges) or owed not in (None, sum(charges)):
            continue
        rest = tuple(leg for leg in legs if leg not in taken)
        for others in _share_out(rest, fields[1:], bosons, -sum(charges) if owed is None else None):
            yield (taken, *others)


def _gauge_factors(
    term: Term, shares: Sequence[tuple[int, ...]], bosons: Sequence[str]
) -> tuple[int, str]:
    """Each field strength brings a factor -i: from its derivative, or from eps^abc."""
    sign, factors = (-1) ** (len(shares) // 2), []
    for field, legs in zip(term.fields, shares, strict=True):
        factors += [MIXING[field, bosons[leg]] for leg in legs if not CHARGES[bosons[leg]]]
        if len(legs) == 2:
            first, second = (CHARGES[bosons[leg]] for leg in legs)
            # [T+, T-] = T3 and [T3, T+-] = +-T+-, with charges in the cyclic order +, -, 0.
            sign *= 1 if (second - first) % 3 == 1 else -1
            factors.append("gw")
    return sign, "*".join([term.coefficient, *sorted(factors)])


def _strength(legs: tuple[int, ...]) -> Strength:
    return ("eps" if len(legs) == 2 else "p", legs[0] + 1), ("eps", legs[-1] + 1)


def _collect(sums: dict[Products, Counter[str]]) -> dict[str, str]:
    """Products whose couplings are multiples of each other make one structure."""
    by_coupling: dict[str, list[tuple[Products, int]]] = defaultdict(list)
    for products, counted in sorted(sums.items()):
        if parts := sorted((factors, times) for factors, times in counted.items() if times):
            common = math.gcd(*(times for _, times in parts)) * (1 if parts[0][1] > 0 else -1)
            value = " + ".join(f"({times // common})*{factors}" for factors, times in parts)
            by_coupling[value].append((products, common))
    return {_formula(terms): value for value, terms in by_coupling.items()}


@cache
def _traces(loops: tuple[tuple[Strength, ...], ...]) -> Counter[Products]:
    """The product over `loops` of the trace of the field strengths in each."""
    terms: Counter[Products] = Counter()
    strengths = [strength for loop in loops for strength in loop]
    for flips in product((1, -1), repeat=len(strengths)):
        turned = {
            strength: strength[::flip] for strength, flip in zip(strengths, flips, strict=True)
        }
        # The second vector of each meets the first of the next.
        meetings = [
            (turned[this][1], turned[following][0])
            for loop in loops
            for this, following in zip(loop, loop[1:] + loop[:1], strict=True)
        ]
        terms[tuple(sorted((min(x), max(x)) for x in meetings))] += (-1) ** flips.count(-1)
    return terms


def _formula(terms: Sequence[tuple[Products, int]]) -> str:
    written = []
    for products, times in terms:
        dummy = count(-1, -1)
        factors = [str(abs(times))] if abs(times) != 1 else []
        for (first_kind, first), (second_kind, second) in products:
            if second_kind == "eps":
                factors.append(f"Metric({first},{second})")
            elif first_kind == "eps":
                factors.append(f"P({first},{second})")
            else:
                index = next(dummy)
                factors.append(f"P({index},{first})*P({index},{second})")
        written.append(("+ " if times > 0 else "- ") + "*".join(factors))
    return " ".join(written).removeprefix("+ ")
