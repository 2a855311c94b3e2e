"""A working copy of a UFO model, and what MadGraph says of it."""

import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from offaxis.errors import InputError
from offaxis.simulate.madgraph import cards, export
from offaxis.simulate.madgraph.programs import Program, failure
from offaxis.simulate.triphoton.couplings import INVERSE_ALPHA

FOLDER_NAME = "offaxis_model"


@dataclass(frozen=True)
class ModelCopy:
    """MadGraph writes into a model's folder, and cannot read one whose path has a space."""

    madgraph: Program
    folder: Path
    name: str  # as `import model` takes it, from `folder`

    @classmethod
    def make(cls, madgraph: Program, model: Path, restriction: str | None, folder: Path) -> Self:
        if not (model / "vertices.py").is_file():
            raise InputError(f"{model} is not a UFO model. Give its folder as madgraph.model_path.")
        if restriction and not (model / f"restrict_{restriction}.dat").is_file():
            raise InputError(
                f"{model} has no restrict_{restriction}.dat. Correct madgraph.restriction."
            )
        leftovers = shutil.ignore_patterns("*.pkl", "__pycache__", ".git")
        shutil.copytree(
            model, folder / FOLDER_NAME, ignore=leftovers, copy_function=shutil.copyfile
        )
        suffix = f"-{restriction}" if restriction else ""
        copy = cls(madgraph, folder, f"./{FOLDER_NAME}{suffix}")
        copy._run_export([], [], f"MadGraph could not read the model {model}")
        return copy

    @cached_property
    def default_card(self) -> cards.ParameterCard:
        return cards.ParameterCard((self.folder / "default_card.dat").read_text())

    def fixed_values(
        self, scanned: Collection[str], given: Mapping[str, float | None]
    ) -> dict[str, float]:
        """What replaces the model's defaults, by lower-case name. A given None keeps a default.

        All coefficients are zero, though many models come with them switched on.
        """
        new = json.loads((self.folder / "parameters.json").read_text())
        known = [*given, *new["coefficients"], *new["scales"]]
        self.default_card.require_no_stray_coefficients(scanned, known)
        usual = {**dict.fromkeys(new["coefficients"], 0.0), "aEWM1": INVERSE_ALPHA}
        values: dict[str, float | None]
        values = {name.lower(): x for name, x in usual.items() if name in self.default_card}
        values |= {name.lower(): x for name, x in given.items()}
        return {name: value for name, value in values.items() if value is not None}

    def export(self, processes: Sequence[str], parameter_cards: Sequence[str]) -> tuple[str, str]:
        """The diagrams with their couplings for each card, as JSON, and the C++ of the vertices."""
        names = [f"card_{index}.dat" for index in range(len(parameter_cards))]
        for name, text in zip(names, parameter_cards, strict=True):
            (self.folder / name).write_text(text)
        problem = f"MadGraph could not build {' and '.join(processes)}"
        self._run_export(cards.generate_commands(processes), names, problem)
        return (self.folder / "diagrams.json").read_text(), (
            self.folder / "routines.cc"
        ).read_text()

    def _run_export(self, generate: list[str], card_names: list[str], problem: str) -> None:
        request = {
            "madgraph_folder": str(self.madgraph.executable.resolve().parents[1]),
            "setup": ["set group_subprocesses False", *cards.import_commands(self.name)],
            "generate": generate,
            "cards": card_names,
        }
        (self.folder / "request.json").write_text(json.dumps(request))
        status, output = self.madgraph.run(["python3", export.__file__], self.folder)
        if status:
            raise failure(problem, output)
