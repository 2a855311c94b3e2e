"""A limit study, as the config gives it. config/README.md describes each key."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from annotated_types import Ge, Interval, Len

from offaxis.config.section import (
    DeltaR,
    Distinct,
    Eta,
    Fraction,
    NotNegative,
    Positive,
    Section,
    Text,
)
from offaxis.simulate.detector import Detector

BEAM_CODES = {"mu+": -13, "mu-": 13, "e+": -11, "e-": 11, "p": 2212}
KNOWN_OPERATOR = re.compile(r"[ofl]?[_ {]*t[_, ]*(\d)\}?", re.IGNORECASE)

Beam = Literal["mu+", "mu-", "e+", "e-", "p"]
Kind = Literal[
    "photon", "jet", "missing",
    "electron", "electron-", "electron+", "muon", "muon-", "muon+",
    "lepton", "lepton-", "lepton+", "tau", "tau-", "tau+",
]  # fmt: skip
KINDS = [kind for kind in get_args(Kind) if kind != "missing"]  # that can be counted
Polarisation = Annotated[float, Interval(ge=-1, le=1)]
EventCount = Annotated[int, Interval(ge=1000, le=50_000_000)]


def operator_name(text: str) -> str:
    """T0 for t0, O_T0 or FT0; any other name as it is."""
    known = KNOWN_OPERATOR.fullmatch(text)
    return f"T{known[1]}" if known else text


@dataclass(frozen=True)
class Selection(Section):
    objects: Annotated[list[Kind], Len(1, 8)]
    min_pt_gev: NotNegative = 0
    max_abs_eta: Eta = 2.5
    min_pt_over_beam: Annotated[float, Interval(ge=0, lt=1)] = 0
    min_delta_r: DeltaR = 0
    cuts: Annotated[list[str], Len(0, 50)] = field(default_factory=list)
    features: Annotated[list[str], Len(0, 50)] = field(default_factory=list)

    @property
    def is_three_photons(self) -> bool:
        return self.objects == ["photon", "photon", "photon"]

    def region_min_pt_gev(self, sqrt_s_tev: float) -> float:
        return max(self.min_pt_gev, 500 * sqrt_s_tev * self.min_pt_over_beam)


@dataclass(frozen=True)
class EventCounts(Section):
    training: EventCount
    signal: EventCount
    scan: EventCount


@dataclass(frozen=True)
class GeneratorCuts(Section):
    min_pt_gev: NotNegative
    max_abs_eta: Eta
    min_delta_r: DeltaR


@dataclass(frozen=True)
class Scan(Section):
    points: Annotated[int, Interval(ge=3, le=201)]
    cut_operator: Text | None
    half_widths: dict[float, dict[str, Positive | None] | None]


@dataclass(frozen=True)
class Systematics(Section):
    """Relative uncertainties."""

    luminosity: Fraction
    photon_efficiency: Fraction
    electron_efficiency: Fraction
    muon_efficiency: Fraction
    tau_efficiency: Fraction
    jet_efficiency: Fraction
    energy_scale: Annotated[float, Interval(ge=0, le=0.03)]
    background: Fraction
    shape: Annotated[float, Interval(ge=0, le=0.2)]
    simulation: bool


@dataclass(frozen=True)
class Workspace(Section):
    method: str | None
    operator: str | None
    coefficient: float | None


@dataclass(frozen=True)
class Reference(Section):
    """A published 95% CL interval."""

    lower: float
    upper: float
    source: Text
    year: Annotated[int, Ge(1900)]


@dataclass(frozen=True)
class Coefficient(Section):
    """How an operator's coefficient is shown, and what its limits are set beside."""

    label: Text | None = None
    unit: str = ""
    dimension: Annotated[int, Interval(ge=4, le=12)] | None = None
    unitarity: Positive | None = None
    reference: Reference | None = None


@dataclass(frozen=True)
class Study(Section):
    """Without `selection`, `madgraph` and the methods' options, which the loader sets beside it."""

    beams: tuple[Beam, Beam] | None
    isr: bool
    polarisations: Distinct[tuple[Polarisation, Polarisation]]
    generator: Literal["builtin", "madgraph"] | None
    samples: Text | None
    energies_tev: list[Annotated[float, Interval(ge=0.05, le=200)]]
    luminosities_per_ab: dict[float, Distinct[Annotated[float, Interval(ge=1e-6, le=1e4)]] | None]
    operators: list[Text]
    coefficients: dict[str, Coefficient | None]
    methods: Distinct[Text]
    baseline: Text | None
    significances: Distinct[Annotated[float, Interval(ge=1, le=10)]]
    events: EventCounts
    training_cuts: GeneratorCuts
    detector: Detector
    scan: Scan
    replicas: Annotated[int, Interval(ge=2, le=50)]
    systematics: Systematics
    toys: Annotated[int, Interval(ge=1000, le=20_000)]
    pairs: list[Annotated[Distinct[Text], Len(2, 2)]] | None
    workspace: Workspace
