"""The records that MadGraph reads from a UFO model."""

from types import SimpleNamespace
from typing import Any

all_lorentz: list["Lorentz"] = []  # MadGraph sets this aside while it adds structures


class UFOError(Exception):
    pass


class Record(SimpleNamespace):
    name: str

    def get(self, key: str) -> Any:
        return getattr(self, key)

    def __repr__(self) -> str:
        return self.name

    __eq__ = object.__eq__
    __hash__ = object.__hash__


class Lorentz(Record):
    """MadGraph makes more of these when it merges structures that share a coupling."""

    def __init__(self, name: str, spins: list[int], structure: str) -> None:
        super().__init__(name=name, spins=spins, structure=structure)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lorentz, (self.name, self.spins, self.structure)
