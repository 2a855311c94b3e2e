"""The user's files that the workflow turns into event tables, each once."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from offaxis.config.files import require_file
from offaxis.config.section import typed_path
from offaxis.events.paths import Paths, expand_paths


@dataclass(frozen=True)
class Conversion:
    path: Path
    particle: str | list[str] | None
    columns: dict[str, str]
    tree: str | None
    needs: list[str]  # kinds of objects
    keep: list[str]  # columns that cuts and features name


class Conversions:
    def __init__(self) -> None:
        self.settings: dict[str, Conversion] = {}
        self.merged: dict[str, list[str]] = {}  # the tables of each dataset's files

    def table(
        self,
        path: str | Path,
        particle: str | list[str] | None = None,
        columns: Mapping[str, str] | None = None,
        tree: str | None = None,
        needs: Sequence[str] = (),
        keep: Sequence[str] = (),
    ) -> str:
        """Register a file, while the Snakefile is read, and return the path of its event table."""
        require_file(file := typed_path(path))
        mapped = dict(sorted((columns or {}).items()))
        conversion = Conversion(file, particle, mapped, tree, sorted(set(needs)), sorted(set(keep)))
        digest = hashlib.sha256(repr(conversion).encode()).hexdigest()
        name = f"{re.sub(r'[^A-Za-z0-9]+', '_', file.name)[:60]}-{digest[:10]}"
        self.settings[name] = conversion
        return f"results/events/{name}.parquet"

    def dataset(
        self,
        name: str,
        paths: Paths,
        particle: str | list[str] | None = None,
        columns: Mapping[str, str] | None = None,
        tree: str | None = None,
        keep: Sequence[str] = (),
    ) -> str:
        """Register a file, glob, folder or list, and return the path of its one event table.

        That path stays the same when the files change, so that all later jobs see it renewed.
        """
        files = expand_paths(paths)
        self.merged[name] = [self.table(file, particle, columns, tree, keep=keep) for file in files]
        return f"results/events/merged/{name}.parquet"
