"""Electroweak parameters, and how each operator O_T enters mu+ mu- -> 3 photons."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from offaxis.arrays import Array

INVERSE_ALPHA = 127.9  # at the Z mass; MadGraph gets it for every model that takes it as an input
ALPHA = 1 / INVERSE_ALPHA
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
# With radiation the energy varies, and with it the Z's propagator P. Each term of BASIS is then
# split into its parts with 1, Re P and |P|^2, from photon exchange, both, and Z exchange.
EXCHANGES = ("photon", "both", "z")
RADIATIVE_BASIS = tuple(
    f"{name}_{exchange}"
    for name in BASIS
    for exchange in EXCHANGES
    if (name, exchange) != ("interference", "z")
)
Terms = dict[str, dict[str, float]]


def _chiral_couplings(operator: str, sqrt_s_tev: float) -> list[tuple[float, float]]:
    """Photon and Z exchange for left- and right-handed muons, times s^2 in TeV^4."""
    photon, z = (sqrt_s_tev**4 * coupling for coupling in OPERATORS[operator][0])
    return [(photon, z * (isospin - SW**2) / (SW * CW)) for isospin in (0.5, 0.0)]


def propagator_parts[Number: (float, Array)](s_gev2: Number) -> dict[str, Number]:
    """For each of EXCHANGES, with P = s / (s - M^2 + i M Gamma)."""
    denominator = (s_gev2 - Z_MASS_GEV**2) ** 2 + (Z_MASS_GEV * Z_WIDTH_GEV) ** 2
    real, square = s_gev2 * (s_gev2 - Z_MASS_GEV**2) / denominator, s_gev2 * s_gev2 / denominator
    return dict(zip(EXCHANGES, (s_gev2**0, real, square), strict=True))


def radiative_terms(sqrt_s_tev: float, chirality_weights: Sequence[float] = (1, 1)) -> Terms:
    """For each monomial in the coefficients f (TeV^-4), its factors on RADIATIVE_BASIS."""
    chiral = {name: np.array(_chiral_couplings(name, sqrt_s_tev)) for name in OPERATORS}
    weights = np.array(chirality_weights) / 2
    table = {}
    for name, (_, lorentz) in OPERATORS.items():
        photon, z = (lorentz[0] * weights @ chiral[name]).tolist()
        table[name] = {"interference_photon": photon, "interference_both": z}
    for a, b in combinations_with_replacement(OPERATORS, 2):
        products = (1 if a == b else 2) * (weights * chiral[a].T) @ chiral[b]
        overlaps = products[0, 0], products[0, 1] + products[1, 0], products[1, 1]
        table[f"{a}*{b}"] = {
            f"{name}_{exchange}": float(overlap * x * y)
            for name, x, y in zip(BASIS[1:], OPERATORS[a][1], OPERATORS[b][1], strict=True)
            for exchange, overlap in zip(EXCHANGES, overlaps, strict=True)
        }
    return table


def terms(sqrt_s_tev: float, chirality_weights: Sequence[float] = (1, 1)) -> Terms:
    """The same at one energy, as factors on BASIS."""
    parts = propagator_parts((1000.0 * sqrt_s_tev) ** 2)
    table: Terms = {}
    for monomial, factors in radiative_terms(sqrt_s_tev, chirality_weights).items():
        table[monomial] = {}
        for column, factor in factors.items():
            name, _, exchange = column.rpartition("_")
            table[monomial][name] = table[monomial].get(name, 0.0) + factor * parts[exchange]
    return table
