"""A finished study, for use from Python."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offaxis.config.study import operator_name
from offaxis.errors import InputError
from offaxis.limits.energy import COMBINED, Energy
from offaxis.stats.eft import likelihood as stats
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.intervals import Range
from offaxis.stats.eft.profiling import Region
from offaxis.stats.eft.yields import Yields

INDEX = "study.json"


@dataclass(frozen=True)
class Measurement:
    energy: Energy
    method: str
    systematics: bool
    channel: str
    luminosity_per_ab: float | None

    @property
    def events(self) -> set[tuple[object, ...]]:
        """Tells whether two measurements would count the same events."""
        regions = self.energy.regions_of(self.method, self.channel)
        return {(x.cutflow.sums[0].columns.tobytes(), x.name) for x in regions}


@dataclass(frozen=True)
class Likelihood:
    """Likelihoods add. The sum shares coefficients and nuisance parameters by name."""

    measurements: Sequence[Measurement]

    def __add__(self, other: Likelihood) -> Likelihood:
        for ours in self.measurements:
            if any(ours.events & theirs.events for theirs in other.measurements):
                raise InputError(
                    f"Both likelihoods hold the same events at {ours.energy.sqrt_s_tev:g} TeV, "
                    "which would count twice. Add other energies or channels."
                )
        return Likelihood([*self.measurements, *other.measurements])

    def __radd__(self, other: int) -> Likelihood:
        """For `sum`, which starts from 0."""
        return self

    @property
    def operators(self) -> list[str]:
        first, *others = (x.energy.operators for x in self.measurements)
        return [name for name in first if all(name in own for own in others)]

    def binned(self, operators: Sequence[str]) -> stats.Likelihood:
        """The arrays behind it, in some operators, with the others at zero."""
        operators = list(map(operator_name, operators))
        if unknown := [name for name in operators if name not in self.operators]:
            raise InputError(f"No operator {unknown[0]}. There are {', '.join(self.operators)}.")
        if len(set(operators)) < len(operators):
            raise InputError(f"An operator stands twice among {', '.join(operators)}.")
        each = (
            x.energy.likelihood(x.method, operators, x.systematics, x.channel, x.luminosity_per_ab)
            for x in self.measurements
        )
        joined = stats.Likelihood([channel for own in each for channel in own.channels])
        if not joined.has_cross_terms:
            raise InputError(
                f"The samples do not give the cross terms of {', '.join(operators)}. Add scan rows "
                "that set several of them at once."
            )
        return joined

    def significance(self, coefficients: Mapping[str, float]) -> float:
        """The paper's S: how strongly the events expected at these coefficients reject the SM."""
        point = {name: value for name, value in coefficients.items() if value}
        if not point:
            return 0.0
        return float(np.sqrt(self.binned(list(point)).squared_significance([*point.values()])[0]))

    def interval(
        self, operator: str, profile: Sequence[str] = (), level: float = 2, linear: bool = False
    ) -> Range:
        """(lower, upper) at S = `level`. The coefficients in `profile` are free, the others zero.

        With `linear`, the quadratic terms are dropped. An end that is not bounded is infinite.
        """
        free = [profile] if isinstance(profile, str) else profile
        free = [name for name in free if operator_name(name) != operator_name(operator)]
        binned = self.binned([operator, *free])
        if linear:
            binned = binned.with_yields(Yields.linear)
        if not binned.has_signal:
            return -np.inf, np.inf
        if not free:
            return Curve(binned, level).interval(level)
        return Region(binned, level).interval(binned.operators[0])


@dataclass(frozen=True)
class Study:
    folder: Path
    energies_tev: list[float]

    def energy(self, sqrt_s_tev: float) -> Energy:
        if sqrt_s_tev not in self.energies_tev:
            listed = ", ".join(f"{energy:g}" for energy in self.energies_tev)
            raise InputError(f"{self.folder} has no {sqrt_s_tev} TeV. There are {listed}.")
        return Energy.load(self.folder / f"{sqrt_s_tev:g}tev" / "yields.npz")

    def likelihood(
        self,
        sqrt_s_tev: float,
        method: str,
        systematics: bool = False,
        channel: str = COMBINED,
        luminosity_per_ab: float | None = None,
    ) -> Likelihood:
        """By default of all channels, at the energy's conservative luminosity."""
        energy = self.energy(sqrt_s_tev)
        energy.regions_of(method, channel)  # says what there is, if this is not
        return Likelihood([Measurement(energy, method, systematics, channel, luminosity_per_ab)])


def write_index(path: Path, energies_tev: Sequence[float]) -> None:
    """Folders of other energies may be left from another config, so the study lists its own."""
    path.write_text(json.dumps({"energies_tev": list(energies_tev)}))


def load(folder: str | Path) -> Study:
    """Open the results of a limit study, such as `results/triphoton`."""
    index = Path(folder) / INDEX
    if not index.is_file():
        raise InputError(f"{folder} holds no finished limit study. Run the workflow first.")
    return Study(Path(folder), json.loads(index.read_text())["energies_tev"])
