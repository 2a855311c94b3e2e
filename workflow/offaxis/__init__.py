"""offaxis from Python: see docs/api.md. Each name is imported when it is first used."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from offaxis.errors import InputError as InputError
    from offaxis.events.loading import read_events as read_events
    from offaxis.limits.models import load_model as load_model
    from offaxis.limits.results import load as load
    from offaxis.search.find_peaks import find_peaks as find_peaks

MODULE_OF = {
    "InputError": "offaxis.errors",
    "find_peaks": "offaxis.search.find_peaks",
    "read_events": "offaxis.events.loading",
    "load": "offaxis.limits.results",
    "load_model": "offaxis.limits.models",
}


def __getattr__(name: str) -> object:
    if name not in MODULE_OF:
        raise AttributeError(f"module 'offaxis' has no attribute '{name}'")
    return getattr(importlib.import_module(MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return list(MODULE_OF)
