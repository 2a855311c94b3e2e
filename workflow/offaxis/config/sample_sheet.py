"""The user's sample sheet, read and checked before any job runs."""

import csv
import difflib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Literal

import pydantic
from pydantic import Field

from offaxis.config.files import require_file
from offaxis.config.samples import Check, Point, Role, Sample
from offaxis.config.sheet_files import locate, refuse_repeats
from offaxis.config.study import operator_name
from offaxis.config.validation import adapter
from offaxis.errors import InputError
from offaxis.events.readers.delimited import find_header, is_blank, split_line


@dataclass(frozen=True)
class Row:
    sqrt_s_tev: Annotated[float, Field(gt=0, le=200)]
    role: Role
    path: str
    operator: list[Annotated[str, Field(max_length=60)]] | None = None
    coefficient: list[Annotated[float, Field(allow_inf_nan=False)]] | None = None
    cross_section_pb: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    weight: str | None = None
    process: str | None = None
    detector: Literal["builtin", "none"] | None = None
    particle: list[Literal["photon", "electron", "muon", "tau", "jet", "missing"]] | None = None
    columns: dict[str, str] | None = None
    tree: str | None = None
    unchecked: list[Check] | None = None


COLUMNS = [field.name for field in fields(Row)]
REQUIRED = ("sqrt_s_tev", "role", "path")
NUMBERS = ("sqrt_s_tev", "coefficient", "cross_section_pb")
CHOICES = ("role", "detector")
LISTS = ("particle", "unchecked")
MUST_BE = {
    "sqrt_s_tev": "the collision energy in TeV, above 0 and at most 200",
    "role": "training, signal, scan, background or observed",
    "path": "a file, glob or folder of events, relative to the sheet or to the working folder",
    "operator": "the name of the operator, of at most 60 characters; or one for each coefficient",
    "coefficient": "the operator's coefficient in this sample, 0 for the Standard Model",
    "cross_section_pb": "the whole sample's cross section in pb, before any selection, above 0",
    "detector": "builtin or none",
    "particle": "photon, electron, muon, tau, jet or missing; or one of these for each particle",
    "columns": "pairs of our name and the file's, as in jet=KTjet; unit=MeV",
    "unchecked": "one or more of energy, cuts, cross_section, coefficient and weights",
}
LARGEST_BYTES = 5_000_000
EMPTY = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
# Ignoring a column that is meant to scale a sample would give wrong limits. Others are notes.
MEANT_TO_COUNT = re.compile(r"cross|^xs|sigma|factor|scale|lumi|coef|weight|wgt|^units?$")
# `jet=KTjet; px=p x` as on the command line, or `{jet: KTjet, px: p x}` as in the config.
NEXT_PAIR = re.compile(r"[\s;,]+(?=['\"]?\w+['\"]?\s*(?:=|:(?!:)))")
PAIR = re.compile(r"['\"]?(\w+)['\"]?\s*[=:]\s*['\"]?(.+?)['\"]?")


def read_sample_sheet(path: Path) -> list[Sample]:
    lines = _read_lines(path)
    found = find_header(lines[:200], lambda cell: _column_name(cell) in COLUMNS, least=2)
    if not found:
        raise InputError(
            f"{path}: found no header. A sample sheet is a TSV or CSV text file with at least the "
            "columns sqrt_s_tev, role and path; `offaxis init` writes one to start from."
        )
    index, delimiter, header = found
    names = _check_header(header, f"{path}, line {index + 1}")
    rows = {}
    for number, line in enumerate(lines[index + 1 :], index + 2):
        # Editors turn tabs into spaces.
        cells = split_line(line, " " if delimiter == "\t" and "\t" not in line else delimiter)
        if is_blank(cells) or cells == header:
            continue
        place = f"{path}, line {number}"
        if line.count('"') % 2 and re.search(rf'(^|{re.escape(delimiter)}) *"[^"]*$', line):
            raise InputError(f"{place}: a quote is not closed. Keep each cell on one line.")
        cells = cells[: next((i for i, x in enumerate(cells) if x.startswith("# ")), len(cells))]
        if any(cells[len(names) :]):
            raise InputError(
                f"{place}: {len(cells)} cells under a header of {len(names)}. Put one separator "
                "between cells, and quotes around a cell that holds one."
            )
        rows[place] = {
            name: cell
            for name, cell in zip(names, cells, strict=False)
            if name in COLUMNS
            and (cell.lower() not in EMPTY or (name, cell.lower()) == ("detector", "none"))
        }
    if not rows:
        raise InputError(f"{path}: no samples under the header. Add a row for each file.")
    numbers = [row[name] for row in rows.values() for name in row if name in NUMBERS]
    listed = [_to_sample(row, place, numbers) for place, row in rows.items()]
    samples = [
        replace(row, path=str(file)) for row in listed for file in locate(path, row.path, row.place)
    ]
    refuse_repeats(samples)
    return samples


