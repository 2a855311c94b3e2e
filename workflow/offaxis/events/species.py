"""Charges and masses from PDG codes."""

from collections import Counter

import numpy as np

from offaxis.arrays import Array
from offaxis.events.table import KINDS, MISSING, PHOTON

MASSES_GEV = {
    PHOTON: 0.0,
    11: 0.00051099895,
    13: 0.1056583755,
    15: 1.77693,
    211: 0.13957039,
    321: 0.493677,
    2212: 0.93827209,
    MISSING: 0.0,
}
_MASS_OF_CODE_GEV = np.array([MASSES_GEV.get(x, np.nan) for x in range(max(MASSES_GEV) + 2)])
THIRDS_OF_CHARGE = {
    **dict.fromkeys([1, 3, 5, 7], -1),
    **dict.fromkeys([2, 4, 6, 8], 2),
    **dict.fromkeys([11, 13, 15, 17], -3),
    **dict.fromkeys([24, 34, 37], 3),
}
# What reaches a detector, or the end of a generator's record: leptons, photons and these hadrons.
LONG_LIVED_HADRONS = (130, 211, 321, 2112, 2212, 3112, 3222, 3312, 3334)
TABULATED = 4000  # below this, codes index a table, which is faster than sorting them
SEEN_CODES = (11, 12, 13, 14, 15, 16, 22, 111, 310, *LONG_LIVED_HADRONS)


def is_short_lived(pdg_id: Array) -> Array:
    """Hadrons and heavy bosons that leave no track of their own."""
    codes = np.abs(pdg_id)
    is_hadron = ((codes > 100) & (codes < 1_000_000)) | (codes // 1_000_000 == 9)
    return (is_hadron & ~np.isin(codes, LONG_LIVED_HADRONS)) | np.isin(codes, (23, 24, 25))


def charge_of(pdg_id: Array) -> Array:
    """In units of e. The fractional charges of quarks count as 0."""
    codes = np.flatnonzero(np.bincount(np.abs(pdg_id).clip(0, TABULATED)))
    table = np.zeros(TABULATED + 1, np.int8)
    table[codes] = [_whole_charge(code) for code in codes.tolist()]
    charges: Array = table.take(np.abs(pdg_id), mode="clip")
    if TABULATED in codes:
        rare = np.abs(pdg_id) >= TABULATED
        codes, index = np.unique(np.abs(pdg_id[rare]), return_inverse=True)
        charges[rare] = np.array([_whole_charge(code) for code in codes.tolist()])[index]
    return charges * np.sign(pdg_id).astype(np.int8)


def _whole_charge(code: int) -> int:
    return int(_thirds_of_charge(code) / 3)


def _thirds_of_charge(code: int) -> int:
    if code >= 1_000_000_000:  # a nucleus: 10LZZZAAAI
        return 3 * (code // 10_000 % 1000)
    quarks = [THIRDS_OF_CHARGE.get(code // place % 10, 0) for place in (1000, 100, 10)]
    if code % 10_000 < 100:
        return THIRDS_OF_CHARGE.get(code % 100, 0)
    if quarks[0]:
        return sum(quarks)
    # A meson with a positive code holds the heavier quark if up-type, else its antiquark.
    return (quarks[1] - quarks[2]) * (1 if quarks[1] > 0 else -1)


def mass_of(pdg_id: Array) -> Array:
    """In GeV, for the kinds that a detector sees; NaN for the rest."""
    return _MASS_OF_CODE_GEV.take(np.abs(pdg_id), mode="clip")


def signed(pdg_id: Array, charge: Array) -> Array:
    """The code of the particle or of its antiparticle, whichever has that charge.

    `pdg_id` may hold a single code that stands for all.
    """
    flipped = charge_of(pdg_id) * np.sign(charge) < 0
    return pdg_id * (1 - 2 * flipped.view(np.int8))


def count_kinds(pdg_id: Array) -> Counter[str]:
    totals: Counter[str] = Counter()
    codes = np.abs(pdg_id)
    is_uniform = len(codes) and codes.min() == codes.max()
    found = ([codes[0]], [len(codes)]) if is_uniform else np.unique(codes, return_counts=True)
    for code, count in zip(*found, strict=True):
        totals[kind_of(int(code))] += int(count)
    return totals


def kind_of(code: int) -> str:
    """The name under which a particle is counted."""
    names = {value: name for name, value in KINDS.items()} | {0: "unknown"}
    names |= dict.fromkeys([1, 2, 3, 4, 5, 6, 21], "parton")
    names |= dict.fromkeys([12, 14, 16], "neutrino")
    return names.get(abs(code), "other")
