"""The user's config over the defaults, checked before any job runs."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jsonschema
import yaml
from referencing import Registry, Resource

from offaxis.errors import InputError


def load_config(
    root: Path, overrides: Mapping[str, Any], files: Sequence[Path] = ()
) -> dict[str, Any]:
    """The defaults in `root`, then what `--configfile` and `--config` change."""
    for file in files:
        _refuse_repeated_keys(file, yaml.compose(Path(file).read_bytes().expandtabs()))
    defaults = merge({}, read_yaml(root / "config/config.yaml"))
    config: dict[str, Any] = merge(defaults, overrides)
    _validate(config, root / "workflow" / "schemas")
    return config


def merge(base: Any, changes: Any, place: str = "") -> Any:
    """Mappings merge key by key, and keys become text; anything else is replaced."""
    if not isinstance(changes, Mapping):
        return _as_typed(changes, place)
    merged = dict(base) if isinstance(base, Mapping) else {}
    for key, value in changes.items():
        name = f"{key:g}" if isinstance(key, float) else re.sub(r"^(\d+)\.0+$", r"\1", str(key))
        merged[name] = merge(merged.get(name), value, f"{place}.{name}".lstrip("."))
    return merged


def _as_typed(value: Any, place: str) -> Any:
    """YAML 1.1 reads 5e-5 and 1e6 as text, where a physicist means a number."""
    if isinstance(value, list):
        return [merge(None, item, place) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", value):
        value = float(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InputError(f"config, {place}: {value} is no finite number. Give one.")
        return int(value) if value.is_integer() else value
    return value


def suggestion(unknown: str, known: list[str]) -> str:
    close = difflib.get_close_matches(unknown.lower(), known, 1)
    return f"Did you mean '{close[0]}'?" if close else f"There are {', '.join(known)}."


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _refuse_repeated_keys(file: Path, node: Any) -> None:
    """A YAML loader would keep the last and drop the other without a word."""
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if str(key.value) in seen:
            line = key.start_mark.line + 1
            raise InputError(f"{file}, line {line}: '{key.value}' appears twice. Join the two.")
        seen.add(str(key.value))
        _refuse_repeated_keys(file, value)


def _validate(config: Mapping[str, Any], folder: Path) -> None:
    schemas = {path.name: read_yaml(path) for path in folder.glob("*.yaml")}
    registry: Registry[Any] = Registry().with_resources(
        (name, Resource.from_contents(schema)) for name, schema in schemas.items()
    )
    validator = jsonschema.Draft202012Validator(schemas["config.schema.yaml"], registry=registry)
    if error := jsonschema.exceptions.best_match(validator.iter_errors(config)):
        place = ".".join(map(str, error.absolute_path)) or "top level"
        raise InputError(f"config, {place}: {_explain(error)} See config/README.md.")


def _explain(error: Any) -> str:
    if error.validator == "additionalProperties" and "properties" in error.schema:
        known = list(error.schema["properties"])
        unknown = next(key for key in error.instance if key not in known)
        return f"unknown key '{unknown}'. {suggestion(unknown, known)}"
    if error.validator == "type" and error.validator_value == "array":
        return f"it must be a list, as in [{error.instance}]."
    if error.validator == "pattern" and "description" in error.schema:
        return f"'{error.instance}' is not {error.schema['description']}."
    return f"{error.message}."
