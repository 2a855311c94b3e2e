"""The headline results, for the report and for the terminal.

Only the standard library is used, as this also runs inside Snakemake's own process.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

SUMMARY = "summary.json"  # of each study and dataset
TERMINAL_ROWS = 12


@dataclass(frozen=True)
class Finding:
    title: str
    summary: str
    source: str
    legend: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    brief_columns: Sequence[int] = ()  # those that fit a terminal
    warnings: Sequence[str] = ()
    figures: Sequence[str] = ()  # with which the report opens, after this finding's table


def save_findings(path: Path, findings: Iterable[Finding]) -> None:
    text = json.dumps(list(map(asdict, findings)), ensure_ascii=False, indent=1)
    path.write_text(text, encoding="utf-8")


def find_all(results: Iterable[Path]) -> list[Finding]:
    """From the summaries among these files: others may be out of date."""
    summaries = [path for path in results if path.name == SUMMARY]
    return [Finding(**fields) for path in summaries for fields in json.loads(path.read_bytes())]


def headlines(results: Iterable[Path]) -> str:
    return "\n".join(map(as_text, find_all(results)))


def as_text(finding: Finding) -> str:
    lines = ["", f"{finding.title} ({finding.source})", f"  {finding.summary}"]
    lines += [f"  Warning: {warning}" for warning in finding.warnings]
    if finding.rows:
        columns = finding.brief_columns or range(len(finding.header))
        table = [[row[i] for i in columns] for row in [finding.header, *finding.rows]]
        table = table[: TERMINAL_ROWS + 1]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines.append(f"  {finding.legend}")
        lines += [
            "    " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in table
        ]
        if (more := len(finding.rows) - TERMINAL_ROWS) > 0:
            lines.append(f"    and {more} more rows")
    return "\n".join(lines)
