"""The search, as the config gives it. config/README.md describes each key."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import Interval, Len

from offaxis.config.section import Files, NotNegative, Particle, Positive, Section, Text

Size = Annotated[int, Interval(ge=1, le=512)]
Share = Annotated[float, Interval(gt=0, le=1)]
Resolution = Annotated[float, Interval(ge=0, le=0.2)]
Rounding = Annotated[float, Interval(ge=1e-6, le=0.5)]
TOPOLOGY = re.compile(
    r"(?=\d)(\de ?)?(\dmu ?)?(\dpi ?)?(\dK ?)?(\dp ?)?(\dtrk ?)?(\dgamma ?)?(Q=\d)?"
)


def require_topology(text: str) -> None:
    if not TOPOLOGY.fullmatch(text):
        raise ValueError(
            f"'{text}' is not a topology such as '2mu 2pi' or '2mu 1p Q=1', with kinds in the "
            "order e, mu, pi, K, p, trk, gamma."
        )


@dataclass(frozen=True)
class Tags(Section):
    """A lepton pair within the relative `window` of a state's mass, in GeV, tags its event."""

    window: Annotated[float, Interval(gt=0, le=0.5)]
    states: Annotated[dict[str, Positive], Len(0, 40)] = field(default_factory=dict)


@dataclass(frozen=True)
class KnownState(Section):
    """A state of the user's own, or changes to the PDG's state of the same name."""

    mass_gev: Positive | None = None
    topologies: list[str] | None = None
    width_gev: NotNegative | None = None

    def __post_init__(self) -> None:
        for topology in self.topologies or ():
            require_topology(topology)


@dataclass(frozen=True)
class PaperNetwork(Section):
    latent: Size
    patience: Size
    max_epochs: Annotated[int, Interval(ge=1, le=10_000)]
    mse_threshold: Positive


@dataclass(frozen=True)
class Compression(Section):
    momentum_error: Rounding
    angle_error_rad: Rounding


@dataclass(frozen=True)
class PowerLaw(Section):
    index: Annotated[float, Interval(ge=-20, le=20)]
    range_gev: tuple[Positive, Positive]


@dataclass(frozen=True)
class AboveThreshold(Section):
    shape: Positive
    scale_gev: Positive


@dataclass(frozen=True)
class Decay(Section):
    to: Annotated[list[str], Len(2, 6)]
    mass_gev: Positive | None = None
    width_gev: NotNegative = 0
    power_law: PowerLaw | None = None
    above_threshold: AboveThreshold | None = None

    def __post_init__(self) -> None:
        if [self.mass_gev, self.power_law, self.above_threshold].count(None) != 2:
            raise ValueError("give exactly one of mass_gev, power_law, above_threshold.")


@dataclass(frozen=True)
class Production(Section):
    rapidity_sigma: Annotated[float, Interval(ge=0, le=5)]
    coherent_fraction: Annotated[float, Interval(ge=0, le=1)]
    coherent_pt_gev: NotNegative
    incoherent_pt_gev: NotNegative


@dataclass(frozen=True)
class Tracker(Section):
    momentum_resolution: Resolution
    angle_resolution_rad: Resolution
    momentum_scale: Annotated[float, Interval(ge=0.5, le=2)]
    min_pt_gev: NotNegative
    max_abs_eta: Positive
    photon_resolution: Resolution
    min_photon_energy_gev: NotNegative


@dataclass(frozen=True)
class Injection(Section):
    events: Annotated[list[Annotated[int, Interval(ge=1, le=2000)]], Len(1, 50)]
    trials: Annotated[int, Interval(ge=1, le=1000)]


@dataclass(frozen=True, kw_only=True)
class Dataset(Section):
    cuts: list[Text] = field(default_factory=list)
    blind_to: list[str] = field(default_factory=list)
    resolution: Annotated[float, Interval(ge=0.001, le=0.2)] | None = None


@dataclass(frozen=True)
class FileDataset(Dataset):
    data: Files
    reference: Files | None = None
    particle: Particle | None = None
    columns: dict[str, str] = field(default_factory=dict)
    tree: str | None = None
    final_state: str | None = None  # of a histogram

    def __post_init__(self) -> None:
        if self.final_state is not None:
            require_topology(self.final_state)


@dataclass(frozen=True)
class ToyDataset(Dataset):
    events: Annotated[int, Interval(ge=1, le=20_000_000)]
    typical: Annotated[dict[str, Share], Len(1)]
    data_detector: Tracker  # the search's `detector`, with this dataset's changes
    signals: dict[str, Share] = field(default_factory=dict)
    reference_events: Annotated[int, Interval(ge=0, le=400_000)] = 400_000
    injection: Injection | None = None


@dataclass(frozen=True)
class Search(Section):
    """Without `datasets` and `scores`, which the loader sets beside it."""

    false_positive_rate: Annotated[float, Interval(ge=0.00002, le=0.1)]
    paper: PaperNetwork
    tags: Tags
    compression: Compression
    decays: dict[str, Decay]
    production: Production
    detector: Tracker
    known_states: dict[str, KnownState] = field(default_factory=dict)
