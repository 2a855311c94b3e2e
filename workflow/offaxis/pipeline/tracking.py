"""Make Snakemake rerun a job exactly when its fingerprint has changed.

A finished job leaves its fingerprint in `results/.stamps/`. Every job also takes a clock file as
input: marked as ancient while the fingerprint matches, and newer than all outputs otherwise. So
nothing rests on `.snakemake/`, and a dry run with another config leaves no trace.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from snakemake.io import ancient
from snakemake.iocontainers import Wildcards

from offaxis.errors import exit_on_input_error
from offaxis.pipeline.fingerprint import SOURCE_ROOT, fingerprint
from offaxis.pipeline.locations import WORKFLOW_ROOT
from offaxis.pipeline.stamps import STAMPS, Stamp, read_stamp

RESULTS = Path("results")
CLOCK = STAMPS / "clock"
OUTDATED = RESULTS / "outdated"
READ_BY_PEOPLE = ("", ".csv", ".md", ".tex", ".png", ".pdf", ".json", ".html")
COARSEST_DATE_NS = 2_000_000_000  # of a file system


@dataclass(frozen=True)
class Stage:
    """A rule's script and its settings. The rule takes `clock` as input and `stamp` as a param."""

    script: str
    settings_of: Callable[[Wildcards], object] = lambda wildcards: None
    _stamps: dict[str, Stamp] = field(default_factory=dict)

    def settings(self, wildcards: Wildcards) -> object:
        with exit_on_input_error():
            return self.settings_of(wildcards)

    def stamp(self, wildcards: Wildcards) -> Stamp:
        name = quote("-".join([Path(self.script).stem, *wildcards]), safe="")
        if name not in self._stamps:
            script = WORKFLOW_ROOT / "workflow/scripts" / self.script
            with exit_on_input_error():
                digest = fingerprint(script, self.settings(wildcards))
            self._stamps[name] = Stamp(STAMPS / name, digest, self.script)
        return self._stamps[name]

    def clock(self, wildcards: Wildcards) -> str:
        return ancient(str(CLOCK)) if self.stamp(wildcards).is_current else str(CLOCK)


def share_library() -> None:
    """Jobs must import the library that is fingerprinted, even where another copy is installed."""
    folders = [str(SOURCE_ROOT), os.getenv("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


@exit_on_input_error()
def wind_clock() -> None:
    """Make the clock the newest file. Results dated ahead of it are moved back, in their order."""
    STAMPS.mkdir(parents=True, exist_ok=True)
    CLOCK.write_text(str(time.time_ns()))
    now_ns = CLOCK.stat().st_mtime_ns
    paths = [Path(folder, x) for folder, inner, files in os.walk(RESULTS) for x in [*inner, *files]]
    dates_ns = {path: path.lstat().st_mtime_ns for path in paths if not path.is_symlink()}
    del dates_ns[CLOCK], dates_ns[STAMPS]
    if max(dates_ns.values(), default=0) >= now_ns:
        start_ns = now_ns - COARSEST_DATE_NS
        recent = sorted({date for date in dates_ns.values() if date > start_ns})
        moved_ns = {date: start_ns + 1000 * (rank + 1) for rank, date in enumerate(recent)}
        for path, date in dates_ns.items():
            if date in moved_ns:
                os.utime(path, ns=(moved_ns[date], moved_ns[date]))


def set_aside_outdated(wanted: Collection[Path], remade: Collection[Path]) -> list[Path]:
    """Move tables and figures that would lie beside newer ones, and that this run leaves out."""
    written = {path for stamp in STAMPS.iterdir() for path in read_stamp(stamp)[1]}
    replaced = {_result_folder(path) for path in set(remade) & written} | {RESULTS}
    moved = []
    for path in sorted(written - set(wanted)):
        is_result = path.suffix in READ_BY_PEOPLE and not {"work", "madgraph"} & set(path.parts)
        if is_result and _result_folder(path) in replaced and path.exists():
            target = OUTDATED / path.relative_to(RESULTS)
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.is_dir():
                shutil.rmtree(target)
            moved.append(path.replace(target))
    return moved


def _result_folder(path: Path) -> Path:
    """That of the study or dataset."""
    return Path(*path.parts[:-1][: 3 if path.parts[1] == "search" else 2])
