"""What the benchmarks share: a row of the table, and clocks."""

import math
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Row:
    """One measurement beside its baseline. A ratio above 1 means that offaxis is ahead."""

    name: str
    size: int
    unit: str
    offaxis: float
    baseline: float = math.nan  # where no other tool does the same work
    baseline_name: str = "none"

    @property
    def ratio(self) -> float:
        is_rate = "/" in self.unit
        return self.offaxis / self.baseline if is_rate else self.baseline / self.offaxis


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    wall_s: float
    peak_mb: float  # of the largest process


def cpu_seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def run_command(command: Sequence[str | Path], folder: Path) -> Usage:
    """What a command and all its children use."""
    log = folder / "command.log"
    start = time.perf_counter()
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{log.read_text()[-3000:]}")
    return Usage(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024
    )


def size_mb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
