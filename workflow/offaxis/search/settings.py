"""The settings of the search's jobs. Each holds only what can change that job's result."""

from dataclasses import dataclass, field
from pathlib import Path

from offaxis.config.search import Compression, Injection, KnownState, Tags
from offaxis.scores.interface import ScoreChoice
from offaxis.simulate.toys.cocktail import Cocktail


@dataclass(frozen=True)
class Cuts:
    texts: list[str] = field(default_factory=list)
    in_file_order: bool = False  # how objects of a kind are numbered; or else by falling pT
    key: str = field(default="", compare=False)  # in the config, for messages


@dataclass(frozen=True)
class Names:
    known_states: dict[str, KnownState] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Toy:
    seed: int
    cocktail: Cocktail
    typical: dict[str, int]  # events of each decay
    signals: dict[str, int]

    @property
    def counts(self) -> dict[str, int]:
        return self.typical | self.signals


@dataclass(frozen=True)
class Scanning:
    cuts: Cuts
    tags: Tags
    names: Names
    resolution: float | None  # of the signal in the upper limits
    is_users: bool  # or else a toy


@dataclass(frozen=True)
class HistogramScanning:
    paths: list[Path]
    columns: dict[str, str]
    tree: str | None
    final_state: str | None
    names: Names
    resolution: float | None


@dataclass(frozen=True)
class PaperTraining:
    latent: int
    patience: int
    max_epochs: int


@dataclass(frozen=True)
class Training:
    seed: int
    cuts: Cuts
    tags: Tags
    scores: list[ScoreChoice]
    paper: PaperTraining
    false_positive_rate: float


@dataclass(frozen=True)
class Flagging:
    cuts: Cuts
    tags: Tags
    scores: list[ScoreChoice]  # so that a change to their code is seen
    false_positive_rate: float
    mse_threshold: float
    signals: list[str]


@dataclass(frozen=True)
class Compressing:
    cuts: Cuts
    bounds: Compression


@dataclass(frozen=True)
class Injecting:
    seed: int
    toy: Toy
    cuts: Cuts
    tags: Tags
    grid: Injection
