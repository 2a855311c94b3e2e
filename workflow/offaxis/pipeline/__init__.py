"""The bridge between Snakemake and the library: config, change tracking and the frame of a job."""

import gc
import sys
from types import TracebackType

_print_error = sys.excepthook


def _unless_interrupted(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if kind is not KeyboardInterrupt:
        _print_error(kind, error, traceback)


# Snakemake loads this package with a job's params, so Ctrl-C is quiet during the job's imports too.
sys.excepthook = _unless_interrupted
# Most jobs are short, and by default a third of their imports' time goes on looking for garbage.
gc.set_threshold(20_000)
