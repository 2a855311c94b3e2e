"""What a study asks of MadGraph, whichever way its events are made."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from offaxis.config.madgraph import as_list, has_operators
from offaxis.config.samples import Role
from offaxis.config.section import typed_path
from offaxis.config.study import BEAM_CODES, operator_name
from offaxis.limits.acceptance import Margins, generator_region
from offaxis.limits.plan import Plan, Polarisations
from offaxis.simulate.amplitudes.build import Coefficient
from offaxis.simulate.beams import Beams
from offaxis.simulate.generator_cuts import GeneratorCuts
from offaxis.simulate.madgraph.programs import Installation, users_program
from offaxis.simulate.madgraph.settings import DelphesSetup

TRIPHOTON = {"process": "a a a NP<=1", "sm_process": "a a a NP=0", "signal_process": "a a a NP==1"}
KINDS_OF = {"lepton": ["electron", "muon"]}


def installation(root: Path, name: str, path: str | None = None) -> Installation:
    executable = users_program(name, typed_path(path)).executable if path else None
    return Installation(name, executable, root / "envs" / f"{name}.yaml")


@dataclass(frozen=True)
class Reaction:
    """Process lines that are compiled together."""

    key: str  # in the names of files
    lines: list[str]
    background: str | None = None  # its name

    @property
    def has_operators(self) -> bool:
        return not self.background or any(map(has_operators, self.lines))


@dataclass(frozen=True)
class MadGraphStudy:
    root: Path
    plan: Plan

    @property
    def folder(self) -> str:
        """Below each folder of results/madgraph/."""
        return "" if self.plan.name == "triphoton" else f"{self.plan.name}/"

    def run_name(self, sqrt_s_tev: float, polarisations: Polarisations, role: Role) -> str:
        polarised = "P={:+g}{:+g}_".format(*polarisations) if any(polarisations) else ""
        return f"{self.folder}{polarised}{sqrt_s_tev:g}tev_{role}"

    def reaction(self, key: str) -> Reaction:
        """`key` is process, sm_process or signal_process."""
        if self.plan.has_own_process:
            return Reaction(key, as_list(getattr(self.plan.madgraph, key)))
        return Reaction(key, [f"{' '.join(self.plan.study.beams or ())} > {TRIPHOTON[key]}"])

    @property
    def backgrounds(self) -> list[Reaction]:
        named = self.plan.madgraph.background_lines
        return [Reaction(f"background_{name}", lines, name) for name, lines in named.items()]

    @property
    def madgraph(self) -> Installation:
        return installation(self.root, "madgraph", self.plan.madgraph.madgraph_path)

    @property
    def model(self) -> Path:
        return self._resource(self.plan.madgraph.model_path, "neutral_quartic_ufo")

    @property
    def delphes(self) -> DelphesSetup | None:
        config = self.plan.madgraph
        if config.detector == "builtin":
            return None
        kinds = {kind.rstrip("+-") for own in self.plan.channels.values() for kind in own.objects}
        return DelphesSetup(
            installation(self.root, "delphes", config.delphes_path),
            self._resource(config.delphes_card_path, "delphes_card.tcl"),
            sorted({each for kind in kinds for each in KINDS_OF.get(kind, [kind])}),
        )

    @cached_property
    def coefficients(self) -> dict[str, Coefficient]:
        """Of the operators that MadGraph serves at some energy. A sheet serves the others."""
        each = map(self.plan.generated_operators, self.plan.energies_tev)
        found = {name: Coefficient(name) for operators in each for name in operators}
        for spelling, given in self.plan.madgraph.coefficients.items():
            if given and (known := found.get(name := operator_name(spelling))):
                found[name] = Coefficient(
                    given.parameter or known.parameter, given.unit or known.unit
                )
        return found

    def beams(self, sqrt_s_tev: float, polarisations: Polarisations) -> Beams:
        assert self.plan.study.beams
        first, second = (BEAM_CODES[name] for name in self.plan.study.beams)
        return Beams(1000 * sqrt_s_tev, (first, second), polarisations, self.plan.study.isr)

    def cuts(self, sqrt_s_tev: float, role: Role) -> GeneratorCuts:
        """With none of the user's run card."""
        study = self.plan.study
        margins = Margins(study.detector, self.plan.madgraph.detector == "builtin")
        training = None if role == "scan" else study.training_cuts
        regions = [
            generator_region(selection, sqrt_s_tev, margins, training)
            for selection in self.plan.channels.values()
        ]
        return GeneratorCuts(regions, {}, study.detector.isolation_delta_r)

    def job_sizes(self, role: Role, usual: int) -> list[int]:
        """The events of each job. `usual` is the most for one, unless the config says."""
        total = self.plan.events(role)
        jobs = math.ceil(total / (self.plan.madgraph.events_per_job or usual))
        return [(total + index) // jobs for index in range(jobs)]

    def _resource(self, given: str | None, ours: str) -> Path:
        return typed_path(given) if given else self.root / "workflow/resources" / ours
