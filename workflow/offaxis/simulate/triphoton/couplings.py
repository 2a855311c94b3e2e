"""Electroweak parameters, and how each operator O_T enters mu+ mu- -> 3 photons."""

import math
from itertools import combinations_with_replacement

ALPHA = 1 / 127.9
FERMI_CONSTANT_PER_GEV2 = 1.16639e-5
Z_MASS_GEV = 91.188
Z_WIDTH_GEV = 2.4414

CHARGE = math.sqrt(4 * math.pi * ALPHA)
_SW_CW_SQUARED = math.pi * ALPHA / (math.sqrt(2) * FERMI_CONSTANT_PER_GEV2 * Z_MASS_GEV**2)
SW = math.sqrt(0.5 - math.sqrt(0.25 - _SW_CW_SQUARED))
CW = math.sqrt(1 - SW**2)

# The four-photon and three-photon-Z couplings (A, A_Z) of each gauge structure.
_WWWW = (SW**4 / 4, SW**3 * CW / 4)
_WWBB = (SW**2 * CW**2 / 2, SW * CW * (CW**2 - SW**2) / 4)
_BBBB = (CW**4, -(CW**3) * SW)
# Each Lorentz structure as x 2PM + y (P^2 + M^2), with P and M the squares of the self-dual and
# anti-self-dual parts of the field strength.
_DOUBLE_TRACE = (1.0, 1.0)
_SINGLE_TRACE = (0.75, 0.25)
OPERATORS = {
    "T0": (_WWWW, _DOUBLE_TRACE),
    "T1": (_WWWW, _DOUBLE_TRACE),
    "T2": (_WWWW, _SINGLE_TRACE),
    "T5": (_WWBB, _DOUBLE_TRACE),
    "T6": (_WWBB, _DOUBLE_TRACE),
    "T7": (_WWBB, _SINGLE_TRACE),
    "T8": (_BBBB, _DOUBLE_TRACE),
    "T9": (_BBBB, _SINGLE_TRACE),
}
ALIASES = {"T1": "T0", "T6": "T5"}  # equal for neutral bosons
BASIS = ("interference", "mixed_helicity", "equal_helicity")


def _chiral_couplings(operator: str, sqrt_s_tev: float) -> list[complex]:
    """Photon plus Z exchange for left- and right-handed muons, times s^2 in TeV^4."""
    photon, z = OPERATORS[operator][0]
    s_gev2 = (1000 * sqrt_s_tev) ** 2
    propagator = s_gev2 / complex(s_gev2 - Z_MASS_GEV**2, Z_MASS_GEV * Z_WIDTH_GEV)
    return [
        sqrt_s_tev**4 * (photon + z * propagator * (isospin - SW**2) / (SW * CW))
        for isospin in (0.5, 0.0)
    ]


def terms(sqrt_s_tev: float) -> dict[str, dict[str, float]]:
    """For each monomial in the coefficients f (TeV^-4), its factor on each of the BASIS terms."""
    chiral = {name: _chiral_couplings(name, sqrt_s_tev) for name in OPERATORS}
    table = {
        name: {"interference": lorentz[0] * sum(chiral[name]).real / 2}
        for name, (_, lorentz) in OPERATORS.items()
    }
    for a, b in combinations_with_replacement(OPERATORS, 2):
        overlap = sum(x * y.conjugate() for x, y in zip(chiral[a], chiral[b], strict=True)).real
        overlap *= 0.5 if a == b else 1.0
        table[f"{a}*{b}"] = {
            name: overlap * x * y
            for name, x, y in zip(BASIS[1:], OPERATORS[a][1], OPERATORS[b][1], strict=True)
        }
    return table
