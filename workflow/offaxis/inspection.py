"""What `offaxis inspect` says: enough to see by eye whether files are read as they were meant."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Final

import numpy as np

from offaxis.arrays import Array
from offaxis.events.candidates import Candidates
from offaxis.events.kinematics import invariant_mass
from offaxis.events.outgoing_beams import without_outgoing_beams
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source, by_reason, listing
from offaxis.events.table import KINDS, Events
from offaxis.search.topology import charged_tracks

ALWAYS_SHOWN = ("cross_section_pb", "median_mass_gev", "ignored")
# Repeats are sought among so many events. After them, the median takes one event in ONE_IN.
EXAMINED_EVENTS = 50_000
ONE_IN = 50
SIDES: Final = ("left", "right")


@dataclass
class Inspection:
    """The charges and the mass are those of the tracks that a search would use, before any cut."""

    format: str
    level: str
    files: int | None = None
    events: int = 0
    distinct_events: int | None = None  # where rows repeat a collision
    among_first_events: int | None = None
    sum_of_weights: float = 0.0
    cross_section_pb: float | None = None
    cross_section_doubt: str | None = None
    sqrt_s_gev: float | None = None
    unit: str | None = None
    particles: dict[str, int] = field(default_factory=dict)
    positive: int = 0
    negative: int = 0
    unknown_charge: int | None = None
    median_mass_gev: float | None = None
    named_weights: list[str] = field(default_factory=list)
    weight_ratios: dict[str, float | None] = field(default_factory=dict)
    branches: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self).items()
        return {key: x for key, x in fields if key in ALWAYS_SHOWN or x not in (None, [], {})}

    def as_text(self) -> str:
        shown = self.as_json()
        shown["particles"] = listing([f"{n} {kind}" for kind, n in self.particles.items() if n])
        shown["ignored"] = "\n".join(by_reason(self.ignored)) or "nothing"
        if self.branches:
            shown["branches"] = listing(self.branches)
        if shown.pop("weight_ratios", None):
            shown["named_weights"] = "\n".join(
                f"{name}: {_text(ratio)} times the nominal"
                for name, ratio in self.weight_ratios.items()
            )
        lines = [f"{key:<21}{_text(x)}".replace("\n", "\n" + " " * 21) for key, x in shown.items()]
        return "\n".join(lines)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return "unknown" if value is None else str(value)


def inspect_files(sources: Sequence[Source]) -> Inspection:
    candidates, masses_gev, shares = Candidates(), [], []
    positive = negative = all_tracks = beam_particles = 0
    for source in sources:
        for batch in read_file(source):
            central = without_outgoing_beams(batch, source.metadata)
            beam_particles += len(batch.pdg_id) - len(central.pdg_id)
            tracks = charged_tracks(central)
            positive += int(np.count_nonzero(tracks.charge > 0))
            negative += int(np.count_nonzero(tracks.charge < 0))
            all_tracks += len(tracks.charge)
            examined = math.ceil(len(batch) / ONE_IN)
            if candidates.rows < EXAMINED_EVENTS:
                candidates.add(batch)
                examined = len(batch)
            masses_gev.append(_masses_gev(tracks.slice(0, examined)))
            shares.append(np.full(len(masses_gev[-1]), len(batch) / examined))
        candidates.end_file()
    found = _from_metadata([source.metadata for source in sources])
    distinct = int((candidates.first_rows() == np.arange(candidates.rows)).sum())
    if distinct < candidates.rows:
        found.distinct_events = distinct
        found.among_first_events = candidates.rows if candidates.rows < found.events else None
    if beam_particles:
        found.ignored.append(f"{beam_particles} outgoing beam particles: no tracks in a search")
    found.positive, found.negative = positive, negative
    found.unknown_charge = all_tracks - positive - negative or None
    found.median_mass_gev = _median(np.concatenate(masses_gev), np.concatenate(shares))
    return found


def _median(values: Array, weights: Array) -> float | None:
    if not len(values):
        return None
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    middle = [np.searchsorted(below, below[-1] / 2, side) for side in SIDES]
    return float(f"{values[order[middle]].mean():.6g}")


def _masses_gev(tracks: Events) -> Array:
    """Of the events with two tracks or more."""
    sums = [np.bincount(tracks.event_index, x, len(tracks)) for x in tracks.four_momenta_gev.T]
    return invariant_mass(np.array(sums))[tracks.counts >= 2].astype(np.float32)


def _from_metadata(facts: Sequence[dict[str, Any]]) -> Inspection:
    def shared(key: str) -> Any:
        return facts[0].get(key) if all(x.get(key) == facts[0].get(key) for x in facts) else None

    def each_once(key: str) -> list[str]:
        return list(dict.fromkeys(item for x in facts for item in x.get(key, ())))

    nominal = sum(x["sum_of_weights"] for x in facts)

    def ratio(name: str) -> float | None:
        sums = [x["named_weights"].get(name) for x in facts]
        return None if None in sums or not nominal else float(f"{sum(sums) / nominal:.8g}")

    particles = sum((Counter(x["particles"]) for x in facts), Counter[str]())
    return Inspection(
        format=shared("format") or "several",
        level=shared("level") or "several",
        files=len(facts) if facts[1:] else None,
        events=sum(x["events"] for x in facts),
        sum_of_weights=nominal,
        cross_section_pb=shared("cross_section_pb"),
        cross_section_doubt=next(filter(None, (x.get("cross_section_doubt") for x in facts)), None),
        sqrt_s_gev=shared("sqrt_s_gev"),
        unit=shared("unit"),
        particles=dict.fromkeys(KINDS, 0) | particles,
        named_weights=each_once("named_weights"),
        weight_ratios={name: ratio(name) for name in each_once("named_weights")},
        branches=each_once("branches"),
        ignored=each_once("ignored"),
    )
