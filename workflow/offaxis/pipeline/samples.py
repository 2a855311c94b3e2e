"""A sample of the limit study, whether it is a row of the user's sheet or is generated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    sqrt_s_tev: float
    role: str  # training, signal, scan, background or observed
    path: str  # the user's file, or the event table of a generated sample
    operator: str | None = None  # none on a scan row at coefficient 0: it serves every operator
    coefficient: float | None = None
    cross_section_pb: float | None = None
    weight: str | None = None  # the named weight that holds this scan point
    process: str | None = None  # tells background processes from files of one process
    detector: str | None = None  # builtin or none; by default builtin for generator-level files
    place: str = ""  # for messages: "samples.tsv, line 3"
