"""The tree-level matrix element of mu+ mu- -> 3 photons, from closed-form helicity amplitudes.

With muons 1 and 2, and a coupling c (`couplings.py`), the amplitudes that do not vanish are

    SM(i-, j+, k+) = 2 sqrt(2) e^3 <12> <1i>^2 / (<1j> <2j> <1k> <2k>)
    NP(i-, j+, k+) = 8 sqrt(2) e c [12] <1i>^2 [jk]^2
    NP(i-, j-, k-) = 8 sqrt(2) e c [12] (<1i>^2 <jk>^2 + cyclic)

and their mirror images, in units of sqrt(s). Summed over photon helicities, their products are the
same for both muon chiralities, so three terms span every operator and every pair of operators.
"""

import numpy as np

from offaxis.arrays import Array
from offaxis.simulate.triphoton.couplings import CHARGE

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def squared_amplitudes(a: Array, b: Array, pair: Array) -> Array:
    """s |M|^2, averaged over spins: the SM, then the three terms of `couplings.BASIS`.

    The arguments are (3 photons, events), in units of s: a = 2 p_a.k and b = 2 p_b.k for the two
    beams, and `pair` is the squared mass of the other two photons.
    """
    u, v = a[_NEXT] * b[_LAST], a[_LAST] * b[_NEXT]
    hard = a * a + b * b
    soft = hard / (u * v)
    # 1 - cosh(delta eta) cos(delta phi) of the other two photons, times 4uv.
    opening = 4 * u * v - (u + v) * (u + v - pair)
    pair_squared = pair * pair
    mixed = (hard * pair_squared).sum(axis=0)
    equal = 4 * (mixed - ((a * a[_NEXT] + b * b[_NEXT]) * pair * pair[_NEXT]).sum(axis=0))
    return np.stack(
        [
            4 * CHARGE**6 * soft.sum(axis=0),
            16 * CHARGE**4 * (soft * opening).sum(axis=0),
            64 * CHARGE**2 * mixed,
            64 * CHARGE**2 * equal,
        ]
    )


def invariants(photons_gev: Array) -> tuple[Array, Array, Array]:
    """The arguments of `squared_amplitudes` from (3 photons, E px py pz, events).

    Pair masses come from the pairs themselves, which stays accurate for measured momenta.
    """
    energy, px, py, pz = np.moveaxis(photons_gev / photons_gev[:, 0].sum(axis=0), 1, 0)
    products = [x[_NEXT] * x[_LAST] for x in (energy, px, py, pz)]
    return energy - pz, energy + pz, 2 * (products[0] - sum(products[1:]))
