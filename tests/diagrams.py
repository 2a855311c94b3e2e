"""mu+ mu- -> 3 photons, diagram by diagram, with explicit spinors and the operators as written.

It shares nothing with the library but the electroweak parameters.
"""

from itertools import combinations, permutations, product

import numpy as np

from offaxis.simulate.triphoton.couplings import CHARGE, CW, SW, Z_MASS_GEV, Z_WIDTH_GEV

METRIC = np.diag([1.0, -1, -1, -1])
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
ZERO, ONE = np.zeros((2, 2)), np.eye(2)
GAMMA = np.array(
    [np.block([[ZERO, ONE], [ONE, ZERO]]), *(np.block([[ZERO, s], [-s, ZERO]]) for s in PAULI)]
)


def lagrangian(operator, photon, z):
    """Eq. 1 of arXiv:2304.01505 for neutral fields, as matrices with one index up and one down."""
    w, b = SW * photon + CW * z, CW * photon - SW * z
    tr = np.trace
    return {
        "T0": tr(w @ w) ** 2 / 4,
        "T1": tr(w @ w) ** 2 / 4,
        "T2": tr(w @ w @ w @ w) / 4,
        "T5": tr(w @ w) * tr(b @ b) / 2,
        "T6": tr(w @ b) ** 2 / 2,
        "T7": tr(w @ w @ b @ b) / 2,
        "T8": tr(b @ b) ** 2,
        "T9": tr(b @ b @ b @ b),
    }[operator]


def vertex(coefficients, fields):
    """The part of the Lagrangian that is linear in each of four (photon, Z) field strengths."""
    return sum(
        (-1) ** size * f * lagrangian(operator, *sum(subset))
        for size in (1, 2, 3, 4)
        for subset in combinations(fields, size)
        for operator, f in coefficients.items()
    )


def slash(p):
    return np.tensordot(METRIC @ p, GAMMA, 1)


def strength(outgoing_momentum, polarisation):
    tensor = np.outer(outgoing_momentum, polarisation)
    return 1j * (tensor - tensor.T) @ METRIC


def polarisations(k):
    first = np.cross(k[1:], [0, 0, 1.0])
    second = np.cross(k[1:], first)
    return [np.concatenate([[0], e / np.linalg.norm(e)]) for e in (first, second)]


def squared_amplitude(photons_tev, coefficients, chirality_weights=(1, 1)):
    """|M|^2 in TeV^-2, averaged over spins, for three (E, px, py, pz) and f in TeV^-4."""
    total = photons_tev.sum(axis=0)
    beam, s = total[0] / 2 * np.array([1.0, 0, 0, 1]), total[0] ** 2
    z_propagator = 1 / (s - (Z_MASS_GEV**2 - 1j * Z_MASS_GEV * Z_WIDTH_GEV) / 1e6)
    spinors = s**0.25 * np.eye(4)
    result = 0
    # The mu- runs along +z. Left-handed, then right-handed.
    for u, v, isospin in ((spinors[1], spinors[0], -0.5), (spinors[2], spinors[3], 0)):
        v_bar = v @ GAMMA[0]
        current = np.array([v_bar @ gamma @ u for gamma in GAMMA])
        z_coupling = CHARGE * (isospin + SW**2) / (SW * CW)
        off_shell = np.array([-CHARGE / s, z_coupling * z_propagator])[:, None, None]
        for epsilon in product(*map(polarisations, photons_tev)):
            amplitude = 0
            for i, j, k in permutations(range(3)):
                first, second = beam - photons_tev[i], beam - photons_tev[i] - photons_tev[j]
                line = slash(epsilon[k]) @ slash(second) @ slash(epsilon[j]) @ slash(first)
                line = (
                    line @ slash(epsilon[i]) / (first @ METRIC @ first * (second @ METRIC @ second))
                )
                amplitude += (-1j * CHARGE) ** 3 * 1j**2 * (v_bar @ line @ u)
            fields = [
                np.array([strength(k, e), np.zeros((4, 4))])
                for k, e in zip(photons_tev, epsilon, strict=True)
            ]
            amplitude += 1j * vertex(coefficients, [*fields, off_shell * strength(-total, current)])
            result += chirality_weights[isospin == 0] * abs(amplitude) ** 2 / 4
    return result
