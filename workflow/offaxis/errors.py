"""The one error that users are meant to see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message names the file, the place and the remedy."""


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Turn an InputError or a full disk into a message and a failing exit, with no traceback."""
    try:
        yield
    except InputError as error:
        print(f"offaxis: error: {error}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print("offaxis: error: the disk is full. Make room, and run again.", file=sys.stderr)
        sys.exit(1)
