from functools import cache

from object_library import Lorentz

all_lorentz: list[Lorentz] = []


@cache
def structure(letters: str, formula: str) -> Lorentz:
    """`letters` has S, F or V for each leg: a scalar, a fermion or a vector."""
    spins = ["SFV".index(letter) + 1 for letter in letters]
    all_lorentz.append(Lorentz(f"{letters}{len(all_lorentz) + 1}", spins, formula))
    return all_lorentz[-1]
