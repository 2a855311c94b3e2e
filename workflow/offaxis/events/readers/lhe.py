"""Les Houches event files (hep-ph/0609017), with the weights of LHEF 3 (arXiv:1405.1067).

pylhe reads a truncated or concatenated file in part, so the text is parsed here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.numbers import event_of_line, parse_lines, to_float
from offaxis.events.readers.source import Source
from offaxis.events.readers.stated import BEFORE_MATCHING, WeightSums, doubt_about, is_matched
from offaxis.events.species import charge_of
from offaxis.events.table import NAMED_WEIGHT_PREFIX, Events

START, END = "<LesHouchesEvents", "</LesHouchesEvents>"
OPENING = re.compile(r"<event(?=[\s>])([^>]*)>")
INIT = re.compile(r"<init(?:\s[^>]*)?>(?=\s*(?:[-+\d#]|<!--))(.*?)</init>", re.DOTALL)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
REMARK_WITH_BRACKET = re.compile(r"#[^\n<]*<(?!/event>).*")
NAMED_WEIGHT = re.compile(r"<wgt\s+id\s*=\s*['\"]?([^'\">]*)[^>]*>([^<]*)")
LISTED_WEIGHTS = re.compile(r"<weights(?:\s[^>]*)?>([^<]*)")
DECLARED_WEIGHT = re.compile(r"<weight(?:info)?\s[^>]*?\b(?:id|name)\s*=\s*['\"]([^'\"]*)")
TRIALS = re.compile(r"trials\s*=\s*['\"]\s*(\d[\d.e+]*)")
BANNER_EVENTS = re.compile(r"Number of Events\s*:\s*(\d+)|^\s*(\d+)\s*=\s*nevents\b", re.MULTILINE)
BANNER_TOTAL = re.compile(r"#\s*Integrated weight \(pb\)\s*:\s*(\d*\.?\d+(?:[eEdD][-+]?\d+)?)")
REWEIGHTED = re.compile(r"<weight id=['\"]([^'\"]*)['\"]>\s*(set param_card[^<]*)")
SET_PARAMETER = re.compile(r"param_card (\w+(?: \d+)+) (-?\d+\.?\d*(?:e[-+]\d+)?) # orig: 0\.0\s")
# IDUP, ISTUP, px, py, pz, mass; the energy is skipped.
PARTICLE_COLUMNS = (0, 1, 6, 7, 8, 10)


@dataclass(frozen=True)
class Header:
    cross_section_pb: float | None  # none where the file has a placeholder
    beams: list[int]
    beam_energies_gev: list[float]
    is_matched: bool
    event_counts: list[int]  # what the banner says, which the file may no longer hold
    integrated_weight_pb: float | None
    weight_names: list[str]


def read(source: Source) -> Iterator[Events]:
    source.metadata.update(format="LHE", level="generator")
    chunks = source.chunks("</event>")
    text = next(chunks)
    init = INIT.search(text)
    if not init:
        raise source.truncated("it has no whole <init> block")
    header = _read_header(source, text[: init.start()], init[1])
    source.state_beams(header.beams, header.beam_energies_gev)
    if reweighted := REWEIGHTED.findall(text[: init.start()]):
        source.metadata["reweighted_to"] = {
            name: {key: float(value) for key, value in SET_PARAMETER.findall(commands)}
            for name, commands in reweighted
        }
    sums, trials, closed = WeightSums(), 0.0, False
    names: list[str] | None = None
    for chunk in chain([text[init.end() :]], chunks):
        body, end, after = ("", END, chunk) if closed else chunk.partition(END)
        if START in chunk or OPENING.search(after):
            raise source.error(
                "this is several LHE files in a row, each with its own normalisation. "
                "Keep them apart, and give each a row in the sample sheet."
            )
        closed = bool(end)
        body = COMMENT.sub("", body) if "<!--" in body else body
        if "<eventgroup" in body:
            raise source.error(
                "its events come in an <eventgroup> with their counter-events, as in a calculation "
                "at fixed order, and cannot be counted one by one. Give events matched to a shower."
            )
        body = REMARK_WITH_BRACKET.sub("", body) if "#" in body else body
        *blocks, rest = body.split("</event>")
        if OPENING.search(rest):
            raise source.truncated(f"event {sums.events + len(blocks) + 1} has no end")
        if blocks:
            events, extras = _read_events(source, blocks, sums.events)
            named = [_named_weights(extra, header) for extra in extras] if "<w" in body else []
            names = list(named[0] if named else ()) if names is None else names
            events.columns.update(_weight_columns(source, names, named, sums.events, len(events)))
            trials += sum(map(float, TRIALS.findall(body))) if "trials" in body else 0
            sums.add(events.columns["weight"])
            yield events
    if not closed:
        raise source.truncated(f"it ends after event {sums.events} without {END}")
    if sums.events:
        source.metadata.update(_cross_section(header, sums, trials))
        if header.is_matched:
            source.metadata["cross_section_doubt"] = BEFORE_MATCHING


def _data_lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]


def _read_header(source: Source, banner: str, init: str) -> Header:
    lines = _data_lines(COMMENT.sub("", init).partition("<")[0]) or [""]
    beams = parse_lines(source, lines[:1], (0, 1, 2, 3, 9), lambda _: "<init>")[0]
    count = abs(int(beams[4]))
    processes = parse_lines(source, lines[1 : 1 + count], (0,), lambda _: "<init>")
    is_placeholder = (np.abs(processes) == 1).any()  # Sherpa writes 1, and POWHEG may write -1
    total_pb = float(processes.sum())
    is_stated = len(processes) == count and not is_placeholder and 0 < total_pb < np.inf
    integrated = BANNER_TOTAL.search(banner)
    return Header(
        cross_section_pb=total_pb if is_stated else None,
        beams=[int(code) for code in beams[:2]],
        beam_energies_gev=beams[2:4].tolist(),
        is_matched=is_matched(banner),
        event_counts=[int(written or asked) for written, asked in BANNER_EVENTS.findall(banner)],
        integrated_weight_pb=to_float(integrated[1]) if integrated else None,
        weight_names=DECLARED_WEIGHT.findall(banner + init),
    )


def _read_events(source: Source, blocks: list[str], start: int) -> tuple[Events, list[str]]:
    """The events, and the XML that follows each one's particles."""
    heads, particles, counts, extras = [], [], [], []
    for number, block in enumerate(blocks, start + 1):
        opening = OPENING.search(block)
        numbers, _, extra = block[opening.end() if opening else len(block) :].partition("<")
        lines = numbers.strip().split("\n")
        count = _particle_count(lines)
        is_damaged = False
        if count != len(lines) - 1 or "#" in numbers:
            lines = _data_lines(numbers)
            count = _particle_count(lines)
            is_damaged = not 0 <= count < len(lines) or _has_more(lines[count + 1 :])
        if is_damaged or ("event" in extra and OPENING.search("<" + extra)):
            raise source.error(
                "the event is cut short, or lists another number of particles than it declares. "
                "The file is damaged; copy or generate it again.",
                f"event {number} of the file",
            )
        heads.append(lines[0])
        particles += lines[1 : count + 1]
        counts.append(count)
        extras.append(extra)
    weights = parse_lines(source, heads, (2, 5), event_of_line([1] * len(heads), start))[:, 0]
    table = parse_lines(source, particles, PARTICLE_COLUMNS, event_of_line(counts, start))
    # GiBUU lists only final particles, all with status 0.
    final = (table[:, 1] == 1) | (table[:, 1] == 0)
    owners = np.repeat(np.arange(len(counts)), counts)[final]
    table = table.compress(final, axis=0)
    pdg_id = table[:, 0].astype(np.int32)
    events = Events(
        counts=np.bincount(owners, minlength=len(counts)),
        pdg_id=pdg_id,
        charge=charge_of(pdg_id),
        momenta_gev=table[:, 2:5],
        mass_gev=np.maximum(table[:, 5], 0),
        columns={"event": np.arange(start, start + len(counts)), "weight": weights},
    )
    return events, extras


