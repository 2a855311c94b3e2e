"""STARlight's text output: for each event, a line EVENT and then its VERTEX and TRACK lines."""

import re
from collections.abc import Iterator

import numpy as np

from offaxis.events.readers.numbers import event_of_line, parse_lines
from offaxis.events.readers.source import Source
from offaxis.events.species import charge_of, mass_of
from offaxis.events.table import Events

START = re.compile(r"^EVENT: +\d+ +\d+.*\n(?:[A-Z_]+:.*\n)*?TRACK:", re.MULTILINE)
TRACK_COLUMNS = (2, 3, 4, 8)  # px, py, pz in GeV, and the PDG code


def read(source: Source) -> Iterator[Events]:
    source.metadata.update(format="STARlight", level="generator")
    start, carried = 0, ""
    for chunk in source.chunks("EVENT:"):
        # A chunk ends with the first word of the next event.
        _, *blocks = (carried + chunk).removesuffix("EVENT:").split("EVENT:")
        carried = "EVENT:"
        if not chunk.endswith(("EVENT:", "\n")):
            raise source.truncated("its last line has no end")
        if blocks:
            yield _to_events(source, blocks, start)
            start += len(blocks)


def _to_events(source: Source, blocks: list[str], start: int) -> Events:
    lines = [block.split("\n") for block in blocks]
    tracks = [[line for line in own if line.startswith("TRACK:")] for own in lines]
    counts = np.array([len(own) for own in tracks])
    heads = [own[0] for own in lines]
    numbers, declared = parse_lines(source, heads, (0, 1), event_of_line([1] * len(heads), start)).T
    if (wrong := declared != counts).any():
        raise source.error(
            "the event lists another number of tracks than it declares. The file is truncated or "
            "damaged; copy or generate it again.",
            f"event {start + wrong.argmax() + 1} of the file",
        )
    flat = [line for own in tracks for line in own]
    table = parse_lines(source, flat, TRACK_COLUMNS, event_of_line(counts.tolist(), start))
    pdg_id = table[:, 3].astype(np.int32)
    return Events(
        counts=counts,
        pdg_id=pdg_id,
        charge=charge_of(pdg_id),
        momenta_gev=table[:, :3],
        mass_gev=np.nan_to_num(mass_of(pdg_id)),
        columns={"event": numbers.astype(np.int64), "weight": np.ones(len(blocks))},
    )
