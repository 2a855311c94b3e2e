"""From YAML to typed sections, with messages that name the key and the remedy."""

import dataclasses
import difflib
import re
import typing
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path

import pydantic
from pydantic_core import ErrorDetails

from offaxis.config.yaml_file import load_yaml
from offaxis.errors import InputError

Tree = dict[str, object]  # the config as YAML gives it
FOLDER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")


def read_yaml(path: Path) -> Tree:
    return merge({}, load_yaml(path))


def merge(base: object, changes: Mapping[str, object]) -> Tree:
    """Mappings merge key by key, and keys become text; anything else is replaced."""
    merged = dict(base) if isinstance(base, Mapping) else {}
    for key, value in changes.items():
        name = f"{key:g}" if isinstance(key, float) else re.sub(r"^(\d+)\.0+$", r"\1", str(key))
        is_mapping = isinstance(value, Mapping)
        merged[name] = (
            merge(merged.get(name), subtree(changes, key)) if is_mapping else _number(value)
        )
    return merged


def _number(value: object) -> object:
    """YAML 1.1 reads 5e-5 and 1e6 as text, where a physicist means a number."""
    if isinstance(value, list):
        return list(map(_number, value))
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        return float(value)
    return value


def subtree(tree: Mapping[str, object], *keys: str) -> Tree:
    """The mapping under the keys, or an empty one."""
    for key in keys:
        value = tree.get(key)
        tree = value if isinstance(value, Mapping) else {}
    return dict(tree)


def without_nulls(tree: Tree) -> Tree:
    """Setting an entry to null removes it."""
    return {
        key: without_nulls(value) if isinstance(value, dict) else value
        for key, value in tree.items()
        if value is not None
    }


def suggestion(unknown: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(unknown.lower(), list(known), 1)
    return f"Did you mean '{close[0]}'?" if close else f"There are {', '.join(known) or 'none'}."


def require_folder_name(name: str, place: str) -> None:
    if not FOLDER_NAME.fullmatch(name):
        raise InputError(
            f"config, {place}: '{name}' is not a folder's name of up to 60 letters, digits, _ "
            "and -. Rename it."
        )


def validate[Typed](
    section: type[Typed], tree: object, place: str, others: Collection[str] = ()
) -> Typed:
    """`place` is the section's key. `others` are further keys that it may have had."""
    try:
        return typing.cast(Typed, adapter(section).validate_python(tree))  # type: ignore[arg-type]
    except pydantic.ValidationError as failure:
        # A misspelt key explains a missing one. Of a union's branches, the deepest got furthest.
        error = max(
            failure.errors(), key=lambda e: (e["type"].startswith("unexpected"), len(e["loc"]))
        )
    keys = [
        str(key)
        for key in error["loc"]
        if not re.search(r"\[|^(constrained-)?(str|int|float)$", str(key))
    ]
    if error["type"] == "unexpected_keyword_argument":
        unknown = keys.pop()
        known = [*_keys_under(section, keys), *(() if keys else others)]
        problem = f"unknown key '{unknown}'. {suggestion(unknown, known)}"
    else:
        problem = _explain(error)
    key = ".".join(filter(None, [place, *keys])) or "top level"
    raise InputError(f"config, {key}: {problem} See config/README.md.")


@cache
def adapter[Typed](section: type[Typed]) -> pydantic.TypeAdapter[Typed]:
    return pydantic.TypeAdapter(section)


def _explain(error: ErrorDetails) -> str:
    found, kind = error["input"], error["type"]
    if kind == "missing":
        return "it has no default here. Give it."
    if found is None:
        return "it is empty. Give a value, or take the key out."
    if kind in ("list_type", "tuple_type"):
        return f"it must be a list, as in [{found}]."
    if kind in ("dataclass_type", "dict_type"):
        return f"it must be a mapping of keys to values, not {found!r}."
    if kind == "predicate_failed":
        return f"{found} holds a value twice. Take one out."
    if kind == "value_error":
        return error["msg"].removeprefix("Value error, ")
    return f"{found!r} {re.sub(r'^Input ', '', error['msg'])}."


def _keys_under(section: object, keys: list[str]) -> list[str]:
    fields = {field.name: field.type for field in dataclasses.fields(next(_sections(section)))}
    inner = [index for index, key in enumerate(keys) if key in fields]
    return _keys_under(fields[keys[inner[0]]], keys[inner[0] + 1 :]) if inner else list(fields)


def _sections(hint: object) -> Iterator[type]:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        yield hint
    for argument in typing.get_args(hint):
        yield from _sections(argument)
