"""The headline results, read from the result tables, for the report and for the terminal.

Only the standard library is used, as this also runs inside Snakemake's own process.
"""

import csv
import math
import re
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Row = Mapping[str, str]
Reader = Callable[[Path], list[Row]]

FIGURES = Path("results/triphoton/figures")
PAPER_METHOD = "pca"
BOUND = "ceiling"  # a bound on all methods, and not one that an experiment could use
EVIDENCE_SIGMA = 3.0
TERMINAL_ROWS = 12


@dataclass(frozen=True)
class Finding:
    title: str
    summary: str
    source: Path
    legend: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    brief_columns: Sequence[int] = ()  # those that fit a terminal


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return [{key: as_typed(cell) for key, cell in row.items()} for row in csv.DictReader(file)]


def as_typed(cell: str) -> str:
    """Without the quote that keeps a spreadsheet from running the text."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def find_all(results: Iterable[Path]) -> list[Finding]:
    """Read only these tables and those behind these figures: others may be out of date."""
    current = dict.fromkeys(
        path.with_suffix(".csv") for path in results if path.suffix in (".csv", ".png")
    )

    def read(path: Path) -> list[Row]:
        return read_rows(path) if path in current and path.exists() else []

    readers = {
        ("triphoton", "limits.csv"): expected_limits,
        ("triphoton", "observed.csv"): observed_limits,
        ("triphoton", "sm_test.csv"): sm_test,
        ("search", "bumps.csv"): bumps,
    }
    tables = [path for path in current if path.exists()]
    return [
        reader(path, read)
        for key, reader in readers.items()
        for path in tables
        if (path.parts[1], path.name) == key and path.parent != FIGURES
    ]


def headlines(results: Iterable[Path]) -> str:
    """The findings as plain text."""
    lines = []
    for finding in find_all(results):
        lines += ["", f"{finding.title} ({finding.source})", f"  {finding.summary}"]
        if finding.rows:
            columns = finding.brief_columns or range(len(finding.header))
            table = [[row[i] for i in columns] for row in [finding.header, *finding.rows]]
            table = table[: TERMINAL_ROWS + 1]
            widths = [max(map(len, column)) for column in zip(*table, strict=True)]
            lines.append(f"  {finding.legend}")
            lines += ["    " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
            if (more := len(finding.rows) - TERMINAL_ROWS) > 0:
                lines.append(f"    and {more} more rows")
    return "\n".join(lines)


def _ranges(row: Row) -> list[tuple[float, float]]:
    """The allowed ranges from `lower` to `upper`, around any gaps."""
    inner = re.findall(r"[^\s,\[\]]+", row.get("gaps", "").replace("none", ""))
    ends = [float(end) for end in (row["lower"], *inner, row["upper"])]
    return list(zip(ends[::2], ends[1::2], strict=True))


def _interval(row: Row | None) -> str:
    if row is None:
        return "–"
    if (ranges := _ranges(row)) == [(-math.inf, math.inf)]:
        return "no limit"
    mark = "" if row.get("further_ranges", "none") == "none" else " †"
    return " ∪ ".join(f"[{lower:.3g}, {upper:.3g}]" for lower, upper in ranges) + mark


def _by_method(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """A row for each energy, luminosity and operator, with a column for each method."""
    methods = list(dict.fromkeys(row["method"] for row in rows))
    points: dict[tuple[str, ...], dict[str, Row]] = {}
    for row in rows:
        point = (row["sqrt_s_tev"], row["luminosity_per_ab"], row["operator"])
        points.setdefault(point, {})[row["method"]] = row
    cells = [
        [*point, *(_interval(of.get(name)) for name in methods)] for point, of in points.items()
    ]
    return ["√s, TeV", "L, ab⁻¹", "operator", *methods], cells


def _brief_columns(header: Sequence[str], best: str) -> list[int]:
    return [index for index, name in enumerate(header) if index < 3 or name in (PAPER_METHOD, best)]


def _legend(what: str, rows: Sequence[Row]) -> str:
    units = {
        "TeV⁻⁴" if re.fullmatch(r"T\d", row["operator"]) else "your coefficients' units"
        for row in rows
    }
    text = f"{what}, in {' or '.join(sorted(units))}."
    errors = [
        abs(float(row[f"{side}_error"]) / float(row[side]))
        for row in rows
        for side in ("lower", "upper")
        if row.get(f"{side}_error") and 0 < abs(float(row[side])) < math.inf
    ]
    if errors:
        text += f" Monte Carlo errors: median {statistics.median(errors):.1%}"
        text += f", largest {max(errors):.1%}."
    if any("†" in _interval(row) for row in rows):
        text += " †: the file lists a further allowed range."
    return text


def expected_limits(path: Path, read: Reader) -> Finding:
    plain = [row for row in read(path) if row["systematics"] == "none"]
    level = min((float(row["significance"]) for row in plain), key=lambda x: abs(x - 2), default=2)
    rows = [row for row in plain if float(row["significance"]) == level]
    header, cells = _by_method(rows)
    best, summary = _best_method(read(path.with_name("ranking.csv")))
    if all(_interval(row) == "no limit" for row in rows):
        summary = "No method sets a limit."
    summary += _against_lhc(read(FIGURES / "limits.csv"), best)
    legend = _legend(f"Expected intervals at S = {level:g} without systematics", rows)
    brief = _brief_columns(header, best)
    return Finding("Expected limits", summary, path, legend, header, cells, brief)


def _best_method(ranking: Sequence[Row]) -> tuple[str, str]:
    """The highest gain among the methods that set a limit at the most points, and a sentence."""
    rows = [r for r in ranking if r["systematics"] == "none" and r["method"] != BOUND]
    if not rows:
        return PAPER_METHOD, "The methods were not ranked."
    best = max(rows, key=lambda row: (int(row["points"]), float(row["luminosity_gain"])))
    method, gain = best["method"], float(best["luminosity_gain"])
    if gain <= 1:
        return PAPER_METHOD, f"No method improves on the paper's cut, {PAPER_METHOD}, on average."
    if math.isinf(gain):
        return method, f"The method {method} sets limits where the paper's cut sets none."
    return method, (
        f"The best method, {method}, matches the paper's cut, {PAPER_METHOD}, with "
        f"{gain:.2f} ± {float(best['luminosity_gain_error']):.2f} times less luminosity "
        "(geometric mean over energies and operators)."
    )


def _against_lhc(widths: Sequence[Row], method: str) -> str:
    tighter = [
        float(row["half_width"] or "inf") < float(row["lhc_half_width"])
        for row in widths
        if row["method"] == method and math.isfinite(float(row.get("lhc_half_width") or "nan"))
    ]
    if not tighter:
        return ""
    return f" {sum(tighter)} of the {len(tighter)} intervals of {method} beat the LHC's."


def observed_limits(path: Path, read: Reader) -> Finding:
    rows = [row for row in read(path) if row["systematics"] == "default"]
    outside = {
        f"{row['operator']} at {row['sqrt_s_tev']} TeV": None
        for row in rows
        if not any(lower <= 0 <= upper for lower, upper in _ranges(row))
    }
    summary = "Every method allows the Standard Model."
    if outside:
        summary = (
            f"The Standard Model is outside some method's interval for {', '.join(outside)}; "
            "chance does that to one interval in twenty."
        )
    legend = _legend("Observed 95% intervals with systematics", rows)
    header, cells = _by_method(rows)
    brief = _brief_columns(header, _best_method(read(path.with_name("ranking.csv")))[0])
    return Finding("Observed limits", summary, path, legend, header, cells, brief)


def sm_test(path: Path, read: Reader) -> Finding:
    tests = [
        f"At {row['sqrt_s_tev']} TeV, {row['observed_events']} events against "
        f"{float(row['sm_events']):.1f} expected: p = {float(row['p_value']):.2g} "
        f"± {float(row['p_value_error']):.1g} with systematics"
        + ("." if row["note"] == "ok" else f" ({row['note']}).")
        for row in read(path)
        if row["systematics"] == "default"
    ]
    return Finding("Test of the Standard Model", " ".join(tests), path)


def bumps(path: Path, read: Reader) -> Finding:
    title = f"Search in {path.parent.name}"
    rows = [row for row in read(path) if float(row["global_sigma"]) >= EVIDENCE_SIGMA]
    rows.sort(key=lambda row: (bool(row["known_as"]), float(row["mass_gev"])))
    channels = read(path.with_name("channels.csv"))
    if not rows and not any(row["status"] == "searched" for row in channels):
        return Finding(title, "Too few events to search for bumps.", path)
    known = list(dict.fromkeys(row["known_as"] for row in rows if row["known_as"]))
    new = [
        f"{float(row['mass_gev']):.3f} GeV ({float(row['global_sigma']):.1f}σ)"
        for row in rows
        if not row["known_as"]
    ]
    summary = f"No unknown state above a global {EVIDENCE_SIGMA:g}σ."
    if new:
        summary = f"Unknown state{'s' * (len(new) > 1)} at {', '.join(new)}."
    if known:
        summary += f" Known states found: {', '.join(known)}."
    header = ["state", "mass, GeV", "channel", "excess", "local σ", "global σ"]
    cells = [
        [
            row["known_as"] or "unknown",
            _with_error(row["mass_gev"], row.get("mass_error_gev")),
            row["channel"],
            _with_error(row["excess"], row.get("excess_error")),
            *(f"{float(row[name]):.1f}" for name in ("local_sigma", "global_sigma")),
        ]
        for row in rows
    ]
    return Finding(
        title, summary, path, f"Bumps above a global {EVIDENCE_SIGMA:g}σ.", header, cells
    )


def _with_error(value: str, error: str | None) -> str:
    """Rounded to the error's second digit."""
    if not error or not 0 < float(error) < math.inf:
        return f"{float(value):.5g}"
    decimals = max(1 - math.floor(math.log10(float(error))), 0)
    return f"{float(value):.{decimals}f} ± {float(error):.{decimals}f}"
