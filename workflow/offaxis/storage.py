"""Trained models and other bundles of arrays, as versioned .npz files with no pickled code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError

FORMAT_VERSION = 1


def save_bundle(path: Path, content: Any) -> None:
    """Store nested dicts and lists of arrays and JSON values."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Array | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    header = json.dumps({"format_version": FORMAT_VERSION, "content": content}, default=set_aside)
    with path.open("wb") as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load_bundle(path: Path) -> Any:
    with np.load(path) as stored:

        def restore(node: Mapping[str, Any]) -> Any:
            return stored[node["$array"]] if "$array" in node else node

        header = json.loads(stored["header"].tobytes(), object_hook=restore)
    require_known_version(path, header["format_version"], FORMAT_VERSION)
    return header["content"]


def require_known_version(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this offaxis reads up to {newest}. "
            "Upgrade offaxis."
        )
