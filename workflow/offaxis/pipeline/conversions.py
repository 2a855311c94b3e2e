"""The user's files that the workflow turns into event tables, each once."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offaxis.errors import InputError, exit_on_input_error

LARGEST_GB = 200


class Conversions:
    def __init__(self) -> None:
        self.settings: dict[str, dict[str, Any]] = {}

    def table(
        self,
        path: str | Path,
        particle: str | None = None,
        columns: Mapping[str, str] | None = None,
        tree: str | None = None,
        needs: Sequence[str] | None = None,
    ) -> str:
        """Register a file, while the Snakefile is read, and return the path of its event table."""
        file = typed_path(str(path))
        with exit_on_input_error():
            require_file(file)
        options = {
            "particle": particle,
            "columns": dict(columns or {}),
            "tree": tree,
            "needs": sorted(set(needs or ())),
        }
        settings = {"path": str(file), **{key: value for key, value in options.items() if value}}
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        name = f"{re.sub(r'[^A-Za-z0-9]+', '_', file.name)[:60]}-{digest[:10]}"
        self.settings[name] = settings
        return f"results/events/{name}.parquet"


# Path's own methods raise on an unknown ~user, a name too long or a folder that is closed.
def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110


def require_file(path: Path) -> None:
    if not (exists(path) and os.access(path, os.R_OK)):
        where = "" if path.is_absolute() else f" from {Path.cwd()}"
        raise InputError(f"{path}: no such file can be read{where}. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file in it.")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty. Check the step that wrote it.")
    if path.stat().st_size > LARGEST_GB * 1e9:
        raise InputError(f"{path}: over {LARGEST_GB} GB, the limit for one file. Split it.")
