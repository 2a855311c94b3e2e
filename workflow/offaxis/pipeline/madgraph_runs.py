"""The samples that studies take from MadGraph, and the jobs that make them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from offaxis.config.samples import Role, Sample
from offaxis.limits.plan import Plan, Polarisations
from offaxis.pipeline.amplitude_runs import AmplitudeRuns
from offaxis.pipeline.madevent_runs import MadEventRuns, MadEventSamples
from offaxis.pipeline.madgraph_checks import check_madgraph
from offaxis.pipeline.madgraph_study import MadGraphStudy, installation
from offaxis.simulate.madgraph.programs import Installation
from offaxis.simulate.madgraph.settings import DelphesSetup


class MadGraphRuns:
    """`samples` fills the tables of job settings, which the rules look up by name."""

    def __init__(self, root: Path) -> None:
        self.root, self.amplitudes, self.madevent = root, AmplitudeRuns(), MadEventRuns()
        self.programs = {name: installation(root, name) for name in ("madgraph", "delphes")}

    def note(self, program: Installation) -> str:
        """The file that says where a program is."""
        name = program.name
        if program.path:
            name += "-" + hashlib.sha256(bytes(program.path)).hexdigest()[:8]
        self.programs[name] = program
        return f"results/madgraph/programs/{name}.txt"

    def delphes_note(self, setup: DelphesSetup | None) -> list[str]:
        return [self.note(setup.delphes)] if setup else []

    def samples(
        self,
        plan: Plan,
        sqrt_s_tev: float,
        polarisations: Polarisations,
        role: Role,
        operators: Sequence[str],
    ) -> list[Sample]:
        """Those of the process, unless a sheet serves all `operators`, and of the backgrounds."""
        study = MadGraphStudy(self.root, plan)
        check_madgraph(study)
        self.note(study.madgraph)
        self.delphes_note(study.delphes)
        run = (study, sqrt_s_tev, polarisations)
        madevent, samples = MadEventSamples(self.madevent, *run), []
        if operators or role == "training":
            if not plan.uses_amplitudes:
                samples = madevent.of_the_process(role, operators)
            elif role == "signal":  # the training events carry the operators' terms too
                training = self.amplitudes.samples(*run, "training", study.reaction("process"))
                samples = [replace(x, role=role, coefficients={operators[0]: 1}) for x in training]
            else:
                samples = self.amplitudes.samples(*run, role, study.reaction("process"))
        for background in study.backgrounds if role != "signal" else []:
            if plan.uses_amplitudes:
                added = self.amplitudes.samples(*run, role, background)
            else:
                added = madevent.add(role, background, {})
            samples += [replace(x, role="background" if role == "scan" else role) for x in added]
        return samples
