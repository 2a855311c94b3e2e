"""Events in CSV and its relatives. Arrow reads tidy text; Python reads, or explains, the rest."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.csv

from offaxis.events.readers.columns import read_table
from offaxis.events.readers.delimited import find_header, is_blank, split_line
from offaxis.events.readers.layout import names_momentum
from offaxis.events.readers.rows import Rows, Table
from offaxis.events.readers.source import Source
from offaxis.events.table import Events

HEADER_WITHIN_LINES = 200
NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,\deE]*")
LIST = re.compile(r"\[|\{|\(|c\(|array\(")
BOOLEANS = {"true": 1.0, "false": 0.0}
EMPTY = ("", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal_mark: str
    header: list[str]
    used: dict[str, int]  # the place of each column that is read


def read(source: Source) -> Iterator[Events]:
    source.metadata.update(format="CSV", level="reconstructed")
    chunks = source.chunks()
    text = next(chunks, "")
    lines = text.split("\n", HEADER_WITHIN_LINES)
    worded = [line if re.search("[a-df-zA-DF-Z]", line) else "" for line in lines[:-1] or lines]
    found = find_header(worded, lambda cell: names_momentum(source, cell), least=2)
    if not found:
        raise source.error(
            "this is not LHE, HepMC, LHCO, STARlight, ROOT or Parquet, nor a table whose header "
            "names momenta (px1, py1, pz1 or pt1, eta1, phi1). Check the file, or map its names "
            f"with `columns`. It begins {text.lstrip()[:100].partition(chr(10))[0]!r}."
        )
    index, delimiter, header = found
    sample = [split_line(line, delimiter) for line in lines[index + 1 : HEADER_WITHIN_LINES]]
    sample = [row for row in sample if not is_blank(row) and row != header]
    _refuse_lists(source, header, sample)
    if _has_row_names(header, sample):
        header = ["", *header]

    def dialect_for(names: Sequence[str]) -> Dialect:
        used = {name: header.index(name) for name in names}
        cells = [row[place] for row in sample for place in used.values() if place < len(row)]
        return Dialect(delimiter, _decimal_mark(source, cells), header, used)

    def batches(names: Sequence[str]) -> Iterator[Rows]:
        dialect, line = dialect_for(names), index + 2
        for chunk in chain(["\n".join(lines[index + 1 :])], chunks):
            encoded = chunk.encode()
            try:
                yield _read_tidy(encoded, dialect)
            except pa.ArrowInvalid:
                yield _read_untidy(source, chunk, dialect, line)
            line += int(np.count_nonzero(np.frombuffer(encoded, np.uint8) == ord("\n")))

    def first_rows(names: Sequence[str]) -> Rows:
        head = "\n".join(lines[index + 1 : HEADER_WITHIN_LINES])
        return _read_untidy(source, head, dialect_for(names), index + 2)

    texts = {
        name
        for row in sample
        for name, cell in zip(header, row, strict=False)
        if cell not in EMPTY and cell.lower() != "nan" and not NUMBER.fullmatch(cell)
    }
    return read_table(source, Table(header, (), texts, batches, first_rows))


def _refuse_lists(source: Source, header: list[str], sample: list[list[str]]) -> None:
    for row in sample:
        for name, cell in zip(header, row, strict=False):
            if LIST.match(cell) and names_momentum(source, name):
                raise source.error(
                    f"the cells of '{name}' hold lists, such as '{cell[:30]}', which CSV may have "
                    "shortened or rounded. Save the table as Parquet, or with a row a particle."
                )


def _has_row_names(header: list[str], sample: list[list[str]]) -> bool:
    """R writes each row's name before it, and nothing above them in the header."""
    is_wider = all(len(row) == len(header) + 1 for row in sample) and any(x[-1] for x in sample)
    names = [row[0] for row in sample]
    are_names = len(set(names)) == len(names) and not any(re.search(r"\d[.,]\d", x) for x in names)
    return is_wider and are_names


def _decimal_mark(source: Source, cells: list[str]) -> str:
    with_comma = [cell for cell in cells if "," in cell]
    if len(with_comma) <= sum("." in cell for cell in cells):
        return "."
    if all(re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", cell) for cell in with_comma):
        raise source.error(
            f"the comma in '{with_comma[0]}' may mark decimals or thousands. Use decimal points."
        )
    return ","


def _read_tidy(text: bytes, dialect: Dialect) -> Rows:
    places = {name: str(place) for name, place in dialect.used.items()}
    if b"#" in text:
        raise pa.ArrowInvalid("a row may be commented out")
    if dialect.delimiter == " ":
        text = b"\n".join([b" ".join(line.split()) for line in text.split(b"\n")])
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(len(dialect.header)))),
            use_threads=False,
            block_size=len(text) + 1,
        ),
        pyarrow.csv.ParseOptions(delimiter=dialect.delimiter),
        pyarrow.csv.ConvertOptions(
            include_columns=list(places.values()),
            column_types=dict.fromkeys(places.values(), pa.float64()),
            null_values=EMPTY,
            decimal_point=dialect.decimal_mark,
        ),
    )
    if not len(table):
        raise pa.ArrowInvalid("no rows")
    # Unlike Arrow's to_numpy, a tensor does not import pandas, which would triple the start-up.
    batch = table.combine_chunks().to_batches()[0]
    matrix = np.asarray(batch.to_tensor(null_to_nan=True, row_major=False)).T
    if np.isnan(matrix).all(axis=0).any():
        # Only the other cells tell an event without particles from an empty row.
        raise pa.ArrowInvalid("a row may be empty")
    return Rows(dict(zip(places, matrix, strict=True)))


def _read_untidy(source: Source, text: str, dialect: Dialect, first_line: int) -> Rows:
    rows, width = [], len(dialect.header)
    for number, line in enumerate(text.split("\n"), first_line):
        place = f"line {number}"
        try:
            cells = split_line(line, dialect.delimiter)
        except csv.Error as error:
            raise source.error(f"not a row of a table ({error}). Remove it.", place) from None
        if is_blank(cells) or cells == dialect.header:
            continue
        # Empty cells at the end of a row may be left out, but a last row may have been cut.
        cut = len(cells) < width and "\n" not in text and dialect.header[-1]
        if any(cells[width:]) or cut:
            raise source.error(
                f"{len(cells)} cells under a header of {width}. "
                + ("The file seems truncated; copy it again." if cut else "Fix the row."),
                place,
            )
        cells += [""] * (width - len(cells))
        row = []
        for name, index in dialect.used.items():
            try:
                row.append(_number(cells[index], dialect.decimal_mark))
            except ValueError:
                raise source.error(
                    f"'{cells[index][:40]}' in column '{name}' is not a number. Write plain "
                    f"numbers with '{dialect.decimal_mark}' for decimals, or remove the row.",
                    place,
                ) from None
        if np.isnan(row).all() and not any(map(NUMBER.fullmatch, cells)):
            continue  # a note below the table
        rows.append(row)
    matrix = np.array(rows).reshape(-1, len(dialect.used)).T
    return Rows(dict(zip(dialect.used, matrix, strict=True)))


def _number(cell: str, decimal_mark: str) -> float:
    if cell in EMPTY:
        return np.nan
    if cell.lower() in BOOLEANS:
        return BOOLEANS[cell.lower()]
    if decimal_mark == "," and "." in cell:
        raise ValueError(cell)
    return float(cell.replace(decimal_mark, ".").replace("−", "-"))
