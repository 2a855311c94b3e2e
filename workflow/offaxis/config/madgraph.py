"""The `madgraph` section of the config. config/README.md describes each key."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from offaxis.config.section import Positive, Section

Lines = str | list[str] | None
# These say what is simulated, so a config that sets one and never runs MadGraph holds a slip.
PHYSICS_KEYS = (
    "process",
    "sm_process",
    "signal_process",
    "model_path",
    "restriction",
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
    scan: Literal["reweight", "separate"]
    # MadGraph lowers a request for more than a million events to that.
    events_per_job: Annotated[int, Interval(ge=1, le=1_000_000)]
    madgraph_path: str | None
    delphes_path: str | None
    delphes_card_path: str | None
    model_path: str | None
    restriction: str | None
    process: Lines
    sm_process: Lines
    signal_process: Lines
    parameters: dict[str, float | None]
    run_card: dict[str, bool | int | float | str | None]
    coefficients: dict[str, ModelParameter | None]


def as_list(lines: Lines) -> list[str]:
    return [lines] if isinstance(lines, str) else list(lines or [])
