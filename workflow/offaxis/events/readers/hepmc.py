"""HepMC 2 (IO_GenEvent) and HepMC 3 (Asciiv3) text files.

pyhepmc cannot tell a truncated file from a whole one, so the text is parsed here.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.numbers import event_of_line, parse_lines
from offaxis.events.readers.source import Source
from offaxis.events.readers.stated import Shower, WeightSums, shower_cross_section
from offaxis.events.species import charge_of
from offaxis.events.table import NAMED_WEIGHT_PREFIX, Events

LISTING = re.compile(r"HepMC::(\w+)-(START|END)_EVENT_LISTING")
VERSIONS = {"IO_GenEvent": 2, "Asciiv3": 3}
# PDG code, px, py, pz, mass, status
PARTICLE_COLUMNS = {2: (2, 3, 4, 5, 7, 8), 3: (3, 4, 5, 6, 8, 9)}
NOMINAL_NAMES = ("weight", "default", "nominal", "central", "0", "")
# MadGraph's interface to Pythia 8 ends each weight's name with its merging scale.
MERGING = re.compile(r"(.*)_MERGING=(\d+\.?\d*)")
UNCLOSED_NAME = re.compile(r'^N \d+(?: +"[^"\n]*")* +"[^"\n]*$', re.MULTILINE)
BROKEN_NAMES = re.compile(r'^N \d+(?: +"[^"]*")+', re.MULTILINE)
FOLLOWED_EVENTS = 1000  # for which the course of the cross section is kept
GEV_PER_UNIT = {"GEV": 1.0, "MEV": 1e-3}


@dataclass
class Run:
    """What carries over from one event to the next."""

    version: int = 0
    events: int = 0
    weight_names: list[str] = field(default_factory=list)
    cross_section_line: str = ""  # the last event's
    first_cross_sections: list[str] = field(default_factory=list)
    first_weights: list[float] = field(default_factory=list)
    sums: WeightSums = field(default_factory=WeightSums)
    vetoed: int = 0
    sum_before_merging: float = 0.0  # of the weight named plainly `Weight`

    @property
    def merging_scales(self) -> list[str]:
        """The scales that most weights have. MadGraph varies all else at the central one."""
        found = filter(None, map(MERGING.fullmatch, self.weight_names))
        counts = Counter(name[2] for name in found)
        return [scale for scale, count in counts.items() if count == max(counts.values())]

    @property
    def nominal(self) -> int:
        for scale in self.merging_scales:
            if not float(scale) and "Weight" in self.weight_names:
                break
            if f"Weight_MERGING={scale}" in self.weight_names:
                return self.weight_names.index(f"Weight_MERGING={scale}")
        names = [name.lower() for name in self.weight_names]
        return next((names.index(name) for name in NOMINAL_NAMES if name in names), 0)


@dataclass(slots=True)
class Record:
    number: int
    weights: list[str]
    particles: list[str]
    gev_per_unit: float = 1.0


def read(source: Source) -> Iterator[Events]:
    run, marks, carried = Run(), [], ""
    for chunk in source.chunks("\nE "):
        # A chunk ends with the first two characters of the next event.
        text, carried = (carried + chunk).removesuffix("\nE "), "\nE "
        for kind, mark in LISTING.findall(text) if "HepMC::" in text else ():
            if kind not in VERSIONS:
                raise source.error(f"HepMC's {kind} form is not read. Convert it to HepMC 2 or 3.")
            run.version = VERSIONS[kind]
            marks.append(mark)
        if marks not in (["START"], ["START", "END"]):
            raise source.error(
                "this is several HepMC files in a row, each with its own normalisation. "
                "Keep them apart, and give each a row in the sample sheet."
            )
        source.metadata.update(format=f"HepMC{run.version}", level="generator")
        if not chunk.endswith("\nE ") and marks == ["START"]:
            raise source.truncated("it has no END_EVENT_LISTING line")
        before, *blocks = text.split("\nE ")
        if run.version == 3 and (names := re.search(r"^W (.*)", before, re.MULTILINE)):
            run.weight_names = (
                names[1].strip().split(r"\|") if r"\|" in names[1] else names[1].split()
            )
        if blocks and UNCLOSED_NAME.search(blocks[0]):
            blocks = [BROKEN_NAMES.sub(lambda x: x[0].replace("\n", " "), text) for text in blocks]
        if blocks:
            yield _to_events(source, run, blocks)
    if run.events:
        source.metadata.update(_cross_section(source, run))


def _to_events(source: Source, run: Run, blocks: list[str]) -> Events:
    records = []
    for number, block in enumerate(blocks, run.events + 1):
        try:
            records.append(_read_record(run, block))
        except (ValueError, IndexError, KeyError) as error:
            raise source.error(
                f"cannot read the event ({error}). The file is damaged; copy or generate it again.",
                f"event {number} of the file",
            ) from None
    counts = [len(record.particles) for record in records]
    lines = list(chain.from_iterable(record.particles for record in records))
    table = parse_lines(
        source, lines, PARTICLE_COLUMNS[run.version], event_of_line(counts, run.events)
    )
    if not run.events:
        _state_beams(source, table[: counts[0]], records[0].gev_per_unit)
    final = table[:, 5] == 1
    owners = np.repeat(np.arange(len(records)), counts)[final]
    table = table.compress(final, axis=0)
    table[:, 1:5] *= np.array([record.gev_per_unit for record in records])[owners, None]

    width = len(run.weight_names)
    weights = parse_lines(
        source,
        [" ".join(record.weights) for record in records],
        range(width),
        event_of_line([1] * len(records), run.events),
    )
    named = zip(run.weight_names, weights.T, strict=True) if width > 1 else ()
    run.events += len(records)
    nominal = weights[:, run.nominal]
    run.sums.add(nominal)
    if "Weight" in run.weight_names:
        run.sum_before_merging += float(weights[:, run.weight_names.index("Weight")].sum())
    run.vetoed += int((nominal == 0).sum())
    run.first_weights += nominal[: FOLLOWED_EVENTS - len(run.first_weights)].tolist()
    pdg_id = table[:, 0].astype(np.int32)
    return Events(
        counts=np.bincount(owners, minlength=len(records)),
        pdg_id=pdg_id,
        charge=charge_of(pdg_id),
        momenta_gev=table[:, 1:4],
        mass_gev=np.maximum(table[:, 4], 0),
        columns={
            "event": np.array([record.number for record in records]),
            "weight": nominal,
            **{NAMED_WEIGHT_PREFIX + name: column for name, column in named},
        },
    )


def _state_beams(source: Source, first_event: Array, gev_per_unit: float) -> None:
    """After a shower of leptons with no beam remnants, these may have radiated. So the energies
    are kept to recognise outgoing beams, and not as the collision's."""
    beams = first_event[first_event[:, 5] == 4]
    if len(beams) == 2:
        beams = beams[np.argsort(-beams[:, 3])]
        source.metadata["beams"] = beams[:, 0].astype(int).tolist()
        energies = np.linalg.norm(beams[:, 1:5], axis=1) * gev_per_unit
        source.metadata["beam_energies_gev"] = energies.tolist()


