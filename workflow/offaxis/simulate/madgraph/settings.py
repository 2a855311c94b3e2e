"""The settings of the jobs that run MadGraph and Delphes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from offaxis.simulate.amplitudes.build import Coefficient
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.beams import Beams
from offaxis.simulate.generator_cuts import GeneratorCuts
from offaxis.simulate.madgraph.madevent import Run
from offaxis.simulate.madgraph.programs import Installation


@dataclass(frozen=True)
class DelphesSetup:
    delphes: Installation
    card: Path
    needs: Sequence[str]  # the kinds of object that the card must write


@dataclass(frozen=True)
class Building:
    """Of a process's amplitudes."""

    madgraph: Installation
    model: Path
    restriction: str | None
    lines: Sequence[str]
    coefficients: Mapping[str, Coefficient]
    parameters: Mapping[str, float | None]
    is_background: bool


@dataclass(frozen=True)
class Piloting:
    process: str  # the name of its Building
    madgraph: Installation
    beams: Beams
    cuts: GeneratorCuts
    focus: Focus
    is_background: bool


@dataclass(frozen=True)
class Drawing:
    """Of weighted events, after a pilot run."""

    pilot: str  # the name of its Piloting
    madgraph: Installation
    delphes: DelphesSetup | None
    events: int
    seed: int
    source: str


@dataclass(frozen=True)
class Compiling:
    """Of a process for MadEvent."""

    madgraph: Installation
    model: Path
    restriction: str | None
    lines: Sequence[str]
    trial: Run


@dataclass(frozen=True)
class Generating:
    process: str  # the name of its Compiling
    madgraph: Installation
    run: Run


@dataclass(frozen=True)
class Tabulating:
    """Of MadEvent's events."""

    delphes: DelphesSetup | None
    seed: int
    points: Mapping[str, Mapping[str, float]]  # the coefficients of each named weight, in order
    source: str
