"""What a run prints: its progress, warnings and errors, and the headlines. The log has it all."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

PROGRESS_LINES = 20
KEPT_EVENTS = ("error", "job_error", "group_error", "shellcmd")


@dataclass
class _Brief:
    workflow: Workflow
    when_idle: Callable[[], None]
    lines: int = 0

    def filter(self, record: logging.LogRecord) -> bool:
        if self.workflow.executor_plugin is None or self.workflow.dryrun:
            return True
        if record.msg == NOTHING_TO_BE_DONE_MSG:
            self.when_idle()  # Snakemake then skips `onsuccess`
            return True
        event = str(getattr(record, "event", ""))
        is_verbose = self.workflow.output_settings.verbose
        if is_verbose or record.levelno >= logging.WARNING or event in KEPT_EVENTS:
            return True
        if str(record.msg).startswith("Creating conda environment"):  # which takes minutes
            return True
        if event == "progress":
            lines = PROGRESS_LINES * vars(record)["done"] // vars(record)["total"]
            is_due, self.lines = lines > self.lines, lines
            return bool(is_due)
        return False


def keep_brief(workflow: Workflow, when_idle: Callable[[], None]) -> None:
    """Dry runs, `--verbose` and commands that run no job print all that Snakemake says."""
    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler) and hasattr(handler, "stream"):
            handler.addFilter(_Brief(workflow, when_idle))
