"""Trained models and other bundles of arrays, as versioned .npz files with no pickled code."""

import dataclasses
import json
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError

FORMAT_VERSION = 2


def save_bundle(path: Path, content: Any) -> None:
    """Store nested dataclasses, dicts and lists of arrays and JSON values."""
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}

    def set_aside(value: object) -> object:
        if not isinstance(value, np.ndarray):
            return plain(value)
        name = names.setdefault(id(value), f"array{len(arrays)}")  # a shared array is stored once
        arrays[name] = value
        return {"$array": name}

    header = json.dumps({"format_version": FORMAT_VERSION, "content": content}, default=set_aside)
    with path.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load_bundle(path: Path) -> Any:
    return load_versioned(path)[1]


def load_versioned(path: Path) -> tuple[int, Any]:
    """The format version, and the content."""
    with np.load(path) as file:
        stored = dict(file)

        def with_arrays(node: Mapping[str, Any]) -> Any:
            return stored[node["$array"]] if "$array" in node else node

        header = json.loads(stored["header"].tobytes(), object_hook=with_arrays)
    require_known_version(path, header["format_version"], FORMAT_VERSION)
    return header["format_version"], header["content"]


def load_as[Stored](kind: type[Stored], path: Path) -> Stored:
    return restore(kind, load_bundle(path))


def plain(value: object) -> object:
    """One step from a dataclass or an array towards JSON: the `default` of `json.dumps`."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"{value!r} cannot be stored")


def restore[Stored](kind: type[Stored], content: Any) -> Stored:
    """Rebuild stored dataclasses from their annotations, so that a file names no class."""
    hint: Any = kind
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if content is None:
        pass
    elif hint == Array:
        content = np.asarray(content)
    elif origin in (typing.Union, types.UnionType):
        content = restore(arguments[0], content)  # of the form `X | None`
    elif origin is list:
        content = [restore(arguments[0], item) for item in content]
    elif origin is dict:
        content = {key: restore(arguments[1], item) for key, item in content.items()}
    elif origin is tuple:
        content = tuple(content)
    elif dataclasses.is_dataclass(kind):
        hints = {field.name: field.type for field in dataclasses.fields(kind)}
        content = hint(**{name: restore(hints[name], x) for name, x in content.items()})  # type: ignore[arg-type]
    return typing.cast(Stored, content)


def require_known_version(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this offaxis reads up to {newest}. "
            "Upgrade offaxis."
        )
