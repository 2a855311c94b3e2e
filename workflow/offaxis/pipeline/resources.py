"""What each rule asks of a cluster: what it was measured to use at its size, with a margin.

The figures are lines through the peak memory and CPU time in jobs' logs, at several sample sizes.
"""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from snakemake.iocontainers import InputFiles, Wildcards

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

SNAKEMAKE_MB = 600  # a SLURM job holds two Snakemake processes besides the script
MEMORY_MARGIN = 1.5
START_MINUTES = 5
TIME_MARGIN = 10  # for slower nodes and shared disks

Size = Callable[[Wildcards], float]
Request = Callable[[Wildcards, InputFiles, int], int]


def keep_freed_memory() -> None:
    """For all jobs. glibc would hand each large array back to the system, which is slow."""
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**27))


def stop_polling(workflow: Workflow) -> None:
    """Local jobs need no limit on their rate. For that limit, every finished job makes Snakemake
    look at all waiting ones once more each second, which soon takes a core of its own."""
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def memory(mb: float, slope: float = 0, per: Size | None = None, most: float = math.inf) -> Request:
    """`slope` is for each MB of input, or each unit of `per`. `most` is where growth stops."""

    def request(wildcards: Wildcards, input: InputFiles, attempt: int) -> int:
        used_mb = min(mb + slope * _size(per, wildcards, input), most)
        return 2 ** (attempt - 1) * math.ceil(SNAKEMAKE_MB + MEMORY_MARGIN * used_mb)

    return request


def minutes(cpu_s: float, slope: float = 0, per: Size | None = None) -> Request:
    def request(wildcards: Wildcards, input: InputFiles, attempt: int) -> int:
        used_minutes = (cpu_s + slope * _size(per, wildcards, input)) / 60
        return 2 ** (attempt - 1) * math.ceil(START_MINUTES + TIME_MARGIN * used_minutes)

    return request


def _size(per: Size | None, wildcards: Wildcards, inputs: InputFiles) -> float:
    return per(wildcards) if per else size_mb(*map(Path, inputs))


def size_mb(*paths: Path) -> float:
    """An input that a grouped job has yet to make counts as empty."""
    return sum(path.stat().st_size for path in paths if path.exists()) / 2**20
