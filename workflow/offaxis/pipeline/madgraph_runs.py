"""The MadGraph runs that the study's samples need, and the settings of each job."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offaxis.config.madgraph import as_list
from offaxis.config.samples import Point, Role, Sample
from offaxis.config.section import refuse, typed_path
from offaxis.config.study import operator_name
from offaxis.limits.plan import Plan, Polarisations
from offaxis.limits.scan_range import scan_points
from offaxis.seeds import derive_seed
from offaxis.simulate.madgraph.cards import edit_run_card, require_process_line
from offaxis.simulate.madgraph.programs import users_program

TRIPHOTON = {"process": "a a a NP<=1", "sm_process": "a a a NP=0", "signal_process": "a a a NP==1"}
# Any energy at which the process is open will do for the trial run that compiles it.
TRIAL_TEV = 30
KINDS_OF = {"lepton": ["electron", "muon"]}
Settings = dict[str, Any]


@dataclass
class MadGraphRuns:
    """`samples` fills the tables of job settings, which the rules look up by name."""

    root: Path
    programs: dict[str, Settings] = field(default_factory=dict)
    compile: dict[str, Settings] = field(default_factory=dict)
    generate: dict[str, Settings] = field(default_factory=dict)
    detect: dict[str, Settings] = field(default_factory=dict)
    own_processes: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for name in ("madgraph", "delphes"):
            self.note(self.program(name, None))

    def program(self, name: str, path: str | None) -> Settings:
        return {
            "name": name,
            "path": path and users_program(name, typed_path(path)).executable,
            "environment_path": self.root / "envs" / f"{name}.yaml",
        }

    def note(self, program: Settings) -> str:
        """The file that says where a program is."""
        name = program["name"]
        if program["path"]:
            name += "-" + hashlib.sha256(bytes(program["path"])).hexdigest()[:8]
        self.programs[name] = program
        return f"results/madgraph/programs/{name}.txt"

    def samples(
        self,
        plan: Plan,
        sqrt_s_tev: float,
        polarisations: Polarisations,
        role: Role,
        operators: Sequence[str],
    ) -> list[Sample]:
        if plan.study.isr:
            refuse(f"{plan.key}.isr", "MadEvent is run without radiation here. Take it out.")
        runs = _Runs(self, plan, sqrt_s_tev, polarisations)
        if role == "training":
            return runs.add(role, "sm_process", {})
        if role == "signal":
            return runs.signal(*operators)
        if plan.madgraph.scan == "reweight":
            return runs.reweighted_scan(operators)
        return runs.separate_scan(operators)


@dataclass(frozen=True)
class _Runs:
    """Those of one study, at one energy and with one setting of the polarisations."""

    tables: MadGraphRuns
    plan: Plan
    sqrt_s_tev: float
    polarisations: Polarisations

    @property
    def _operators(self) -> list[str]:
        """Those that MadGraph serves at some energy; the sample sheet serves the others."""
        each = map(self.plan.generated_operators, self.plan.energies_tev)
        return list(dict.fromkeys(operator for operators in each for operator in operators))

    @property
    def _prefix(self) -> str:
        prefix = "" if self.plan.name == "triphoton" else f"{self.plan.name}_"
        if any(self.polarisations):
            prefix += "P={:+g}{:+g}_".format(*self.polarisations)
        return prefix

    def _top(self, operator: str) -> float:
        return max(scan_points(self.plan, self.sqrt_s_tev, operator))

    def signal(self, operator: str) -> list[Sample]:
        if not self._lines("signal_process") or operator not in self._operators:
            return []
        return self.add("signal", "signal_process", {operator: self._top(operator)})

    def separate_scan(self, operators: Sequence[str]) -> list[Sample]:
        samples = self.add("scan", "sm_process", {})
        for operator in operators:
            for value in filter(None, scan_points(self.plan, self.sqrt_s_tev, operator)):
                samples += self.add("scan", "process", {operator: value})
        return samples

    def reweighted_scan(self, operators: Sequence[str]) -> list[Sample]:
        """Three points fix an event's parabola. A fourth checks that the user's process has one.

        The events are generated with every operator at the top of its scan. They then fill the
        phase space of the SM and of each operator, and no weight grows large.
        """
        tops = {name: self._top(name) for name in operators}
        fractions = (-1, 0.5, 1) if self.plan.has_own_process else (-1, 1)
        points = [{}, *({name: x * top} for name, top in tops.items() for x in fractions)]
        return self.add("scan", "process", tops, points)

    def add(
        self, role: Role, process: str, coefficients: Point, points: Sequence[Point] = ()
    ) -> list[Sample]:
        """Split a run into jobs, and return the samples in their event tables."""
        if process == "sm_process" and not self._lines(process):
            process = "process"
        config, label = self.plan.madgraph, _label(coefficients)
        kind = "reweighted" if points else _file_name(label)
        run = f"{self._prefix}{self.sqrt_s_tev:g}tev_{role}_{kind}"
        total = self.plan.events(role)
        jobs = math.ceil(total / config.events_per_job)
        run_card = self._run_card(process, self.sqrt_s_tev, self._photon_cuts(process, role))
        switched_off = dict.fromkeys(coefficients, 0.0)
        kinds = {x.rstrip("+-") for own in self.plan.channels.values() for x in own.objects}
        named = [
            {"name": _label(x), "operator": next(iter(x), None), "coefficient": sum(x.values())}
            for x in points
        ]
        samples = []
        for index in range(jobs):
            name = f"{run}_{index + 1}"
            self.tables.generate[name] = {
                "program": self.tables.program("madgraph", config.madgraph_path),
                "process": self._add_process(process),
                "run": {
                    "events": (total + index) // jobs,
                    "seed": derive_seed(self.plan.seed, "madgraph", name),
                    "run_card": run_card,
                    "parameters": self._parameters(),
                    "coefficients": self._in_model(coefficients),
                    "reweight_to": [self._in_model(switched_off | point) for point in points],
                },
            }
            self.tables.detect[name] = {
                "program": self.tables.program("delphes", config.delphes_path),
                "card_path": self._resource(config.delphes_card_path, "delphes_card.tcl"),
                "seed": derive_seed(self.plan.seed, "delphes", name),
                "points": named,
                "needs": sorted({each for x in kinds for each in KINDS_OF.get(x, [x])}),
                "source": f"MadGraph and Delphes: {'; '.join(self._lines(process))}, {label}",
            }
            path = f"results/madgraph/events/{name}.parquet"
            weights = [(x, _label(x) if points else None) for x in points or [coefficients]]
            samples += [
                Sample(self.sqrt_s_tev, role, path, point, weight=weight, table=path)
                for point, weight in weights
            ]
        return samples

    def _add_process(self, process: str) -> str:
        config, name = self.plan.madgraph, self._prefix + process
        switched_on = self._operators[:1] if process == "signal_process" else []
        coefficients = self._in_model(dict.fromkeys(switched_on, 1.0))
        reweights = process == "process" and config.scan == "reweight"
        self.tables.compile[name] = {
            "program": self.tables.program("madgraph", config.madgraph_path),
            "model_path": self._resource(config.model_path, "neutral_quartic_ufo"),
            "restriction": config.restriction,
            "lines": self._lines(process),
            "trial": {
                "events": 10,
                "seed": 1,
                "run_card": self._run_card(process, TRIAL_TEV, {}),
                "parameters": self._parameters(),
                "coefficients": coefficients,
                "reweight_to": [coefficients] if reweights else [],
            },
        }
        if self.plan.has_own_process:
            self.tables.own_processes.add(name)
        return name

    def _lines(self, process: str) -> list[str]:
        config = self.plan.madgraph
        if not config.process:
            if others := [key for key in ("model_path", *TRIPHOTON) if getattr(config, key)]:
                refuse("madgraph", f"with {others[0]}, give `process` too.")
            return [f"{' '.join(self.plan.study.beams or ())} > {TRIPHOTON[process]}"]
        lines = as_list(getattr(config, process))
        for line in lines:
            require_process_line(line)
        return lines

    def _resource(self, given: str | None, ours: str) -> Path:
        return typed_path(given) if given else self.tables.root / "workflow/resources" / ours

    def _parameter_of(self, operator: str) -> tuple[str, float]:
        parameter, unit = operator, 1.0
        for name, given in self.plan.madgraph.coefficients.items():
            if given and operator_name(name) == operator:
                parameter, unit = given.parameter or parameter, given.unit or unit
        return parameter, unit

    def _in_model(self, coefficients: Point) -> dict[str, float]:
        """In the model's names and units. Those of the user's model may not default to zero."""
        operators = self._operators if self.plan.madgraph.model_path else []
        values = {}
        for operator, value in {**dict.fromkeys(operators, 0.0), **coefficients}.items():
            parameter, unit = self._parameter_of(operator)
            values[parameter] = value * unit
        return values

    def _parameters(self) -> dict[str, float]:
        given = _without_nulls(self.plan.madgraph.parameters)
        scanned = {self._parameter_of(name)[0].lower() for name in self._operators}
        if both := scanned & set(given):
            refuse("madgraph.parameters", f"{both.pop()} is scanned, so it cannot be fixed too.")
        return given

    def _photon_cuts(self, process: str, role: Role) -> dict[str, float]:
        """MadGraph cuts on all photons, so the study's cuts serve only if it selects them all."""
        selected = min(x.objects.count("photon") for x in self.plan.channels.values())
        for line in self._lines(process):
            final_state = re.split(r"[/$,]", line.split(",")[0].rpartition(" > ")[2])[0]
            if final_state.lower().split().count("a") != selected:
                return {}
        cuts = self.plan.photon_cuts(self.sqrt_s_tev, role)
        return {"pta": cuts.min_pt_gev, "etaa": cuts.max_abs_eta, "draa": cuts.min_delta_r}

    def _run_card(self, process: str, sqrt_s_tev: float, cuts: dict[str, float]) -> Settings:
        ours = {"ebeam1": 500 * sqrt_s_tev, "ebeam2": 500 * sqrt_s_tev, "event_norm": "average"}
        if any(map(any, self.plan.study.polarisations)):
            ours |= {f"polbeam{i}": 100 * x for i, x in enumerate(self.polarisations, 1)}
        given = _without_nulls(self.plan.madgraph.run_card)
        if fixed := set(given) & {*ours, "nevents", "iseed", "python_seed"}:
            refuse(
                "madgraph.run_card",
                f"{fixed.pop()} follows from the study's energies, polarisations, events and seed. "
                "Take it out.",
            )
        edit_run_card("", given)  # refuses bad text before any job starts
        beams = {"lpp1": 0, "lpp2": 0} if self.plan.has_lepton_beams else {}
        return {**beams, "use_syst": False, **cuts, **given, **ours}


def _without_nulls(settings: Mapping[str, Any]) -> Settings:
    """MadGraph's names ignore letter case, so the user's `aewm1` replaces the default `aEWM1`."""
    lowered = {name.lower(): value for name, value in settings.items()}
    return {name: value for name, value in lowered.items() if value is not None}


def _label(point: Point) -> str:
    return "_".join(f"{name}={value:g}" for name, value in point.items()) or "SM"


def _file_name(label: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9=.+-]", "", label)[:60]
    return plain if plain == label else f"{plain}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"
