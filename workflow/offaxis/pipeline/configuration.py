"""The user's config over the defaults, checked before any job runs."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jsonschema
import yaml
from referencing import Registry, Resource

from offaxis.errors import InputError


def load_config(root: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults in `root`, then what `--configfile` and `--config` change."""
    config: dict[str, Any] = {}
    for path in sorted((root / "config").glob("*.yaml")):
        config = merge(config, _read_yaml(path))
    config = merge(config, overrides)
    _validate(config, root / "workflow" / "schemas")
    return config


def merge(base: Any, changes: Any) -> Any:
    """Mappings merge key by key, and keys become text; anything else is replaced."""
    if not isinstance(changes, Mapping):
        return changes
    merged = dict(base) if isinstance(base, Mapping) else {}
    for key, value in changes.items():
        name = f"{key:g}" if isinstance(key, float) else str(key)
        merged[name] = merge(merged.get(name), value)
    return merged


def _read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _validate(config: Mapping[str, Any], folder: Path) -> None:
    schemas = {path.name: _read_yaml(path) for path in folder.glob("*.yaml")}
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
        close = difflib.get_close_matches(unknown, known, 1)
        hint = f"Did you mean '{close[0]}'?" if close else f"The keys are {', '.join(known)}."
        return f"unknown key '{unknown}'. {hint}"
    return f"{error.message}."