@cache
def _gev_per_unit(line: str) -> float:
    return GEV_PER_UNIT[line.split()[1].upper()]


def _read_record(run: Run, block: str) -> Record:
    """One event's text, from after its `E `."""
    first, *lines = block.split("\n")
    head = first.split()
    particles = [line for line in lines if line[:1] == "P"]
    record = Record(int(head[0]), [], particles)
    if run.version == 2:
        vertices = [line.split(None, 9) for line in lines if line[:1] == "V"]
        declared = int(head[7]) + sum([int(cells[7]) + int(cells[8]) for cells in vertices])
        found = len(vertices) + len(particles)
        start = 12 + int(head[10])  # after the random-number states
        record.weights = head[start : start + int(head[start - 1])]
    else:
        declared, found = int(head[2]), len(particles)
    if declared != found:
        raise ValueError(f"it declares {declared} entries and has {found}")
    for line in lines:
        key = line[:1]
        if key in ("P", "V"):
            break
        if key == "U":
            record.gev_per_unit = _gev_per_unit(line)
        elif key == "W":
            record.weights = line.split()[1:]
        elif key == "N":
            run.weight_names = re.findall(r'"([^"]*)"', line)
        elif key == "C" or line.startswith("A 0 GenCrossSection"):
            run.cross_section_line = line
    if len(run.first_cross_sections) < FOLLOWED_EVENTS:
        run.first_cross_sections.append(run.cross_section_line)
    record.weights = record.weights or ["1"]
    run.weight_names = run.weight_names or [str(n + 1) for n in range(len(record.weights))]
    if len(record.weights) != len(run.weight_names):
        raise ValueError(f"it has {len(record.weights)} weights, not {len(run.weight_names)}")
    return record


def _cross_section_cells(line: str) -> list[str]:
    """A value and its error, for each weight. HepMC 3 puts counts of events after the first."""
    cells = line.split()
    return cells[1:3] if line[:1] == "C" else cells[3:5] + cells[7:]


def _cross_section(source: Source, run: Run) -> dict[str, float | str]:
    index = 2 * run.nominal
    lines = [*run.first_cross_sections, run.cross_section_line]
    cells = [(x[index:] or x or ["0"])[0] for x in map(_cross_section_cells, lines)]
    *course_pb, last_pb = parse_lines(source, cells, (0,), lambda _: "the cross section")[:, 0]
    shower = Shower(
        last_pb=float(last_pb),
        course_pb=np.array(course_pb),
        first_weights=np.array(run.first_weights),
        sums=run.sums,
        vetoed=run.vetoed,
        sum_before_merging=run.sum_before_merging,
        merging_scales=[float(scale) for scale in run.merging_scales],
    )
    return shower_cross_section(shower)
