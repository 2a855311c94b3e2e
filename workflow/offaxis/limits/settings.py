"""The settings of the limit study's jobs. Each holds only what can change that job's result."""

from dataclasses import dataclass, field

from offaxis.config.samples import Role, Sample
from offaxis.config.study import Coefficient, Selection, Systematics
from offaxis.limits.methods.interface import Method, MethodInfo, Process
from offaxis.simulate.detector import Detector


@dataclass(frozen=True)
class Selecting:
    sqrt_s_tev: float
    role: Role
    rows: list[Sample]
    selection: Selection
    earlier: list[Selection]  # the channels that have first pick
    beams: tuple[str, str] | None
    is_symmetric: bool  # under an exchange of the beams
    detector: Detector
    seed: int
    operators: list[str]
    energy_scale: float
    study_key: str = field(compare=False)  # in the config, for messages
    key: str = field(compare=False)

    @property
    def has_lepton_beams(self) -> bool:
        return self.beams is not None and "p" not in self.beams


@dataclass(frozen=True)
class Training:
    method: Method
    process: Process
    seed: int
    replicas: int
    is_on_scan: bool  # on its tuning events; or else on the training sample


@dataclass(frozen=True)
class Filling:
    method: Method
    counts_observed: bool


@dataclass(frozen=True)
class Region:
    """One channel in one run of the collider."""

    channel: str
    run: str  # the polarisations, where there are several settings
    luminosity_share: float
    methods: list[Method]

    @property
    def binnings(self) -> list[str]:
        return list(dict.fromkeys(method.binning for method in self.methods))


@dataclass(frozen=True)
class Choosing:
    sqrt_s_tev: float
    seed: int
    luminosities_per_ab: list[float]
    operators: list[str]
    cut_operator: str
    half_widths: dict[str, float | None]
    scan_points: int
    systematics: Systematics
    methods: list[str]  # that are reported
    baseline: str
    regions: list[Region]


@dataclass(frozen=True)
class Presenting:
    """What tables and figures say about a study."""

    name: str
    energies_tev: list[float]
    coefficients: dict[str, Coefficient]
    methods: dict[str, MethodInfo]
    baseline: MethodInfo
    channels: list[str]
    simulation: list[str]  # sentences on what was simulated, and what was left out
    warnings: list[str]

    def method_label(self, name: str) -> str:
        return self.methods.get(name, self.baseline).label
