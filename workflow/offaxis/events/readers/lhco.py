"""LHC Olympics files, as PGS and Delphes's root2lhco write them."""

import re
from collections.abc import Iterator

import numpy as np

from offaxis.events.readers.numbers import parse_lines, to_float
from offaxis.events.readers.source import Source, cartesian
from offaxis.events.species import mass_of, signed
from offaxis.events.table import JET, KINDS, MISSING, Events

KIND_OF_TYPE = {0: "photon", 1: "electron", 2: "muon", 3: "tau", 4: "jet", 6: "missing"}
STATED = re.compile(r"(Matched )?Integrated weight \(pb\)\s*:\s*(\d*\.?\d+(?:[eEdD][-+]?\d+)?)")


def read(source: Source) -> Iterator[Events]:
    source.metadata.update(format="LHCO", level="reconstructed")
    stated_pb: dict[str, set[float]] = {}
    pending: list[tuple[int, str]] = []  # the lines of the event that may go on in the next chunk
    line_number, always_missing = 1, None
    for chunk in source.chunks():
        for matched, value in STATED.findall(chunk) if "Integrated" in chunk else ():
            stated_pb.setdefault(matched, set()).add(to_float(value))
        lines = enumerate(map(str.strip, chunk.split("\n")), line_number)
        pending += [(number, line) for number, line in lines if line and line[0] not in "#<"]
        line_number += chunk.count("\n")
        last = next((i for i in reversed(range(len(pending))) if pending[i][1][0] == "0"), 0)
        if last:
            events = _to_events(source, pending[:last])
            has_missing = (events.pdg_id == MISSING).sum() == len(events)
            always_missing = has_missing and always_missing is not False
            pending = pending[last:]
            yield events
    if pending:
        events = _to_events(source, pending)
        # The format has no closing line, but missing momentum ends every event.
        if always_missing and MISSING not in events.pdg_id:
            raise source.truncated("its last event lacks the line for missing momentum")
        yield events
    values = stated_pb.get("Matched ") or stated_pb.get("", set())
    if len(values) > 1:
        source.metadata["cross_section_doubt"] = "its banners state different cross sections"
    elif values and min(values) > 0:
        source.metadata["cross_section_pb"] = values.pop()


def _to_events(source: Source, lines: list[tuple[int, str]]) -> Events:
    heads = [item for item in lines if item[1][0] == "0"]
    objects = [item for item in lines if item[1][0] != "0"]

    def parse(items: list[tuple[int, str]], columns: range) -> np.ndarray:
        texts = [text for _, text in items]
        return parse_lines(source, texts, columns, lambda index: f"line {items[index][0]}")

    numbers = parse(heads, range(2))[:, 1].astype(np.int64)
    index, kind, eta, phi, pt, mass, tracks, _, _ = parse(objects, range(9)).T
    owners = np.searchsorted([line for line, _ in heads], [line for line, _ in objects]) - 1
    pdg_id = np.zeros(len(kind), np.int32)
    for code, name in KIND_OF_TYPE.items():
        pdg_id[kind == code] = KINDS[name]
    restarts = np.append(False, (np.diff(index) <= 0) & (np.diff(owners) == 0))[: len(index)]
    if (bad := (pdg_id == 0) | (owners < 0) | restarts).any():
        raise source.error(
            "this object is of no known type, or belongs to no event. The file is damaged; "
            "copy or generate it again.",
            f"line {objects[bad.argmax()][0]}",
        )
    charge = (np.sign(tracks) * np.isin(kind, (1, 2, 3))).astype(np.int8)
    return Events(
        counts=np.bincount(owners, minlength=len(heads)),
        pdg_id=signed(pdg_id, charge),
        charge=charge,
        momenta_gev=cartesian(pt, np.where(pdg_id == MISSING, 0, eta), phi),
        mass_gev=np.where(pdg_id == JET, np.maximum(mass, 0), mass_of(pdg_id)),
        columns={"event": numbers, "weight": np.ones(len(heads))},
    )
