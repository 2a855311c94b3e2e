"""Lorentz structures. Those of the operators are products of the field strengths
f_i = p_i eps_i - eps_i p_i of the four legs, so they are gauge invariant.
"""

from itertools import count, product

from object_library import Lorentz


def contraction(loops: tuple[tuple[int, ...], ...]) -> str:
    """The product over `loops` of the trace of the field strengths of the legs in each."""
    terms = []
    for flipped in product((False, True), repeat=4):
        dummy = count(-1, -1)
        factors = []
        for loop in loops:
            for i, j in zip(loop, loop[1:] + loop[:1], strict=True):
                # The second vector of leg i meets the first of leg j.
                match flipped[i - 1], flipped[j - 1]:
                    case False, False:
                        factors.append(f"P({i},{j})")
                    case False, True:
                        factors.append(f"Metric({i},{j})")
                    case True, True:
                        factors.append(f"P({j},{i})")
                    case True, False:
                        index = next(dummy)
                        factors.append(f"P({index},{i})*P({index},{j})")
        terms.append(("- " if sum(flipped) % 2 else "+ ") + "*".join(factors))
    return " ".join(terms).removeprefix("+ ")


# Keyed by the leg that is paired with leg 1, or that faces it in the trace.
OTHER_LEGS = {2: (3, 4), 3: (2, 4), 4: (2, 3)}
PAIRS = {
    leg: Lorentz(f"VVVV{leg - 1}", [3] * 4, contraction(((1, leg), others)))
    for leg, others in OTHER_LEGS.items()
}
TRACES = {
    leg: Lorentz(f"VVVV{leg + 2}", [3] * 4, contraction(((1, left, leg, right),)))
    for leg, (left, right) in OTHER_LEGS.items()
}
VECTOR = Lorentz("FFV1", [2, 2, 3], "Gamma(3,2,1)")
LEFT = Lorentz("FFV2", [2, 2, 3], "Gamma(3,2,-1)*ProjM(-1,1)")
RIGHT = Lorentz("FFV3", [2, 2, 3], "Gamma(3,2,-1)*ProjP(-1,1)")

all_lorentz = [VECTOR, LEFT, RIGHT, *PAIRS.values(), *TRACES.values()]
