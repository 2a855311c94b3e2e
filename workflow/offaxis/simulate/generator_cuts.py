"""Cuts on true momenta: as tight as a study's channels allow, and enough to keep the rate finite.

They are written as entries of MadGraph's run card, so that both generators take the same ones.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from offaxis.arrays import Array
from offaxis.events.kinematics import NEUTRINOS, delta_r_squared, invariant_mass, to_collider

CODES = {"photon": (22,), "electron": (11,), "muon": (13,), "lepton": (11, 13), "tau": (15,)}
# MadGraph's letter for each particle that it cuts on.
LETTERS = {22: "a", 11: "l", 13: "l", 15: "l", 5: "b", **dict.fromkeys([1, 2, 3, 4, 21], "j")}
PAIRS = ("aa", "ll", "jj", "bb", "al", "aj", "jl", "ab", "bj", "bl")
CUT_NAME = re.compile(
    rf"(pt|e)[aljb](max)?|eta[aljb](min)?|dr({'|'.join(PAIRS)})(max)?|mm(aa|ll|jj|bb)(max)?"
    r"|misset(max)?|cut_decays|bwcutoff"
)
# For particles that no channel must see, these are MadGraph's own defaults.
SPARE_PT_GEV = {"a": 10.0, "l": 10.0, "j": 20.0}
JET_RADIUS = 0.4
LEAST_PT_GEV = 0.25  # below what any detector here can see


@dataclass(frozen=True)
class Need:
    """At least `count` true particles of a kind in CODES lie within these bounds."""

    kind: str
    count: int
    min_pt_gev: float
    max_abs_eta: float

    def candidates(self, codes: Sequence[int]) -> list[int]:
        return [index for index, code in enumerate(codes) if abs(code) in CODES[self.kind]]


@dataclass(frozen=True)
class Region:
    """What a channel asks of true momenta, with a margin for the detector."""

    needs: Sequence[Need]
    min_delta_r: float = 0.0  # between the particles that it needs
    min_jet_pt_gev: float = math.inf

    def bounds(self, codes: Sequence[int], index: int) -> tuple[float, float] | None:
        """The least pT and the largest |eta| of a particle, if the channel cannot do without it."""
        binding = [
            need
            for need in self.needs
            if index in need.candidates(codes) and need.count >= len(need.candidates(codes))
        ]
        if not binding:
            return None
        return max(x.min_pt_gev for x in binding), min(x.max_abs_eta for x in binding)


@dataclass(frozen=True)
class GeneratorCuts:
    """An event must reach one of the regions. The user's `run_card` overrides what follows."""

    regions: Sequence[Region] = ()
    run_card: Mapping[str, float | bool] = field(default_factory=dict)
    isolation_delta_r: float = 0.1

    def reachable(self, codes: Sequence[int]) -> list[Region]:
        return [
            region
            for region in self.regions
            if all(len(need.candidates(codes)) >= need.count for need in region.needs)
        ]

    def entries(self, final_states: Collection[Sequence[int]]) -> dict[str, float | bool]:
        """The run card's cuts for a process with these lists of PDG codes. -1 is no bound."""
        loosest: dict[str, float] = {}
        for codes in final_states:
            for name, value in self._floors(codes):
                looser = max if name.startswith("eta") else min
                loosest[name] = looser(value, loosest.get(name, value))
        entries = {name: -1.0 if math.isinf(x) else x for name, x in sorted(loosest.items())}
        return {**entries, **self.run_card}

    def _floors(self, codes: Sequence[int]) -> list[tuple[str, float]]:
        """For each particle and pair, and each region, the cuts that lose none of its events."""
        letters = {i: LETTERS[abs(code)] for i, code in enumerate(codes) if abs(code) in LETTERS}
        floors = []
        for region in self.reachable(codes) or [Region([])]:
            bounds = {index: region.bounds(codes, index) for index in letters}
            for index, letter in letters.items():
                # A spare particle may be lost anywhere, or may be one of those that are seen.
                may_be_seen = [x.min_pt_gev for x in region.needs if index in x.candidates(codes)]
                if letter == "j":
                    may_be_seen.append(region.min_jet_pt_gev)
                spare = min([SPARE_PT_GEV.get(letter, 0.0), *may_be_seen]), math.inf
                pt_gev, abs_eta = bounds[index] or spare
                floors.append(
                    (f"pt{letter}", pt_gev if letter == "b" else max(pt_gev, LEAST_PT_GEV))
                )
                floors.append((f"eta{letter}", abs_eta))
            for first, second in combinations(letters, 2):
                pair = _pair_name(letters[first], letters[second])
                selected = region.min_delta_r if bounds[first] and bounds[second] else 0.0
                floors.append((f"dr{pair}", max(selected, self._least_delta_r(pair))))
        return floors

    def _least_delta_r(self, pair: str) -> float:
        """Closer pairs are one jet, or fail isolation. All but two photons would diverge."""
        if pair == "aa" or "b" in pair:
            return 0.0
        return JET_RADIUS if pair == "jj" else round(max(0.8 * self.isolation_delta_r, 0.01), 4)

    def passes(self, codes: Sequence[int], momenta_gev: Array, decayed: Collection[int]) -> Array:
        """Which events of (particles, E px py pz, events) pass. As in MadEvent, the run card's cuts
        spare the products of a decay chain unless `cut_decays` is set.
        """
        entries = self.entries([codes])
        pt, eta, phi = to_collider(np.moveaxis(momenta_gev[:, 1:], 1, -1))
        abs_eta = np.abs(eta)
        passes = np.ones(pt.shape[1], bool)

        def bound(lower: str, upper: str, value: Array) -> None:
            if entries.get(lower, 0) > 0:
                passes[value < entries[lower]] = False
            if entries.get(upper, -1) >= 0:
                passes[value > entries[upper]] = False

        letters = {
            index: LETTERS[abs(code)]
            for index, code in enumerate(codes)
            if abs(code) in LETTERS and (index not in decayed or entries.get("cut_decays"))
        }
        for index, letter in letters.items():
            bound(f"pt{letter}", f"pt{letter}max", pt[index])
            bound(f"e{letter}", f"e{letter}max", momenta_gev[index, 0])
            bound(f"eta{letter}min", f"eta{letter}", abs_eta[index])
        for i, j in combinations(letters, 2):
            pair = _pair_name(letters[i], letters[j])
            distance = np.sqrt(delta_r_squared(eta[i] - eta[j], phi[i] - phi[j]))
            bound(f"dr{pair}", f"dr{pair}max", distance)
            has_mass_cut = f"mm{pair}" in entries or f"mm{pair}max" in entries
            if has_mass_cut and (pair != "ll" or codes[i] == -codes[j]):
                bound(f"mm{pair}", f"mm{pair}max", invariant_mass(momenta_gev[i] + momenta_gev[j]))
        if unseen := [index for index, code in enumerate(codes) if abs(code) in NEUTRINOS]:
            bound("misset", "missetmax", np.hypot(*momenta_gev[unseen, 1:3].sum(axis=0)))

        reaches = []
        for region in self.reachable(codes):
            reaches.append(passes.copy())
            for need in region.needs:
                rows = need.candidates(codes)
                inside = (pt[rows] >= need.min_pt_gev) & (abs_eta[rows] <= need.max_abs_eta)
                reaches[-1] &= inside.sum(axis=0) >= need.count
        return np.any(reaches, axis=0) if reaches else passes


def _pair_name(first: str, second: str) -> str:
    return first + second if first + second in PAIRS else second + first
