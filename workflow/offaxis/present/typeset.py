"""The limit tables and the paper's appendix, as Markdown and as LaTeX."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from offaxis.limits.summary import conservative

SIMULATION_NOTE = (
    "The simulation is at tree level. It leaves out initial-state radiation, higher orders and "
    "every background but the process itself and the sheet's background rows."
)
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "√": r"$\surd$",
    "−": "$-$",
    "∪": r"$\cup$",
    "Λ": r"$\Lambda$",
    "[": "{[}",  # after a line break, a bracket would open an optional argument
    "*": "{*}",
    **{character: "\\" + character for character in "&%$#_{}"},
}
_RAISED, _PLAIN = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"


@dataclass(frozen=True)
class Table:
    """Plain Unicode text throughout, escaped for each format as it is written."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def write_tables(tables: Sequence[Table], markdown: Path, latex: Path) -> None:
    markdown.write_text("\n".join(map(_to_markdown, tables)), encoding="utf-8")
    latex.write_text("\n".join(map(_to_latex, tables)), encoding="utf-8")


def _to_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_|<>$&~]|\](?=[(\[]))", r"\\\1", " ".join(text.split()))

    lines = [table.header, ["---"] * len(table.header), *table.rows]
    body = "".join(f"| {' | '.join(map(escape, line))} |\n" for line in lines)
    return f"{escape(table.caption)}\n\n{body}"


def _to_latex(table: Table) -> str:
    def escape(text: str) -> str:
        text = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
        text = text.replace("×", r"$\times$")
        lowered = str.maketrans(_RAISED, _PLAIN)
        return re.sub(f"[{_RAISED}]+", lambda found: f"$^{{{found[0].translate(lowered)}}}$", text)

    header, *rows = (" & ".join(map(escape, line)) + r" \\" for line in [table.header, *table.rows])
    lines = [
        r"\begin{table}[p]\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escape(table.caption)}}}",
        r"\renewcommand{\arraystretch}{1.3}\medskip\makebox[\textwidth]{%",
        rf"\begin{{tabular}}{{{'l' * len(table.header)}}}\hline",
        header + r"\hline",
        *rows,
        r"\hline\end{tabular}}\end{table}",
    ]
    return "\n".join(lines) + "\n"


def with_error(value: float, error: float) -> str:
    """To the first digit of the error, or to two where that is a 1.

    >>> with_error(-3.9191, 0.024), with_error(1.4452, 0.0016)
    ('−3.92(2)', '1.4452(16)')
    """
    if not 0 < error < math.inf:
        return f"{value:.4g}".replace("-", "−")
    decimals = min(max(0, -math.floor(math.log10(error / 1.95))), 6)
    return f"{value:z.{decimals}f}({error * 10**decimals:.0f})".replace("-", "−")


def format_interval(row: Any) -> list[str]:
    """The interval, then each further allowed range."""
    if row.note != "ok":
        return [row.note]
    exponent = math.floor(math.log10(max(abs(row.lower), abs(row.upper))))
    unit = 10.0**exponent
    power = f"×10{str(exponent).translate(str.maketrans(_PLAIN, _RAISED))}" if exponent else ""
    lower = with_error(row.lower / unit, row.lower_error / unit)
    upper = with_error(row.upper / unit, row.upper_error / unit)
    further = re.findall(r"\[(\S+), (\S+)\]", row.further_ranges)
    return [f"[{lower}, {upper}]{power}"] + [
        f"∪ [{float(a) / unit:.3g}, {float(b) / unit:.3g}]{power}".replace("-", "−")
        for a, b in further
    ]


def limit_tables(limits: pd.DataFrame) -> Iterator[Table]:
    lowest = conservative(limits)
    for case, rows in (("conservative", lowest), ("optimistic", limits.drop(lowest.index))):
        for (method, systematics), own in rows.groupby(["method", "systematics"], sort=False):
            levels = sorted(set(own["significance"]))
            caption = (
                f"Expected limits of {method} at {case} luminosity, "
                f"{'without' if systematics == 'none' else 'with'} systematic uncertainties, in "
                "TeV⁻⁴ for O_T. In brackets: Monte Carlo errors. Λ = |f/Λ⁴| to the power −1/4, and "
                "the unitarity guide, are for the weaker end at S = 2. " + SIMULATION_NOTE
            )
            header = ["√s/TeV", "L/ab⁻¹", "Operator", *(f"S = {level:g}" for level in levels)]
            yield Table(caption, [*header, "Λ/√s", "Unitary"], list(_limit_lines(own)))


def _limit_lines(limits: pd.DataFrame) -> Iterator[list[str]]:
    keys = ["sqrt_s_tev", "luminosity_per_ab", "operator"]
    for (energy, luminosity, operator), own in limits.groupby(keys, sort=False):
        at_two = own[own["significance"] == 2].iloc[0]
        scale = at_two["scale_over_sqrt_s"]
        columns = [
            [f"{energy:g}"],
            [f"{luminosity:g}"],
            [str(operator)],
            *map(format_interval, own.sort_values("significance").itertuples()),
            [scale if isinstance(scale, str) else f"{scale:.2f}"],
            [at_two["within_unitarity"]],
        ]
        for line in range(max(map(len, columns))):
            yield [column[line] if line < len(column) else "" for column in columns]


def appendix_tables(standardisation: pd.DataFrame, eigenvectors: pd.DataFrame) -> Iterator[Table]:
    """The paper's Tables 5 to 10."""
    entries = [
        ("Means of the SM training sample in GeV", standardisation, "mean_gev", "mean_error_gev"),
        ("Its standard deviations in GeV", standardisation, "std_gev", "std_error_gev"),
        *(
            (
                f"Eigenvector {j}",
                eigenvectors[eigenvectors["component"] == j],
                "value",
                "value_error",
            )
            for j in (1, 2, 3, 4)
        ),
    ]
    for number, (title, table, value, error) in enumerate(entries, 5):
        cells = map(with_error, table[value].round(9), table[error].round(9))
        wide = table.assign(cell=list(cells)).pivot_table(
            "cell", "feature", "sqrt_s_tev", "first", sort=False
        )
        yield Table(
            f"{title}, with Monte Carlo errors (Table {number} of arXiv:2304.01505).",
            ["Feature", *(f"{energy:g} TeV" for energy in wide.columns)],
            wide.reset_index().to_numpy().tolist(),
        )
