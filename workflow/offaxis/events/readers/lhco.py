"""LHC Olympics files, as PGS and Delphes's root2lhco write them."""

import math
import re
from collections.abc import Iterator
from itertools import compress

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.numbers import parse_lines, to_float
from offaxis.events.readers.source import MOST_PARTICLES, Source, cartesian
from offaxis.events.readers.stated import BEFORE_MATCHING, is_matched
from offaxis.events.species import mass_of, signed
from offaxis.events.table import JET, KINDS, MISSING, Events

# After any comments, an event's line of three whole numbers, or the mark that PGS puts before it.
START = re.compile(r"(?:[ \t\r]*(?:[#<].*)?\n)*+[ \t]*(?:0[ \t]+\d+[ \t]+\d+[ \t\r]*\n|BeginEvent)")
# PGS may wrap each event's objects in marks, with the generator's record among them.
MARKS = re.compile(r"BeginStdhep.*?EndStdhep|(?:Begin|End)(?:Event|Reco)[^\n]*", re.DOTALL)
KIND_OF_TYPE = {0: "photon", 1: "electron", 2: "muon", 3: "tau", 4: "jet", 6: "missing"}
STATED = re.compile(r"(Matched )?Integrated weight \(pb\)\s*:\s*(\d*\.?\d+(?:[eEdD][-+]?\d+)?)")
DECLARED_EVENTS = re.compile(r"Number of Events\s*:\s*(\d+)")
BEAMS = re.compile(r"<init>[\s#]*(-?\d+)\s+(-?\d+)\s+(\d[\d.eEdD+]*)\s+(\d[\d.eEdD+]*)")
LOST_EVENTS = 0.01  # the share that a shower may fail on


def read(source: Source) -> Iterator[Events]:
    source.metadata.update(format="LHCO", level="reconstructed")
    has_marks = b"BeginEvent" in source.head(1 << 20)
    # The lines of the event that may go on in the next chunk, and their numbers.
    pending: list[str] = []
    places = np.empty(0, np.int64)
    line_number, always_missing, banners, total = 1, None, "", 0
    for chunk in source.chunks("EndEvent" if has_marks else "\n"):
        if "Integrated" in chunk or "Number of Events" in chunk or (not total and "#" in chunk):
            banners += "".join(re.findall(r"[#<].*\n", chunk))
        if has_marks:
            if "BeginEvent" in chunk.rpartition("EndEvent")[2]:
                raise source.truncated("its last event has no EndEvent")
            chunk = MARKS.sub(lambda mark: "\n" * mark[0].count("\n"), chunk)
        lines = list(map(str.strip, chunk.split("\n")))
        is_data = ~np.isin(np.array(lines, "U1"), ["", "#", "<"])
        pending += compress(lines, is_data.tolist())
        places = np.append(places, line_number + np.flatnonzero(is_data))
        line_number += len(lines) - 1
        last = next((i for i in reversed(range(len(pending))) if pending[i][0] == "0"), 0)
        if len(pending) - last > MOST_PARTICLES:
            raise source.too_crowded(f"line {places[last]}", "Start each event with a line `0`.")
        if last:
            events = _to_events(source, pending[:last], places[:last])
            has_missing = (events.pdg_id == MISSING).sum() == len(events)
            always_missing = has_missing and always_missing is not False
            pending, places, total = pending[last:], places[last:], total + len(events)
            yield events
    if pending:
        events = _to_events(source, pending, places)
        # The format has no closing line, but missing momentum ends every event.
        if always_missing and MISSING not in events.pdg_id:
            raise source.truncated("its last event lacks the line for missing momentum")
        total += len(events)
        yield events
    if beams := BEAMS.search(banners):
        source.state_beams([int(beams[1]), int(beams[2])], [to_float(beams[3]), to_float(beams[4])])
    source.metadata.update(_cross_section(banners, total))


def _cross_section(banners: str, events: int) -> dict[str, float | str]:
    """The banner's, if the file holds the events that it stands for."""
    stated = STATED.findall(banners)
    before = {to_float(value) for matched, value in stated if not matched}
    after = {to_float(value) for matched, value in stated if matched}
    values = after or before
    if len(values) > 1:
        return {"cross_section_doubt": "its banners state different cross sections"}
    if not any(values):
        return {}
    if is_matched(banners) and not after:
        return {"cross_section_doubt": BEFORE_MATCHING}
    (stated_pb,) = values
    declared = sum(map(int, DECLARED_EVENTS.findall(banners)))
    kept = min(stated_pb / max(before), 1) if any(before) else 1
    least = declared * kept * (1 - LOST_EVENTS) - 5 * math.sqrt(declared * kept * (1 - kept))
    if events < least:
        return {
            "cross_section_doubt": f"its banner states {stated_pb:.6g} pb for {declared} events, "
            f"and the file holds {events}, so a trigger or a filter may have removed the others"
        }
    return {"cross_section_pb": stated_pb}


def _to_events(source: Source, lines: list[str], places: Array) -> Events:
    is_head = np.array(lines, "U1") == "0"

    def parse(chosen: Array, columns: range) -> Array:
        texts = list(compress(lines, chosen.tolist()))
        return parse_lines(source, texts, columns, lambda index: f"line {places[chosen][index]}")

    numbers = parse(is_head, range(2))[:, 1].astype(np.int64)
    index, kind, eta, phi, pt, mass, tracks, _, _ = parse(~is_head, range(9)).T
    owners = np.cumsum(is_head)[~is_head] - 1
    pdg_id = np.zeros(len(kind), np.int32)
    for code, name in KIND_OF_TYPE.items():
        pdg_id[kind == code] = KINDS[name]
    restarts = np.append(False, (np.diff(index) <= 0) & (np.diff(owners) == 0))[: len(index)]
    if (bad := (pdg_id == 0) | (owners < 0) | restarts).any():
        raise source.error(
            "this object is of no known type, or belongs to no event. The file is damaged; "
            "copy or generate it again.",
            f"line {places[~is_head][bad.argmax()]}",
        )
    charge = (np.sign(tracks) * np.isin(kind, (1, 2, 3))).astype(np.int8)
    return Events(
        counts=np.bincount(owners, minlength=len(numbers)),
        pdg_id=signed(pdg_id, charge),
        charge=charge,
        momenta_gev=cartesian(pt, np.where(pdg_id == MISSING, 0, eta), phi),
        mass_gev=np.where(pdg_id == JET, np.maximum(mass, 0), mass_of(pdg_id)),
        columns={"event": numbers, "weight": np.ones(len(numbers))},
    )
