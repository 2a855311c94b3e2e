"""A study's final yields at one energy, and the likelihoods that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.config.study import Systematics
from offaxis.errors import InputError
from offaxis.limits.methods.interface import MethodInfo
from offaxis.limits.templates import SHAPE, Template
from offaxis.seeds import derive_seed
from offaxis.stats.eft.cut_scan import CutScan
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.nuisances import Channel
from offaxis.storage import load_as

FB_PER_AB = 1000
COMBINED = "combined"


@dataclass(frozen=True)
class ChosenCut:
    """The scan over cuts on a score, on the tuning events."""

    cuts: Array  # the lower edge of each bin
    first_bin: int
    scans: dict[str, CutScan]  # by operator


@dataclass(frozen=True)
class Analysis:
    """A method's final bins in one region, with the held-out events in them."""

    method: str
    template: Template
    replicas_fb: list[Array]  # (operators, bins, 3) terms of the method, trained again
    observed: Array | None
    positions: Array
    more_events: list[float]  # for each operator: see `stats.eft.merging.Merging`
    cut: ChosenCut | None = None


@dataclass(frozen=True)
class RegionYields:
    """One channel in one run of the collider."""

    channel: str
    run: str
    luminosity_share: float
    objects: list[str]
    steps: list[str]
    cutflow: Template
    generator: Template
    scan_points: dict[str, Array]
    analyses: dict[str, Analysis]
    sm_test: Analysis | None  # bins that no signal model has shaped, if there are observed events

    @property
    def name(self) -> str:
        return f"{self.channel} {self.run}".strip()


@dataclass(frozen=True)
class Energy:
    sqrt_s_tev: float
    seed: int
    luminosities_per_ab: list[float]  # the first is the conservative one
    operators: list[str]
    cut_operator: str
    systematics: Systematics
    methods: list[MethodInfo]
    baseline: MethodInfo  # in the first channel
    regions: list[RegionYields]

    @classmethod
    def load(cls, path: Path) -> Energy:
        return load_as(cls, path)

    def seed_for(self, *purpose: str | float) -> int:
        return derive_seed(self.seed, self.sqrt_s_tev, *purpose)

    def channels(self, method: str) -> list[str]:
        return list(dict.fromkeys(x.channel for x in self.regions if method in x.analyses))

    def regions_of(self, method: str, channel: str = COMBINED) -> list[RegionYields]:
        found = [
            x for x in self.regions if method in x.analyses and channel in (COMBINED, x.channel)
        ]
        if not found:
            known = {f"{name} in {x.channel}": None for x in self.regions for name in x.analyses}
            raise InputError(
                f"At {self.sqrt_s_tev:g} TeV there is no {method} in the channel {channel}. There "
                f"are {', '.join(known)}."
            )
        return found

    def likelihood(
        self,
        method: str,
        operators: Sequence[str],
        systematics: bool,
        channel: str = COMBINED,
        luminosity_per_ab: float | None = None,
    ) -> Likelihood:
        """In the given operators, with the others at zero."""
        luminosity_per_ab = luminosity_per_ab or self.luminosities_per_ab[0]
        return Likelihood(
            [
                self.channel(x, x.analyses[method], operators, systematics, luminosity_per_ab)
                for x in self.regions_of(method, channel)
            ]
        )

    def channel(
        self,
        region: RegionYields,
        analysis: Analysis,
        operators: Sequence[str],
        systematics: bool,
        luminosity_per_ab: float,
    ) -> Channel:
        """This is where the nuisance parameters get their names."""
        name, yields = f"{self.sqrt_s_tev:g}tev {region.name}", analysis.template.yields(operators)
        luminosity_per_fb = FB_PER_AB * luminosity_per_ab * region.luminosity_share
        if not systematics:
            return Channel(name, replace(yields, shifts_fb={}), luminosity_per_fb)
        sizes, shifts = self.systematics, dict(yields.shifts_fb)
        if SHAPE in shifts:
            shifts[f"{SHAPE}_{region.channel}"] = sizes.shape * shifts.pop(SHAPE)
        rates = {"luminosity": sizes.luminosity}
        for kind in (kind.rstrip("+-") for kind in region.objects if kind != "missing"):
            # A lepton may be either, so it takes half of each uncertainty.
            flavours = ["electron", "muon"] if kind == "lepton" else [kind]
            for key in (f"{flavour}_efficiency" for flavour in flavours):
                factor = (1 + getattr(sizes, key)) ** (1 / len(flavours))
                rates[key] = (1 + rates.get(key, 0)) * factor - 1
        yields = replace(yields, shifts_fb={key: x for key, x in shifts.items() if x.any()})
        return Channel(name, yields, luminosity_per_fb, rates, sizes.background, sizes.simulation)

    def replicas(
        self, method: str, operator: str, channel: str, luminosity_per_ab: float
    ) -> list[Array]:
        """The (bins, 3) events of each further training. A channel that has none stays as it is."""
        regions, index = self.regions_of(method, channel), self.operators.index(operator)
        count, rows = max(len(x.analyses[method].replicas_fb) for x in regions), []
        for region in regions:
            analysis = region.analyses[method]
            terms = [replica[index] for replica in analysis.replicas_fb]
            terms = terms or [analysis.template.yields([operator]).total_fb] * count
            rows.append(
                [FB_PER_AB * luminosity_per_ab * region.luminosity_share * x for x in terms]
            )
        return [np.vstack(replica) for replica in zip(*rows, strict=True)]

    @property
    def has_observed(self) -> bool:
        return self.regions[0].sm_test is not None

    def observed(self, method: str) -> Array:
        counts = [region.analyses[method].observed for region in self.regions_of(method)]
        return np.concatenate([own for own in counts if own is not None])
