"""The `madgraph` section of the config. config/README.md describes each key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from offaxis.config.section import Positive, Section
from offaxis.simulate.generator_cuts import CUT_NAME
from offaxis.simulate.triphoton.couplings import INVERSE_ALPHA

Lines = str | list[str] | None
SM_ORDERS = ("QCD", "QED", "WEIGHTED", "SMHLOOP")
# A veto on resonances and a squared coupling order act in MadEvent's integration, not on diagrams.
MADEVENT_SYNTAX = re.compile(r"(?<!\$)\$(?!\$)|\^2")
# These say what is simulated, so a config that sets one and never runs MadGraph holds a slip.
PHYSICS_KEYS = (
    "process",
    "sm_process",
    "signal_process",
    "backgrounds",
    "model_path",
    "restriction",
    "parameters",
    "run_card",
    "delphes_card_path",
)


@dataclass(frozen=True)
class ModelParameter(Section):
    """The model's parameter is `unit` times the coefficient."""

    parameter: str | None = None
    unit: Positive | None = None


@dataclass(frozen=True)
class MadGraph(Section):
    scan: Literal["amplitudes", "reweight", "separate"] | None
    detector: Literal["delphes", "builtin"]
    # MadGraph lowers a request for more than a million events to that.
    events_per_job: Annotated[int, Interval(ge=1, le=1_000_000)] | None
    madgraph_path: str | None
    delphes_path: str | None
    delphes_card_path: str | None
    model_path: str | None
    restriction: str | None
    process: Lines
    sm_process: Lines
    signal_process: Lines
    backgrounds: dict[str, Lines]
    parameters: dict[str, float | None]
    run_card: dict[str, bool | int | float | str | None]
    coefficients: dict[str, ModelParameter | None]

    @property
    def background_lines(self) -> dict[str, list[str]]:
        return {name: as_list(lines) for name, lines in self.backgrounds.items() if lines}

    @property
    def parameter_values(self) -> dict[str, float | None]:
        """MadGraph's names ignore letter case."""
        return {name.lower(): value for name, value in self.parameters.items()}

    @property
    def run_card_entries(self) -> dict[str, float | bool | str]:
        return {name.lower(): value for name, value in self.run_card.items() if value is not None}

    @property
    def needs_madevent(self) -> list[str]:
        """What is asked for here that `scan: amplitudes` cannot honour."""
        found = [
            f"the run card's {name}"
            for name, value in self.run_card_entries.items()
            if isinstance(value, str) or not CUT_NAME.fullmatch(name)
        ]
        for lines in [as_list(self.process), *self.background_lines.values()]:
            for line in lines:
                found += [f"the {sign} in '{line}'" for sign in MADEVENT_SYNTAX.findall(line)]
        return found


def physics_keys(section: Mapping[str, object]) -> list[str]:
    """The keys of a user's `madgraph` section that the built-in generator would not honour."""
    honoured = {"aEWM1": INVERSE_ALPHA}
    return [key for key in PHYSICS_KEYS if section.get(key) and section[key] != honoured]


def has_operators(line: str) -> bool:
    """Whether a process line asks for a coupling order that the SM lacks, as with NP<=1."""
    orders = re.findall(r"(\w+)(?:\^2)?\s*(?:<=|==?)\s*[1-9]", line)
    return any(order.upper() not in SM_ORDERS for order in orders)


def as_list(lines: Lines) -> list[str]:
    return [lines] if isinstance(lines, str) else list(lines or [])
