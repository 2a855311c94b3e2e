"""The record that a finished job leaves: its fingerprint, then the files that it wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

STAMPS = Path("results/.stamps")


@dataclass(frozen=True)
class Stamp:
    path: Path
    fingerprint: str
    script: str

    @property
    def is_current(self) -> bool:
        return self.path.is_file() and read_stamp(self.path)[0] == self.fingerprint

    def write(self, outputs: Sequence[Path]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("\n".join([self.fingerprint, *map(str, outputs)]))


def read_stamp(path: Path) -> tuple[str, list[Path]]:
    fingerprint, *outputs = path.read_text().split("\n")
    return fingerprint, list(map(Path, outputs))
