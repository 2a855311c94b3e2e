"""The user's sample sheet, read and checked before any job runs."""

import csv
import difflib
import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jsonschema

from offaxis.errors import InputError
from offaxis.events.readers.delimited import find_header, is_blank, split_line
from offaxis.pipeline.configuration import read_yaml
from offaxis.pipeline.conversions import exists, require_file, typed_path
from offaxis.pipeline.locations import WORKFLOW_ROOT
from offaxis.pipeline.samples import Sample

SCHEMA = read_yaml(WORKFLOW_ROOT / "workflow/schemas/samples.schema.yaml")
COLUMNS = SCHEMA["properties"]
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
LARGEST_BYTES = 5_000_000
EMPTY = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
# Ignoring a column that is meant to scale a sample would give wrong limits. Others are notes.
MEANT_TO_COUNT = re.compile(r"cross|^xs|sigma|factor|scale|lumi|coef|weight|wgt")
KNOWN_OPERATOR = re.compile(r"[ofl]?[_ {]*t[_, ]*(\d)\}?", re.IGNORECASE)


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
            if name in COLUMNS and (cell.lower() not in EMPTY or _is_choice(name, cell))
        }
    if not rows:
        raise InputError(f"{path}: no samples under the header. Add a row for each file.")
    numbers = [row[name] for row in rows.values() for name in row if _is_number(name)]
    samples = [_to_sample(path, row, place, numbers) for place, row in rows.items()]
    _refuse_repeats(samples)
    return samples


def operator_name(text: str) -> str:
    """T0 for t0, O_T0 or FT0; any other name as it is."""
    known = KNOWN_OPERATOR.fullmatch(text)
    return f"T{known[1]}" if known else text


def _read_lines(path: Path) -> list[str]:
    require_file(path)
    if path.stat().st_size > LARGEST_BYTES:
        raise InputError(f"{path}: over 5 MB, the limit for a sample sheet. Is it the right file?")
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), errors="replace").replace("\0", "")
    return [line[: csv.field_size_limit()] for line in text.splitlines()]


def _column_name(cell: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", cell.lower().replace("√", "sqrt ")))


def _is_number(name: str) -> bool:
    return bool(COLUMNS[name].get("type") == "number")


def _is_choice(name: str, cell: str) -> bool:
    return cell.lower() in COLUMNS[name].get("enum", ())


def _check_header(header: Sequence[str], place: str) -> list[str]:
    names = [_column_name(cell) for cell in header]
    for cell, name in zip(header, names, strict=True):
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f"{place}: the column {name} appears twice. Remove one.")
        close = difflib.get_close_matches(name, set(COLUMNS) - set(names), 1, 0.7)
        if name not in COLUMNS and (close or MEANT_TO_COUNT.search(name)):
            hint = f"Did you mean {close[0]}?" if close else "Remove it, or name it `notes`."
            raise InputError(
                f"{place}: unknown column '{cell}'. {hint} The columns are {', '.join(COLUMNS)}."
            )
    if lacking := [name for name in SCHEMA["required"] if name not in names]:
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


def _to_sample(sheet: Path, cells: Mapping[str, str], place: str, numbers: list[str]) -> Sample:
    row: dict[str, Any] = dict(cells)
    for name, cell in cells.items():
        if _is_number(name):
            row[name] = _number(cell, numbers, place)
        elif _is_choice(name, cell):
            row[name] = cell.lower()
    required = [*SCHEMA["required"]]
    if row.get("role") == "scan":
        required.append("coefficient")
    if row.get("role") == "signal" or (row.get("role") == "scan" and row.get("coefficient")):
        required.append("operator")
    wrong = [str(error.path[0]) for error in VALIDATOR.iter_errors(row) if error.path]
    for name in wrong + [name for name in required if name not in row]:
        found = f"'{cells[name]}'" if name in cells else "empty"
        raise InputError(f"{place}: {name} is {found}. It must be {COLUMNS[name]['description']}.")
    if row.get("coefficient") and row["role"] not in ("scan", "signal"):
        raise InputError(
            f"{place}: a {row['role']} row cannot have a coefficient other than 0. "
            "Clear it, or make the role scan."
        )
    if "operator" in row:
        row["operator"] = operator_name(row["operator"])
    if row["role"] not in ("scan", "signal"):
        row.update(operator=None, coefficient=None)
    return Sample(**{**row, "path": _locate(sheet, row["path"], place)}, place=place)


def _locate(sheet: Path, text: str, place: str) -> str:
    typed = typed_path(text)
    there = [path for path in (sheet.parent / typed, typed) if exists(path)]
    if not there:
        raise InputError(
            f"{place}: found no file '{text}', beside the sheet or from {Path.cwd()}. "
            "Check the path."
        )
    if not there[0].samefile(there[-1]):
        raise InputError(
            f"{place}: '{text}' is one file beside the sheet and another in the working folder. "
            "Give its full path."
        )
    try:
        require_file(there[0])
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return str(there[0])


def _refuse_repeats(samples: Sequence[Sample]) -> None:
    """A file counts once at a point, and stands for one coefficient under each of its weights."""
    first: dict[tuple[Any, ...], Sample] = {}
    for sample in samples:
        file = (sample.sqrt_s_tev, sample.role, Path(sample.path).resolve())
        keys = {
            (*file, "point", sample.operator, sample.coefficient): "would count twice",
            (*file, "weight", sample.operator, sample.weight): "cannot be two samples",
        }
        for key, problem in keys.items():
            if (earlier := first.setdefault(key, sample)) is not sample:
                raise InputError(
                    f"{sample.place}: {sample.path} is listed already ({earlier.place}) and "
                    f"{problem}. Remove one row, or correct its path, coefficient or weight."
                )
