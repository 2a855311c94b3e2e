"""Tables of text as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Sequence

DELIMITERS = (",", "\t", ";", "|", " ")
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


def split_line(line: str, delimiter: str) -> list[str]:
    """A line's cells, trimmed. Any run of blanks counts as one when the delimiter is a space."""
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def find_header(
    lines: Sequence[str], is_name: Callable[[str], bool], least: int
) -> tuple[int, str, list[str]] | None:
    """The index, delimiter and cells of the line with the most known names, if it has enough."""
    best, found = (least - 1, True), None
    for index, line in enumerate(lines):
        if len(line) > csv.field_size_limit():
            continue
        for delimiter in DELIMITERS:
            cells = split_line(line.lstrip("#"), delimiter)
            # A comment may describe the columns; it is the header only if nothing else is.
            score = (sum(map(is_name, cells)), not line.startswith("#"))
            if score > best:
                best, found = score, (index, delimiter, cells)
    return found


def is_blank(cells: Sequence[str]) -> bool:
    """An empty row or a comment."""
    if not any(cells):
        return True
    return cells[0].startswith("#") and not (cells[1:] and SPREADSHEET_ERROR.fullmatch(cells[0]))
