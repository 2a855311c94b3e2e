"""A sample of a limit study, whether it is a row of the user's sheet or is generated."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["training", "signal", "scan", "background", "observed"]
Point = dict[str, float]  # coefficients by operator; those left out are zero


@dataclass(frozen=True)
class Sample:
    sqrt_s_tev: float
    role: Role
    path: str  # the user's file, or the event table of a generated sample
    # Empty on a scan row for the SM that serves every operator; {"T0": 0} serves T0 alone.
    coefficients: Point = field(default_factory=dict)
    cross_section_pb: float | None = None
    weight: str | None = None  # the named weight that holds this scan point
    process: str | None = None  # tells background processes from files of one process
    detector: str | None = None  # builtin or none; by default builtin for generator-level files
    has_terms: bool = False  # generated, with a weight for every monomial in the coefficients
    table: str = ""  # the event table
    place: str = field(default="", compare=False)  # for messages: "samples.tsv, line 3"

    @property
    def point(self) -> tuple[tuple[str, float], ...]:
        return tuple(sorted(self.coefficients.items()))

    @property
    def described(self) -> str:
        return f"{self.place} ({self.path})" if self.place else self.path