def _read_lines(path: Path) -> list[str]:
    require_file(path)
    if path.stat().st_size > LARGEST_BYTES:
        raise InputError(f"{path}: over 5 MB, the limit for a sample sheet. Is it the right file?")
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), errors="replace").replace("\0", "")
    return [line[: csv.field_size_limit()] for line in text.splitlines()]


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", cell.lower().replace("√", "sqrt ")))


def _check_header(header: Sequence[str], place: str) -> list[str]:
    names = [_column_name(cell) for cell in header]
    for cell, name in zip(header, names, strict=True):
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f"{place}: the column {name} appears twice. Remove one.")
        absent = set(COLUMNS) - set(names) - {"unchecked"}  # `checked` is a column of notes
        close = difflib.get_close_matches(name, absent, 1, 0.7)
        if name not in COLUMNS and (close or MEANT_TO_COUNT.search(name)):
            hint = f"Did you mean {close[0]}?" if close else "Remove it, or name it `notes`."
            raise InputError(
                f"{place}: unknown column '{cell}'. {hint} The columns are {', '.join(COLUMNS)}."
            )
    if lacking := [name for name in REQUIRED if name not in names]:
        raise InputError(f"{place}: the header lacks the column {lacking[0]}. Add it.")
    return names


def _number(cell: str, others: Sequence[str], place: str) -> float | str:
    """The value, or the text if it is none. A sheet's other numbers may show what a mark means."""
    text = cell.replace("−", "-")
    grouped = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
    if re.fullmatch(grouped, text):
        clear = "".join(other for other in others if not re.fullmatch(grouped, other))
        if ("," in text and ("," not in clear or "." in clear)) or ("." in text and "," in clear):
            raise InputError(
                f"{place}: the mark in '{cell}' may stand for decimals or thousands. "
                "Use decimal points throughout, and no marks for thousands."
            )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return cell
    return value if math.isfinite(value) else cell


def _to_sample(cells: Mapping[str, str], place: str, numbers: list[str]) -> Sample:
    def refuse(name: str) -> InputError:
        found = f"'{cells[name]}'" if name in cells else "empty"
        return InputError(f"{place}: {name} is {found}. It must be {MUST_BE[name]}.")

    values: dict[str, object] = dict(cells)
    for name, cell in cells.items():
        if name in CHOICES:
            values[name] = cell.lower()
        elif name in LISTS:
            values[name] = re.findall(r"[^\s;,\[\]'\"]+", cell.lower())
        elif name == "columns":
            values[name] = _pairs(cell)
        elif name in NUMBERS and name != "coefficient":
            values[name] = _number(cell, numbers, place)
    operators, coefficients = _split_point(cells.get("operator", ""), cells.get("coefficient", ""))
    values.update(
        operator=operators, coefficient=[_number(x, numbers, place) for x in coefficients]
    )
    try:
        row = adapter(Row).validate_python(values)
    except pydantic.ValidationError as failure:
        raise refuse(str(failure.errors()[0]["loc"][0])) from None
    names, sizes = list(map(operator_name, row.operator or [])), row.coefficient or []
    point: Point = {}
    if row.role == "scan" and not sizes:
        raise refuse("coefficient")
    if row.role == "signal" or (row.role == "scan" and (names or any(sizes))):
        sizes = sizes or [1.0]
        if len(set(names)) != len(sizes):
            raise refuse("operator")
        point = dict(zip(names, sizes, strict=True))
    elif any(sizes):
        raise InputError(
            f"{place}: a {row.role} row cannot have a coefficient other than 0. "
            "Clear it, or make the role scan."
        )
    return Sample(
        row.sqrt_s_tev,
        row.role,
        row.path,
        point,
        row.cross_section_pb,
        row.weight,
        row.process,
        row.detector,
        list(row.particle or []),
        row.columns or {},
        row.tree,
        row.unchecked or [],
        listed_as=" ".join(filter(None, [row.path, row.tree])) if row.role == "background" else "",
        place=place,
    )


def _pairs(cell: str) -> dict[str, str] | str:
    """The mapping, or the text if it is none."""
    found = [PAIR.fullmatch(text) for text in NEXT_PAIR.split(cell.strip("{} ;,"))]
    pairs = {pair[1]: pair[2] for pair in found if pair}
    return pairs if len(pairs) == len(found) else cell


def _split_point(operators: str, coefficients: str) -> tuple[list[str], list[str]]:
    """A row sets several coefficients as `T0 T2` and `0.02 -0.04`, or with commas or semicolons."""
    names = re.split(r"[\s;,]+", operators)
    # A bare comma may be a decimal mark, so it separates only where nothing else does.
    for separator in (r"[;,]?\s+|;", ","):
        sizes = re.split(separator, coefficients)
        # O_T,0 is one name.
        if len(sizes) == len(names) > 1 and operator_name(operators) == operators:
            return names, sizes
    return [operators] if operators else [], [coefficients] if coefficients else []
