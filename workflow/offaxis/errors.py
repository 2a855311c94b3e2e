"""The one error that users are meant to see."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Bad input. The message names the file, the place and the remedy."""


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Turn an InputError into its message and a failing exit status, with no traceback."""
    try:
        yield
    except InputError as error:
        print(f"offaxis: error: {error}", file=sys.stderr)
        sys.exit(1)
