"""Files that hold a histogram in place of events, read as they stand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.delimited import find_header, is_blank, split_line
from offaxis.events.readers.source import Source, listing

HEADER_WITHIN_LINES = 200
MOST_LINES = 1_000_000
# The columns of a table, in lower case and with _ between words.
ROLES = {
    "low": r"(bin_|mass_|m_?|x_?)?(low|lower|lo|min)(_edge)?(_[mgt]ev)?",
    "high": r"(bin_|mass_|m_?|x_?)?(high|upper|hi|max)(_edge)?(_[mgt]ev)?",
    "events": r"events|counts?|entries|candidates|contents?|sum_?w|n",
    "variance": r"(events_)?variances?|sum_?w2",
    "error": r"(events_|stat_)?(errors?|err|uncertainty)",
}
HEPDATA = "#:"  # starts its comments
OBSERVED = re.compile(r"\b(data|observed)\b", re.IGNORECASE)
ROOT_HISTOGRAM = re.compile(r"TH1[CSIFDL]")


@dataclass(frozen=True, eq=False)
class Histogram:
    lows: Array
    highs: Array
    values: Array
    variances: Array | None
    mass_label: str  # either may state a unit
    value_label: str
    lines: Sequence[int] = ()

    def place(self, index: int) -> str:
        return f"line {self.lines[index]}" if self.lines else f"bin {index + 1}"


@dataclass
class Block:
    """A header and the rows below it, by their line numbers."""

    header: list[str]
    title: str
    rows: dict[int, list[str]]


def is_histogram(source: Source) -> bool:
    if source.head(4) == b"root":
        return bool(_root_histograms(source))
    lines = next(source.chunks(), "").split("\n", HEADER_WITHIN_LINES)[:HEADER_WITHIN_LINES]
    return _is_hepdata(lines) or _table_header(source, lines) is not None


def read_histogram(source: Source) -> Histogram:
    if source.head(4) == b"root":
        return _read_root(source)
    every_line = (line for chunk in source.chunks() for line in chunk.splitlines())
    lines = list(islice(every_line, MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise source.error(f"over {MOST_LINES:,} lines, the limit for a histogram. Merge its bins.")
    if found := _table_header(source, lines[:HEADER_WITHIN_LINES]):
        return _read_table(source, lines, *found)
    if _is_hepdata(lines[:HEADER_WITHIN_LINES]):
        return _read_hepdata(source, lines)
    raise source.error("this is no histogram, unlike the dataset's first file. Keep them apart.")


def _role(source: Source, cell: str) -> str | None:
    for ours, theirs in source.columns.items():
        if theirs == cell and ours != "unit":
            cell = ours
    name = "_".join(re.findall(r"[a-z0-9]+", cell.lower()))
    return next((role for role, names in ROLES.items() if re.fullmatch(names, name)), None)


def _table_header(source: Source, lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
    worded = [
        line if re.search("[a-df-zA-DF-Z]", line) and line.isascii() else "" for line in lines
    ]
    printable = [line if line.replace("\t", " ").isprintable() else "" for line in worded]
    found = find_header(printable, lambda cell: _role(source, cell) is not None, least=2)
    if found and {"low", "high"} <= {_role(source, cell) for cell in found[2]}:
        return found
    return None


def _read_table(
    source: Source, lines: Sequence[str], index: int, delimiter: str, header: list[str]
) -> Histogram:
    roles = [_role(source, cell) for cell in header]
    for role in ("low", "high", "events"):
        if roles.count(role) != 1:
            raise source.error(
                f"{roles.count(role)} of the columns {listing(header)} can be the histogram's "
                f"`{role}`. Call its columns low_gev, high_gev and events.",
                f"line {index + 1}",
            )
    rows = {n: split_line(line, delimiter) for n, line in enumerate(lines[index + 1 :], index + 2)}
    # A row with no number for its low edge is a note or a total, unless its high edge is one.
    edges = roles.index("low"), roles.index("high")
    kept = {
        number: cells
        for number, cells in rows.items()
        if not is_blank(cells) and any(_is_number(c) for i, c in enumerate(cells) if i in edges)
    }
    for number, cells in kept.items():
        if any(cells[len(header) :]):
            problem = f"{len(cells)} cells under a header of {len(header)}. Fix the row."
            raise source.error(problem, f"line {number}")
    block = Block(header, "", kept)
    column = {role: _column(source, block, roles.index(role)) for role in ROLES if role in roles}
    variances = column["error"] ** 2 if "error" in column else column.get("variance")
    mapped = [ours for ours, theirs in source.columns.items() if theirs == header[edges[0]]]
    label = " ".join([header[edges[0]], *mapped])
    return Histogram(column["low"], column["high"], column["events"], variances, label, "", [*kept])


def _is_hepdata(lines: Sequence[str]) -> bool:
    marks = ("table_doi", "name:", "description:", "data_file:", "keyword")
    comments = [line[2:].strip() for line in lines if line.startswith(HEPDATA)]
    has_edges = any(re.search(r' LOW"?,.* HIGH"?,', line) for line in lines)
    return has_edges or any(comment.startswith(marks) for comment in comments)


def _read_hepdata(source: Source, lines: Sequence[str]) -> Histogram:
    block = _chosen_block(source, _hepdata_blocks(lines))
    header = block.header
    has_edges = len(header) > 3 and header[1].endswith(" LOW") and header[2].endswith(" HIGH")
    value = 3 if has_edges else 1
    after = header[value + 1 :]
    if len(header) < 2 or len(after) % 2 or not all(name.endswith(("+", "-")) for name in after):
        raise source.error(f"the table of {listing(header)} is no histogram of one variable.")
    # HEPData marks a value that is not given with a dash.
    block.rows = {n: cells for n, cells in block.rows.items() if cells[value:][:1] != ["-"]}
    values = _column(source, block, value)
    if has_edges:
        lows, highs = _column(source, block, 1), _column(source, block, 2)
    else:
        lows, highs = _around_centres(source, _column(source, block, 0))

    errors = range(value + 1, len(header), 2)
    statistical = [i for i in errors if re.search("stat|poisson", header[i].lower())]
    others = [i for i in errors if not re.search("sys|lumi", header[i].lower())]
    variances = None
    for i in statistical or others:
        up, down = (np.abs(_column(source, block, i + side, values)) for side in (0, 1))
        variances = ((up + down) / 2) ** 2 + (0 if variances is None else variances)
    return Histogram(lows, highs, values, variances, header[0], header[value], [*block.rows])


def _hepdata_blocks(lines: Sequence[str]) -> list[Block]:
    """Each dependent variable has a block, and the comments just above it qualify it."""
    blocks: list[Block] = []
    qualifiers: list[str] = []
    for number, line in enumerate(lines, 1):
        cells = split_line(line, ",")
        if line.startswith(HEPDATA):
            if not re.match(r"#: *(\w+|keyword \w+):", line):
                qualifiers.append(cells[-1])
        elif is_blank(cells):
            continue
        elif blocks and any(map(_is_number, cells)):
            blocks[-1].rows[number] = cells
        else:
            names = [c for c in cells[1:] if not c.endswith((" LOW", " HIGH", "+", "-"))]
            blocks.append(Block(cells, " ".join([*names, *qualifiers]), {}))
            qualifiers = []
    return [block for block in blocks if block.rows]


def _chosen_block(source: Source, blocks: list[Block]) -> Block:
    if not blocks:
        raise source.error("the HEPData table has no rows. Download it again.")
    if source.tree:
        chosen = [block for block in blocks if source.tree == block.title]
        chosen = chosen or [block for block in blocks if source.tree in block.title]
    else:
        chosen = blocks if len(blocks) == 1 else [b for b in blocks if OBSERVED.search(b.title)]
    if len(chosen) != 1:
        titles = listing([repr(block.title) for block in blocks])
        raise source.error(f"the table holds {titles}. Set `tree` to words that pick one.")
    return chosen[0]


def _around_centres(source: Source, centres: Array) -> tuple[Array, Array]:
    steps = np.diff(np.sort(centres))
    if not len(steps) or not np.allclose(steps, steps.mean(), rtol=0.05, atol=0):
        raise source.error(
            "the table gives no edges, and its masses are unevenly spaced. "
            "Write it as a table of low_gev, high_gev and events."
        )
    edges = centres.min() + steps.mean() * (np.arange(len(centres) + 1) - 0.5)
    rank = np.argsort(np.argsort(centres))
    return edges[rank], edges[rank + 1]


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?([.,]?\d[-+.,\de]*%?|inf(inity)?)", cell, re.IGNORECASE))


def _column(source: Source, block: Block, index: int, of: Array | None = None) -> Array:
    """`of` holds the values whose errors these are, which may be percentages or left out."""
    cells = [row[index] if index < len(row) else "" for row in block.rows.values()]
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", cell) for cell in with_comma):
        problem = f"the comma in '{with_comma[0]}' may mark decimals or thousands."
        raise source.error(f"{problem} Use decimal points, and no mark for thousands.")
    numbers = np.zeros(len(cells))
    for row, (line, cell) in enumerate(zip(block.rows, cells, strict=True)):
        text = cell.replace("−", "-").replace(",", ".")
        try:
            if of is not None and text.endswith("%"):
                numbers[row] = float(text[:-1]) / 100 * of[row]
            elif of is None or text not in ("", "-"):
                numbers[row] = float(text)
            if np.isnan(numbers[row]):
                raise ValueError(text)
        except ValueError:
            problem = f"'{cell[:40]}' in column '{block.header[index]}' is not a number."
            raise source.error(f"{problem} Give 0 for an empty bin.", f"line {line}") from None
    return numbers


def _root_histograms(source: Source) -> list[str]:
    """The TH1 that `tree` names; without it, every TH1 of a file that has no tree of events."""
    import uproot

    with source.decoding(Exception), uproot.open({source.path: None}) as file:
        classes = file.classnames(cycle=False)
    names = [name for name, kind in classes.items() if ROOT_HISTOGRAM.fullmatch(kind)]
    named = [name for name in names if name == source.tree]
    named = named or [name for name in names if name.rpartition("/")[2] == source.tree]
    has_events = any(re.search("Tree|Ntuple", kind, re.IGNORECASE) for kind in classes.values())
    return named or ([] if has_events else names)


def _read_root(source: Source) -> Histogram:
    import uproot

    names = _root_histograms(source)
    if len(names) != 1 or source.tree not in (None, names[0], names[0].rpartition("/")[2]):
        raise source.error(f"its histograms are {listing(names)}. Set `tree` to one of them.")
    with source.decoding(Exception), uproot.open({source.path: None}) as file:
        histogram: Any = file[names[0]]
        edges, values = histogram.axis().edges().astype(float), histogram.values().astype(float)
        # Without Sumw2, ROOT makes up the errors from the contents.
        variances = histogram.variances().astype(float) if histogram.weighted else None
        labels = [str(histogram.member(axis).member("fTitle")) for axis in ("fXaxis", "fYaxis")]
    return Histogram(edges[:-1], edges[1:], values, variances, labels[0], labels[1])