def _particle_count(lines: list[str]) -> int:
    try:
        return int(lines[0].split(None, 1)[0])
    except ValueError, IndexError:
        return -1


def _has_more(lines: list[str]) -> bool:
    """Whether a line after the declared particles is one more; other text is allowed there."""
    return bool(lines) and bool(re.fullmatch(r"(-?\d+\s+){6}(\S+\s+){6}\S+", lines[0]))


def _named_weights(extra: str, header: Header) -> dict[str, str]:
    text = "<" + extra
    if "<wgt" not in text and (listed := LISTED_WEIGHTS.search(text)):
        values = listed[1].split()
        fits = len(values) == len(header.weight_names)
        names = header.weight_names if fits else [str(n + 1) for n in range(len(values))]
        return dict(zip(names, values, strict=True))
    return dict(NAMED_WEIGHT.findall(text))


def _weight_columns(
    source: Source, names: list[str], named: list[dict[str, str]], start: int, size: int
) -> dict[str, Array]:
    """The first event's weights, for every event; NaN where one is absent."""
    if not names:
        return {}
    lines = [
        " ".join([weights.get(name, "nan") for name in names]).replace("\n", " ")
        for weights in named or [{}] * size
    ]
    table = parse_lines(source, lines, range(len(names)), event_of_line([1] * size, start))
    return {NAMED_WEIGHT_PREFIX + name.strip(): x for name, x in zip(names, table.T, strict=True)}


def _cross_section(header: Header, sums: WeightSums, trials: float) -> dict[str, float | str]:
    stated_pb = header.cross_section_pb
    if stated_pb is None:
        # Sherpa's own definition: the weights in pb, summed, over the number of trials.
        return {"cross_section_pb": sums.total / trials} if trials and sums.total > 0 else {}
    # MadGraph's banner holds its final figure, which <init> gives only process by process.
    final_pb = header.integrated_weight_pb
    if final_pb and sums.events in header.event_counts and abs(final_pb / stated_pb - 1) < 1e-3:
        stated_pb = final_pb
    if doubt := doubt_about(
        stated_pb, sums, [*header.event_counts, trials] if trials else header.event_counts
    ):
        return {"cross_section_doubt": doubt}
    return {"cross_section_pb": stated_pb}
