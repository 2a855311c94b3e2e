"""The files that the rows of a sample sheet name."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from offaxis.config.files import require_file
from offaxis.config.samples import Sample
from offaxis.config.section import typed_path
from offaxis.errors import InputError
from offaxis.events.paths import expand_paths

# A name may hold any of these marks, so each is tried only if the ones before name nothing.
SEPARATORS = (r"\s*;\s*", r"\s*,\s*", r"\s+")


def locate(sheet: Path, cell: str, place: str) -> list[Path]:
    """The files of a cell that holds a file, a glob or a folder, or a list of them."""
    listed = cell[1:-1].strip() if re.fullmatch(r"\[.*\]", cell) else cell
    splits = [[x.strip("'\"") for x in re.split(mark, listed) if x] for mark in SEPARATORS]
    try:
        for texts in [[cell], *splits]:
            found = [_find(sheet.parent, text) for text in texts]
            if found and all(found):
                files = expand_paths([path for paths in found for path in paths])
                for file in files:
                    require_file(file)
                return files
        texts = next((x for x in splits[:2] if len(x) > 1), [cell])
        lacking = next(text for text in texts if not _find(sheet.parent, text))
        raise InputError(
            f"found no file '{lacking}', beside the sheet or from {Path.cwd()}. Check the path."
        )
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _find(folder: Path, text: str) -> list[Path]:
    """Beside the sheet, or else in the working folder."""
    typed, found = typed_path(text), []
    for start in (folder, Path()):
        pattern = str(Path(glob.escape(str(start)), typed))
        if os.path.exists(start / typed):  # noqa: PTH110 (Path's raises on a name that is too long)
            found.append([start / typed])
        elif next(glob.iglob(pattern, recursive=True), None):  # noqa: PTH207
            found.append(expand_paths(pattern))
    if len({frozenset(path.resolve() for path in paths) for paths in found}) > 1:
        raise InputError(
            f"'{text}' is one file beside the sheet and another in the working folder. "
            "Give its full path."
        )
    return found[0] if found else []


def refuse_repeats(samples: Sequence[Sample]) -> None:
    """A file counts once at a point, and stands for one coefficient under each of its weights."""
    first: dict[tuple[object, ...], Sample] = {}
    for sample in samples:
        file = (sample.sqrt_s_tev, sample.role, Path(sample.path).resolve(), sample.tree)
        weight = sample.weight, sample.columns.get("weight")
        keys = {
            (*file, "point", sample.point): "would count twice",
            (*file, "weight", *sorted(sample.coefficients), weight): "cannot be two samples",
        }
        for key, problem in keys.items():
            if (earlier := first.setdefault(key, sample)) is not sample:
                raise InputError(
                    f"{sample.place}: {sample.path} is listed already ({earlier.place}) and "
                    f"{problem}. Remove one row, or correct its path, coefficient or weight."
                )
