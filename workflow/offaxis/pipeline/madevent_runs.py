"""The MadEvent runs that a study's samples need, and the settings of each job."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from offaxis.config.samples import Point, Role, Sample
from offaxis.limits.plan import Polarisations
from offaxis.limits.scan_range import scan_points
from offaxis.pipeline.madgraph_study import MadGraphStudy, Reaction
from offaxis.seeds import derive_seed
from offaxis.simulate.madgraph.cards import RunCard, lepton_beam_entries
from offaxis.simulate.madgraph.madevent import Run
from offaxis.simulate.madgraph.settings import Compiling, Generating, Tabulating

EVENTS_A_JOB = 50_000
# Any energy at which the process is open will do for the trial run that compiles it.
TRIAL_TEV = 30


@dataclass(frozen=True)
class MadEventRuns:
    """The tables of job settings, which the rules look up by name."""

    compiling: dict[str, Compiling] = field(default_factory=dict)
    generating: dict[str, Generating] = field(default_factory=dict)
    tabulating: dict[str, Tabulating] = field(default_factory=dict)


@dataclass(frozen=True)
class MadEventSamples:
    """Those of one study, at one energy and with one setting of the polarisations."""

    runs: MadEventRuns
    study: MadGraphStudy
    sqrt_s_tev: float
    polarisations: Polarisations

    def of_the_process(self, role: Role, operators: Sequence[str]) -> list[Sample]:
        study = self.study
        sm, full = study.reaction("sm_process"), study.reaction("process")
        sm = sm if sm.lines else full
        if role == "training":
            return self.add(role, sm, {})
        if role == "signal":
            signal, operator = study.reaction("signal_process"), operators[0]
            return self.add(role, signal, {operator: self._top(operator)}) if signal.lines else []
        if study.plan.madgraph.scan != "separate":
            return self._reweighted_scan(operators)
        samples = self.add(role, sm, {})
        for operator in operators:
            for value in filter(None, scan_points(study.plan, self.sqrt_s_tev, operator)):
                samples += self.add(role, full, {operator: value})
        return samples

    def _top(self, operator: str) -> float:
        return max(scan_points(self.study.plan, self.sqrt_s_tev, operator))

    def _reweighted_scan(self, operators: Sequence[str]) -> list[Sample]:
        """Three points fix an event's parabola. A fourth checks that the user's process has one.

        The events are generated with every operator at the top of its scan. They then fill the
        phase space of the SM and of each operator, and no weight grows large.
        """
        tops = {name: self._top(name) for name in operators}
        fractions = (-1, 0.5, 1) if self.study.plan.has_own_process else (-1, 1)
        points = [{}, *({name: x * top} for name, top in tops.items() for x in fractions)]
        return self.add("scan", self.study.reaction("process"), tops, points)

    def add(
        self, role: Role, reaction: Reaction, coefficients: Point, points: Sequence[Point] = ()
    ) -> list[Sample]:
        """Split a run into jobs, and return the samples in their event tables."""
        study, energy, label = self.study, self.sqrt_s_tev, _label(coefficients)
        kind = reaction.key if reaction.background else _file_name(label)
        run = (
            f"{study.run_name(energy, self.polarisations, role)}_{'reweighted' if points else kind}"
        )
        detector = "and Delphes" if study.delphes else "alone"
        source = f"MadGraph {detector}: {'; '.join(reaction.lines)}, {label}"
        samples = []
        for index, events in enumerate(study.job_sizes(role, EVENTS_A_JOB)):
            name, seed = f"{run}_{index + 1}", study.plan.seed
            settings = Run(
                events,
                derive_seed(seed, "madgraph", name),
                self._run_card(energy, self.polarisations),
                study.plan.madgraph.parameter_values,
                self._in_model(coefficients),
                [self._in_model(dict.fromkeys(coefficients, 0.0) | point) for point in points],
                study.cuts(energy, role),
            )
            process = self._add_process(reaction)
            self.runs.generating[name] = Generating(process, study.madgraph, settings)
            self.runs.tabulating[name] = Tabulating(
                study.delphes,
                derive_seed(seed, "delphes", name),
                {_label(point): point for point in points},
                source,
            )
            path = f"results/madgraph/{'events' if study.delphes else 'partons'}/{name}.parquet"
            weights: list[tuple[Point, str | None]] = [(x, _label(x)) for x in points]
            samples += [
                Sample(energy, role, path, point, None, weight, reaction.background, table=path)
                for point, weight in weights or [(coefficients, None)]
            ]
        return samples

    def _add_process(self, reaction: Reaction) -> str:
        study, config = self.study, self.study.plan.madgraph
        switched_on = list(study.coefficients)[:1] if reaction.key == "signal_process" else []
        coefficients = self._in_model(dict.fromkeys(switched_on, 1.0))
        reweights = reaction.key == "process" and config.scan != "separate"
        trial = Run(
            10,
            1,
            self._run_card(TRIAL_TEV, study.plan.study.polarisations[0]),
            config.parameter_values,
            coefficients,
            [coefficients] if reweights else [],
        )
        name = study.folder + reaction.key
        self.runs.compiling[name] = Compiling(
            study.madgraph, study.model, config.restriction, reaction.lines, trial
        )
        return name

    def _in_model(self, coefficients: Point) -> dict[str, float]:
        """In the model's names and units. Those of the user's model may not default to zero."""
        known = self.study.coefficients
        zeros = dict.fromkeys(known if self.study.plan.madgraph.model_path else [], 0.0)
        return {
            known[name].parameter: known[name].unit * x
            for name, x in (zeros | coefficients).items()
        }

    def _run_card(self, sqrt_s_tev: float, polarisations: Polarisations) -> RunCard:
        plan, beams = self.study.plan, {}
        if plan.has_lepton_beams:
            beams = lepton_beam_entries(self.study.beams(sqrt_s_tev, polarisations))
        beams |= {"ebeam1": 500 * sqrt_s_tev, "ebeam2": 500 * sqrt_s_tev}
        return {
            **beams,
            "use_syst": False,
            "event_norm": "average",
            **plan.madgraph.run_card_entries,
        }


def _label(point: Point) -> str:
    return "_".join(f"{name}={value:g}" for name, value in point.items()) or "SM"


def _file_name(label: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9=.+-]", "", label)[:60]
    return plain if plain == label else f"{plain}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"
