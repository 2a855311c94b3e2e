"""From what a user types, a file, a glob or a folder, or a list of them, to files."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from offaxis.errors import InputError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
MOST_FILES = 20_000
COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip)$")
# What lies beside the events in a folder.
NOT_EVENTS = re.compile(
    r"^([._]|readme|licen[sc]e|.*(banner|log|sums)\.txt$)"
    r"|\.(md|rst|log|err|json|ya?ml|html|png|pdf|py|ipynb|sh|c|crc|md5|sha\d*)$"
)


def expand_paths(paths: Paths) -> list[Path]:
    """Each file once, in the order given. A name that matches nothing is left to be reported."""
    typed = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not typed:
        raise InputError("The list of files is empty. Name a file, a glob or a folder.")
    files: dict[str, Path] = {}
    for text in typed:
        for path in _matches(os.path.expanduser(text)):  # noqa: PTH111 (Path's raises on ~nobody)
            for file in _in_folder(path) if os.path.isdir(path) else [path]:  # noqa: PTH112
                files.setdefault(os.path.realpath(file), file)
    if len(files) > MOST_FILES:
        raise InputError(f"{typed[0]}: over {MOST_FILES:,} files, the limit. Merge some of them.")
    return list(files.values())


def _matches(text: str) -> list[Path]:
    if os.path.lexists(text) or not re.search(r"[*?\[]", text):
        return [Path(text)]
    matches = glob.glob(text, recursive=True)  # noqa: PTH207 (Path's takes no absolute pattern)
    if not matches:
        raise InputError(f"{text}: no file matches, from {Path.cwd()}. Check the pattern.")
    return sorted(map(Path, matches), key=_natural)


def _in_folder(folder: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        files += [Path(parent, name) for name in names if not NOT_EVENTS.search(name.lower())]
        if len(files) > MOST_FILES:
            break
    if not files:
        raise InputError(f"{folder}: the folder holds no files of events. Check the path.")
    endings = sorted({Path(COMPRESSED.sub("", file.name.lower())).suffix for file in files})
    if len([ending for ending in endings if not ending[1:].isdigit()]) > 1:
        raise InputError(
            f"{folder}: the folder holds files of several kinds ({', '.join(endings[:8])}), which "
            f"may be the same events. Choose with a glob, such as {folder}/*{endings[-1]}."
        )
    return sorted(files, key=_natural)


def _natural(path: Path) -> list[str]:
    """So that run_2 comes before run_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]
