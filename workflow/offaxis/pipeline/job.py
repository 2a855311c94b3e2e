"""The frame around every rule's script: its log, its errors and all-or-nothing outputs."""

import gc
import glob
import logging
import os
import resource
import shutil
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

from offaxis.errors import InputError, exit_on_input_error
from offaxis.pipeline.stamps import Stamp

log = logging.getLogger("offaxis")
PROGRESS_EVERY_S = 30


@dataclass(frozen=True)
class Task[Settings]:
    """A job's named files, each a Path or a list of them, and its `settings` param."""

    input: dict[str, Any]
    output: dict[str, Any]
    settings: Settings


@overload
def job() -> AbstractContextManager[Task[Any]]: ...
@overload
def job[Settings](settings_type: type[Settings]) -> AbstractContextManager[Task[Settings]]: ...
@contextmanager
def job(settings_type: type = object) -> Iterator[Task[Any]]:
    """Run a script's body. Outputs appear, and are stamped as current, only if it succeeds."""
    script = sys.modules["__main__"]
    snakemake = script.snakemake
    _start_log(Path(snakemake.log[0]))
    stamp: Stamp | None = snakemake.params.get("stamp")
    if stamp:
        assert str(script.__file__).endswith(stamp.script), "the rule's Stage names another script"
        stamp.path.unlink(missing_ok=True)
    finished = [Path(path) for path in snakemake.output]
    _discard_partial(finished, owner="*")
    # Snakemake drops the name of an input that holds no file.
    inputs = {name: _each(Path, paths) for name, paths in snakemake.input.items()}
    task = Task(
        input=defaultdict(list, inputs),
        output={name: _each(_partial, paths) for name, paths in snakemake.output.items()},
        settings=snakemake.params.get("settings"),
    )
    with exit_on_input_error():
        try:
            yield task
            for path in finished:
                _partial(path).replace(path)
            if stamp:
                stamp.write(finished)
        except BaseException as error:
            _discard_partial(finished, owner=str(os.getpid()))
            log.error("%s", error, exc_info=not isinstance(error, InputError))
            if isinstance(error, KeyboardInterrupt):
                sys.exit(128 + signal.SIGINT)
            raise
    gc.freeze()  # the process is about to end, and need not tidy up
    usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    cpu_s = sum(own.ru_utime + own.ru_stime for own in usage)
    peak_mb = max(own.ru_maxrss for own in usage) / (2**20 if sys.platform == "darwin" else 2**10)
    log.handlers.clear()  # this is for the log file alone
    log.info("finished in %.1f CPU-seconds, with at most %.0f MB", cpu_s, peak_mb)


def _start_log(path: Path) -> None:
    logging.basicConfig(filename=path, filemode="w", format="%(asctime)s %(levelname)s %(message)s")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a log that cannot be written must not hide the cause
    log.setLevel(logging.INFO)
    log.addHandler(_Progress(path.stem))


class _Progress(logging.Handler):
    """Shows a long job's latest step on the terminal now and then. Short jobs stay silent."""

    def __init__(self, job_name: str) -> None:
        super().__init__()
        self.job_name, self.last_shown = job_name, time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        is_due = time.monotonic() - self.last_shown > PROGRESS_EVERY_S
        if record.levelno == logging.WARNING or (record.levelno == logging.INFO and is_due):
            print(f"{self.job_name}: {record.getMessage()}", file=sys.stderr, flush=True)
            self.last_shown = time.monotonic()


def _each(convert: Any, paths: Any) -> Any:
    return convert(paths) if isinstance(paths, str) else [convert(path) for path in paths]


def _partial(path: str | Path) -> Path:
    """Named by process, since a job that outlives a killed run may still be writing."""
    return Path(path).with_name(f".partial-{os.getpid()}~{Path(path).name}")


def _discard_partial(paths: list[Path], owner: str) -> None:
    for path in paths:
        for partial in path.parent.glob(f".partial-{owner}~{glob.escape(path.name)}"):
            if partial.is_dir():
                shutil.rmtree(partial)
            partial.unlink(missing_ok=True)
