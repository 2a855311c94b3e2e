"""One self-contained page: the findings, every figure and table, and what made them."""

import base64
import csv
import gzip
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from itertools import islice
from pathlib import Path

import docutils.core
import jinja2
import yaml
from markupsafe import Markup

from offaxis.present.findings import find_all
from offaxis.version import VERSION

LEADING = ("limits.png", "ranking.csv")  # shown among the findings
SHOWN_ROWS = 30
PLAIN_BYTES = 200_000  # a larger CSV is embedded gzipped
EMBEDDED_BYTES = 10_000_000  # and one larger than this stays on disk
PACKAGES = "snakemake numpy scipy pandas scikit-learn keras jax matplotlib pyarrow uproot awkward"


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[list[str]]  # the first few
    size: int
    link: str | None
    link_name: str


@dataclass(frozen=True)
class Item:
    """A figure with the numbers behind it, or a table."""

    path: Path
    title: str
    caption: Markup
    image: str | None
    table: Table | None


def render(
    results: Sequence[Path], config: Mapping[str, object], template: Path, captions: Path
) -> str:
    """`results` are paths like results/STUDY/[NAME/][figures/]FILE."""
    figures = [path for path in results if path.suffix == ".png"]
    tables = [p for p in results if p.suffix == ".csv" and p.with_suffix(".png") not in figures]
    # A search keeps the order of its results: the states first, and the paper's network last.
    paths = [path for path in dict.fromkeys(results) if path in figures or path in tables]
    sections: dict[str, list[Item]] = {_section(path): [] for path in paths}
    paths.sort(key=lambda path: path.parts[1] != "search" and path.suffix == ".csv")
    items = [_item(path, captions) for path in paths]
    for item in items:
        sections[_section(item.path)].append(item)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    shown = {*figures, *tables, *(p.with_suffix(x) for p in figures for x in (".csv", ".pdf"))}
    return environment.from_string(template.read_text(encoding="utf-8")).render(
        findings=find_all(results),
        leading=[item for item in items if item.path.name in LEADING],
        by_path={str(item.path): item for item in items},
        sections=sections,
        other_files=[path for path in results if path not in shown],
        seed=config["seed"],
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
        versions=_versions(),
    )


def _section(path: Path) -> str:
    return f"Search: {path.parts[2]}" if path.parts[1] == "search" else f"Limits: {path.parts[1]}"


def _item(path: Path, captions: Path) -> Item:
    job = "search" if path.parts[1] == "search" else "limits"
    caption = (captions / f"{job}_{path.stem}.rst").read_text(encoding="utf-8")
    where = [part for part in path.parts[3 if job == "search" else 2 : -1] if part != "figures"]
    numbers = path.with_suffix(".csv")
    return Item(
        path=path,
        title=", ".join([path.stem.replace("_", " "), *where]),
        caption=Markup(docutils.core.publish_parts(caption, writer="html5")["body"]),
        image=_data_url("image/png", path.read_bytes()) if path.suffix == ".png" else None,
        table=_table(numbers) if numbers.exists() else None,
    )


def _table(path: Path) -> Table:
    with path.open(newline="", encoding="utf-8") as file:
        reader = csv.reader(file)
        header = next(reader, [])
        rows = [list(map(_as_typed, row)) for row in islice(reader, SHOWN_ROWS)]
        size = len(rows) + sum(1 for _ in reader)
    link, name = None, path.name
    if path.stat().st_size <= PLAIN_BYTES:
        link = _data_url("text/csv", path.read_bytes())
    elif path.stat().st_size <= EMBEDDED_BYTES:
        link = _data_url("application/gzip", gzip.compress(path.read_bytes(), 6, mtime=0))
        name += ".gz"
    return Table(path, header, rows, size, link, name)


def _as_typed(cell: str) -> str:
    """Without the quote that keeps a spreadsheet from running the text."""
    return re.sub(r"^'(?=[=+\-@])", "", cell)


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in PACKAGES.split()}
    return {"offaxis": VERSION, "Python": platform.python_version(), **libraries}
