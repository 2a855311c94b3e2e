"""A hash of everything that decides a job's result, and of nothing else."""

import ast
import dataclasses
import hashlib
import json
import sys
import uuid
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path

SOURCE_ROOT = Path(__file__).parents[2]  # holds the package
PARSED = Path(".snakemake/offaxis")
PARSER_VERSION = sys.version.encode() + Path(__file__).read_bytes()
# Where a library is installed under another name than it is imported by, or computes with another.
DISTRIBUTIONS = {
    "sklearn": ["scikit-learn"],
    "yaml": ["pyyaml"],
    "jax": ["jax", "jaxlib"],
    "rattler": [],  # it only installs programs
}


def fingerprint(script: Path, settings: object) -> str:
    """Cover the script, its settings, the modules that both reach, and their libraries' versions.

    In `settings`, a class counts as an import, and the file or folder at a Path is watched. A
    field with `compare=False` only words messages, and is left out.
    """
    modules: set[str] = set()
    described = _describe(settings, modules)
    files, libraries = _reachable(script, frozenset(modules))
    code = sorted(_parse(file)[0] for file in files)
    versions = [_versions(name) for name in sorted(libraries)]
    return _digest(json.dumps([code, versions, described]))


def _describe(node: object, modules: set[str]) -> object:
    if isinstance(node, type):
        modules.add(node.__module__)
        return f"{node.__module__}.{node.__name__}"
    if dataclasses.is_dataclass(node):
        modules.add(type(node).__module__)
        compared = [field.name for field in dataclasses.fields(node) if field.compare]
        return [[name, _describe(getattr(node, name), modules)] for name in compared]
    if isinstance(node, Mapping):
        return [[key, _describe(node[key], modules)] for key in sorted(node)]
    if isinstance(node, list | tuple):
        return [_describe(item, modules) for item in node]
    return _file_state(node) if isinstance(node, Path) else node


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _file_state(path: Path) -> list[object]:
    """Small files by content; large ones, which would take long to read, by size and time."""
    if path.is_dir():
        return [_file_state(item) for item in sorted(path.iterdir()) if item.name != "__pycache__"]
    if not path.is_file():
        return []
    status = path.stat()
    if status.st_size < 1_000_000:
        return [path.name, hashlib.sha256(path.read_bytes()).hexdigest()]
    return [path.name, status.st_size, status.st_mtime_ns]


@cache
def _reachable(script: Path, modules: frozenset[str]) -> tuple[set[Path], set[str]]:
    """Our own files, and the names of other libraries."""
    roots = (SOURCE_ROOT, script.parent)
    files, libraries, pending = {script}, set(), [*modules, *_imports(script)]
    while pending:
        name = pending.pop()
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        # `from package import name` takes a module, or else what the package itself holds.
        file = _module_file(name, roots) or _module_file(parent, roots)
        if file and file not in files:
            files.add(file)
            pending += _imports(file)
        elif not file and top != "offaxis" and top not in sys.stdlib_module_names:
            libraries.add(top)
    return files, libraries


@cache
def _module_file(name: str, roots: tuple[Path, ...]) -> Path | None:
    stem = name.replace(".", "/")
    candidates = (root / file for root in roots for file in (f"{stem}.py", f"{stem}/__init__.py"))
    return next((file for file in candidates if file.is_file()), None) if name else None


@cache
def _versions(library: str) -> list[str]:
    try:
        return [metadata.version(name) for name in DISTRIBUTIONS.get(library, [library])]
    except metadata.PackageNotFoundError:
        return list(map(metadata.version, _installed().get(library, [])))


@cache
def _installed() -> Mapping[str, list[str]]:
    """Slow, so it is asked last."""
    return metadata.packages_distributions()


def _imports(file: Path) -> Iterator[str]:
    for name in _parse(file)[1]:
        if level := len(name) - len(name.lstrip(".")):
            package = file.parents[level - 1].relative_to(SOURCE_ROOT)
            name = ".".join([*package.parts, name[level:]])
        yield name


@cache
def _parse(file: Path) -> tuple[str, list[str]]:
    """A file's hash and what it imports. Parsing is kept between runs."""
    source = file.read_bytes()
    kept = PARSED / hashlib.sha256(PARSER_VERSION + source).hexdigest()
    if not kept.exists():
        PARSED.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{uuid.uuid4().hex}")
        partial.write_text(" ".join(_hash_and_imports(source, file)))
        partial.replace(kept)
    digest, *names = kept.read_text().split(" ")
    return digest, names


def _hash_and_imports(source: bytes, file: Path) -> list[str]:
    """The hash of the syntax tree without docstrings, then the names of what it imports."""
    tree = ast.parse(source, file)
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = "." * node.level + (f"{node.module}." if node.module else "")
            names += [prefix + alias.name for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node, clean=False
        ):
            del node.body[0]
    return [_digest(ast.dump(tree)), *names]
