"""A hash of everything that decides a job's result, and of nothing else."""

import ast
import hashlib
import json
import sys
import uuid
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

LIBRARY = Path(__file__).parents[1]
PARSED = Path(".snakemake/offaxis")
PARSER_VERSION = sys.version.encode() + Path(__file__).read_bytes()


def fingerprint(script: Path, settings: Mapping[str, Any], files: list[str]) -> str:
    """Cover the script, the library modules that it reaches, its settings and its file names.

    In `settings`, a module name (`offaxis.scores.pca`) counts as an import, and a file or folder
    under a key that ends in `path` or `paths` is watched for changes, unless another job makes it.
    A `place` only words messages, and is left out.
    """
    leaves = list(_leaves("", settings))
    named = [_module_file(text) for _, text in leaves if text.startswith("offaxis.")]
    code = sorted(_parse(file)[0] for file in _reachable([script, *filter(None, named)]))
    paths = {text for key, text in leaves if key.endswith(("path", "paths"))}
    watched = [_file_state(Path(text)) for text in sorted(paths - set(files))]
    return _digest(json.dumps([code, _without_places(settings), files, watched], sort_keys=True))


def _without_places(node: Any) -> Any:
    if isinstance(node, Mapping):
        return {key: _without_places(value) for key, value in node.items() if key != "place"}
    return list(map(_without_places, node)) if isinstance(node, list) else node


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _leaves(key: str, node: Any) -> Iterator[tuple[str, str]]:
    if isinstance(node, str):
        yield key, node
    elif isinstance(node, Mapping):
        for name in sorted(node):
            yield from _leaves(str(name), node[name])
    elif isinstance(node, list | tuple):
        for item in node:
            yield from _leaves(key, item)


def _file_state(path: Path) -> list[Any]:
    """Small files by content; large ones, which would take long to read, by size and time."""
    if path.is_dir():
        return [_file_state(item) for item in sorted(path.iterdir()) if item.name != "__pycache__"]
    if not path.is_file():
        return []
    status = path.stat()
    if status.st_size < 1_000_000:
        return [hashlib.sha256(path.read_bytes()).hexdigest()]
    return [status.st_size, status.st_mtime_ns]


def _reachable(files: list[Path]) -> set[Path]:
    seen: set[Path] = set()
    while files:
        if (file := files.pop()) not in seen:
            seen.add(file)
            files += _parse(file)[1]
    return seen


@cache
def _module_file(name: str) -> Path | None:
    package, *parts = name.split(".")
    file = LIBRARY / f"{'/'.join(parts)}.py"
    return file if package == "offaxis" and file.is_file() else None


@cache
def _parse(file: Path) -> tuple[str, list[Path]]:
    """A file's hash and the library files that it imports. Parsing is kept between runs."""
    source = file.read_bytes()
    kept = PARSED / hashlib.sha256(PARSER_VERSION + source).hexdigest()
    if not kept.exists():
        PARSED.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{uuid.uuid4().hex}")
        partial.write_text(" ".join(_hash_and_imports(source, file)))
        partial.replace(kept)
    digest, *names = kept.read_text().split(" ")
    return digest, list(filter(None, map(_module_file, names)))


def _hash_and_imports(source: bytes, file: Path) -> list[str]:
    """The hash of the syntax tree without docstrings, then the names of imported modules."""
    tree = ast.parse(source, file)
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node, clean=False
        ):
            del node.body[0]
    return [_digest(ast.dump(tree)), *(name for name in names if name.startswith("offaxis."))]
