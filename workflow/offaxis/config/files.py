"""Checks on the files that a config names, made before any job runs."""

import os
from pathlib import Path

from offaxis.errors import InputError

LARGEST_GB = 200


def require_file(path: Path) -> None:
    # Path's own methods raise on a name that is too long, or a folder that is closed.
    if not os.access(path, os.R_OK):
        where = "" if path.is_absolute() else f" from {Path.cwd()}"
        raise InputError(f"{path}: no such file can be read{where}. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file in it.")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty. Check the step that wrote it.")
    if path.stat().st_size > LARGEST_GB * 1e9:
        raise InputError(f"{path}: over {LARGEST_GB} GB, the limit for one file. Split it.")
