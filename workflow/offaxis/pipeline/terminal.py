"""What a run prints: its progress, warnings and errors, and the headlines. The log has it all."""

import logging
from collections.abc import Callable

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger

PROGRESS_LINES = 20
KEPT_EVENTS = ("error", "job_error", "group_error", "shellcmd")


class _Brief(logging.Filter):
    def __init__(self, when_idle: Callable[[], None], is_verbose: bool) -> None:
        super().__init__()
        self.when_idle, self.is_verbose, self.lines = when_idle, is_verbose, 0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.msg == NOTHING_TO_BE_DONE_MSG:
            self.when_idle()  # Snakemake then skips `onsuccess`
            return True
        event = str(getattr(record, "event", ""))
        if self.is_verbose or record.levelno >= logging.WARNING or event in KEPT_EVENTS:
            return True
        if event == "progress":
            lines = PROGRESS_LINES * vars(record)["done"] // vars(record)["total"]
            is_due, self.lines = lines > self.lines, lines
            return bool(is_due)
        return False


def keep_brief(when_idle: Callable[[], None], is_verbose: bool) -> None:
    """Call once Snakemake has read the rules. Only a run that executes jobs is affected."""
    for handler in logger.handlers:
        if not isinstance(handler, logging.FileHandler) and hasattr(handler, "stream"):
            handler.addFilter(_Brief(when_idle, is_verbose))
