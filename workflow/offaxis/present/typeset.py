"""Tables as Markdown, and as LaTeX that needs no package."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from offaxis.present.markup import to_latex, to_markdown

ROWS_A_PAGE = 34


@dataclass(frozen=True)
class Table:
    """Its text is that of `present/markup.py`."""

    label: str
    caption: str
    header: list[list[str]]  # one line or several
    rows: list[list[str]]


def write_tables(tables: Sequence[Table], markdown: Path, latex: Path) -> None:
    markdown.write_text("\n".join(map(_to_markdown, tables)), encoding="utf-8")
    latex.write_text("\n".join(x for table in tables for x in _to_latex(table)), encoding="utf-8")


def _to_markdown(table: Table) -> str:
    header = [", ".join(filter(None, column)) for column in zip(*table.header, strict=True)]
    lines = [header, ["---"] * len(header), *table.rows]
    body = "".join(f"| {' | '.join(map(to_markdown, line))} |\n" for line in lines)
    return f"{to_markdown(table.caption)}\n\n{body}"


def _to_latex(table: Table) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        # After a line break, a bracket or a star would be read as its argument.
        first, *others = map(to_latex, cells)
        return " & ".join([f"{{{first}}}" if first[:1] in ("[", "*") else first, *others]) + r" \\"

    label = re.sub(r"[^\w-]", "-", table.label, flags=re.ASCII)
    for page, start in enumerate(range(0, len(table.rows), ROWS_A_PAGE), 1):
        caption = rf"Table~\ref{{tab:{label}}}, continued." if start else to_latex(table.caption)
        lines = [
            r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{caption}}}\label{{tab:{label}{f'-{page}' if start else ''}}}",
            r"\renewcommand{\arraystretch}{1.2}\medskip\makebox[\textwidth]{%",
            rf"\begin{{tabular}}{{{'c' * len(table.header[0])}}}\hline\hline",
            *map(line, table.header),
            r"\hline",
            *map(line, table.rows[start : start + ROWS_A_PAGE]),
            r"\hline\hline\end{tabular}}\end{table}",
        ]
        yield "\n".join(lines) + "\n"
