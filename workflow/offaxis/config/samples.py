"""A sample of a limit study, whether it is a row of the user's sheet or is generated."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["training", "signal", "scan", "background", "observed"]
Check = Literal["energy", "cuts", "cross_section", "coefficient", "weights"]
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
    particle: list[str] = field(default_factory=list)  # these three as in a search's dataset
    columns: dict[str, str] = field(default_factory=dict)
    tree: str | None = None
    unchecked: list[Check] = field(default_factory=list)  # what the user vouches for
    listed_as: str = ""  # a background's path in the sheet, which may stand for several files
    has_terms: bool = False  # generated, with a weight for every monomial in the coefficients
    table: str = ""  # the event table
    place: str = field(default="", compare=False)  # for messages: "samples.tsv, line 3"

    @property
    def point(self) -> tuple[tuple[str, float], ...]:
        return tuple(sorted(self.coefficients.items()))

    @property
    def is_from_sheet(self) -> bool:
        return bool(self.place)

    @property
    def is_sm(self) -> bool:
        return not any(self.coefficients.values())

    @property
    def events_key(self) -> str:
        """Equal for rows that read the same events."""
        return str([self.path, self.tree, sorted(self.columns.items()), self.particle])

    @property
    def process_name(self) -> str:
        """Of a background."""
        return self.process or self.listed_as or self.path

    @property
    def described(self) -> str:
        return f"{self.place} ({self.path})" if self.place else self.path
