"""What the sections of the config are made of.

A section is a plain dataclass, which `validation.py` fills and checks with pydantic. The jobs and
the library take the same objects, and never pay for importing pydantic.
"""

import os
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NoReturn

from annotated_types import Ge, Gt, Interval, MinLen, Predicate

from offaxis.errors import InputError

Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Interval(ge=0, le=0.5)]
Eta = Annotated[float, Interval(gt=0, le=10)]
DeltaR = Annotated[float, Interval(ge=0, le=3)]
Text = Annotated[str, MinLen(1)]
Files = Text | list[Text]  # each a file, a glob or a folder
Kind = Literal["electron", "muon", "pion", "kaon", "proton"]
Particle = Kind | Annotated[list[Kind], MinLen(1)]  # of all tracks, or of each


def has_no_repeats[Item](items: list[Item]) -> bool:
    return all(items.count(item) == 1 for item in items)


type Distinct[Item] = Annotated[list[Item], MinLen(1), Predicate(has_no_repeats)]


class Section:
    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}


def refuse(key: str, problem: str) -> NoReturn:
    raise InputError(f"config, {key}: {problem}")


def typed_path(text: str | Path) -> Path:
    """With ~ expanded. Path's own method raises on an unknown user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
