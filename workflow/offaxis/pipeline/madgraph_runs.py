"""The MadGraph runs that the study's samples need, and the settings of each job."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from offaxis.errors import InputError
from offaxis.pipeline.sample_sheet import operator_name
from offaxis.pipeline.samples import Sample
from offaxis.pipeline.study import Study
from offaxis.seeds import derive_seed
from offaxis.simulate.madgraph.cards import edit_run_card, require_process_line
from offaxis.simulate.madgraph.programs import users_program

TRIPHOTON = {
    "process": "mu+ mu- > a a a NP<=1",
    "sm_process": "mu+ mu- > a a a NP=0",
    "signal_process": "mu+ mu- > a a a NP==1",
}
# Any energy at which the process is open will do for the trial run that compiles it.
TRIAL_TEV = 30
KINDS_OF = {"lepton": ["electron", "muon"]}
Point = dict[str, Any]


class MadGraphRuns:
    """`samples` fills the tables of job settings, which the rules look up by name."""

    def __init__(self, config: Mapping[str, Any], study: Study, root: Path) -> None:
        self.compile: dict[str, dict[str, Any]] = {}
        self.generate: dict[str, dict[str, Any]] = {}
        self.detect: dict[str, dict[str, Any]] = {}
        self._config, self._seed = config["madgraph"], config["seed"]
        self._study, self._root = study, root

    def program(self, name: str) -> dict[str, Any]:
        path = self._config[f"{name}_path"]
        return {
            "name": name,
            "path": path and str(users_program(name, Path(path).expanduser()).executable),
            "environment_path": str(self._root / "envs" / f"{name}.yaml"),
        }

    def samples(self, sqrt_s_tev: float, role: str, operators: Sequence[str]) -> list[Sample]:
        if role == "training":
            paths = self._add_run(sqrt_s_tev, role, "sm_process", {})
            return [Sample(sqrt_s_tev, role, path) for path in paths]
        if role == "signal":
            return self._signal(sqrt_s_tev, *operators)
        if self._config["scan"] == "reweight":
            return self._reweighted_scan(sqrt_s_tev, operators)
        return self._separate_scan(sqrt_s_tev, operators)

    @cached_property
    def _operators(self) -> list[str]:
        """Those that MadGraph serves at some energy; the sample sheet serves the others."""
        each = map(self._study.generated_operators, self._study.energies_tev)
        return list(dict.fromkeys(operator for operators in each for operator in operators))

    def _signal(self, sqrt_s_tev: float, operator: str) -> list[Sample]:
        if not self._lines("signal_process") or operator not in self._operators:
            return []
        coefficient = max(self._study.scan_points(sqrt_s_tev, operator))
        paths = self._add_run(sqrt_s_tev, "signal", "signal_process", {operator: coefficient})
        return [Sample(sqrt_s_tev, "signal", path, operator, coefficient) for path in paths]

    def _separate_scan(self, sqrt_s_tev: float, operators: Sequence[str]) -> list[Sample]:
        paths = self._add_run(sqrt_s_tev, "scan", "sm_process", {})
        samples = [Sample(sqrt_s_tev, "scan", path, None, 0.0) for path in paths]
        for operator in operators:
            for value in filter(None, self._study.scan_points(sqrt_s_tev, operator)):
                paths = self._add_run(sqrt_s_tev, "scan", "process", {operator: value})
                samples += [Sample(sqrt_s_tev, "scan", path, operator, value) for path in paths]
        return samples

    def _reweighted_scan(self, sqrt_s_tev: float, operators: Sequence[str]) -> list[Sample]:
        """Three points fix an event's parabola. A fourth checks that the user's process has one.

        The events are generated with every operator at the top of its scan. They then fill the
        phase space of the SM and of each operator, and no weight grows large.
        """
        tops = {name: max(self._study.scan_points(sqrt_s_tev, name)) for name in operators}
        fractions = (-1, 0.5, 1) if self._config["process"] else (-1, 1)
        points: list[Point] = [{"name": "SM", "operator": None, "coefficient": 0.0}]
        for name, top in tops.items():
            points += [
                {"name": f"{name}={x * top:g}", "operator": name, "coefficient": x * top}
                for x in fractions
            ]
        return [
            Sample(sqrt_s_tev, "scan", path, p["operator"], p["coefficient"], weight=p["name"])
            for path in self._add_run(sqrt_s_tev, "scan", "process", tops, points)
            for p in points
        ]

    def _add_run(
        self,
        sqrt_s_tev: float,
        role: str,
        process: str,
        coefficients: Mapping[str, float],
        points: Sequence[Point] = (),
    ) -> list[str]:
        """Split a run into jobs, and return the paths of their event tables."""
        if process == "sm_process" and not self._lines(process):
            process = "process"
        self._add_process(process)
        label = "_".join(f"{name}={value:g}" for name, value in coefficients.items()) or "SM"
        run = f"{sqrt_s_tev:g}tev_{role}_{'reweighted' if points else _file_name(label)}"
        total = self._study.events(role)
        jobs = math.ceil(total / self._config["events_per_job"])
        run_card = self._run_card(process, sqrt_s_tev, self._photon_cuts(process, sqrt_s_tev, role))
        switched_off = dict.fromkeys(coefficients, 0.0)
        reweight_to = [
            self._in_model(
                switched_off | ({p["operator"]: p["coefficient"]} if p["operator"] else {})
            )
            for p in points
        ]
        names = [f"{run}_{index + 1}" for index in range(jobs)]
        for index, name in enumerate(names):
            self.generate[name] = {
                "program": self.program("madgraph"),
                "process": process,
                "run": {
                    "events": (total + index) // jobs,
                    "seed": derive_seed(self._seed, "madgraph", name),
                    "run_card": run_card,
                    "parameters": self._parameters(),
                    "coefficients": self._in_model(coefficients),
                    "reweight_to": reweight_to,
                },
            }
            self.detect[name] = {
                "program": self.program("delphes"),
                "card_path": self._resource("delphes_card_path", "delphes_card.tcl"),
                "seed": derive_seed(self._seed, "delphes", name),
                "points": list(points),
                "needs": sorted({k for x in self._study.objects for k in KINDS_OF.get(x, [x])}),
                "source": f"MadGraph and Delphes: {'; '.join(self._lines(process))}, {label}",
            }
        return [f"results/madgraph/events/{name}.parquet" for name in names]

    def _add_process(self, process: str) -> None:
        switched_on = self._operators[:1] if process == "signal_process" else []
        coefficients = self._in_model(dict.fromkeys(switched_on, 1.0))
        reweights = process == "process" and self._config["scan"] == "reweight"
        self.compile[process] = {
            "program": self.program("madgraph"),
            "model_path": self._resource("model_path", "neutral_quartic_ufo"),
            "restriction": self._config["restriction"],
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

    def _lines(self, process: str) -> list[str]:
        if not self._config["process"]:
            if others := [key for key in ("model_path", *TRIPHOTON) if self._config[key]]:
                raise InputError(f"config, madgraph: with {others[0]}, give `process` too.")
            return [TRIPHOTON[process]]
        given = self._config[process] or []
        lines = [given] if isinstance(given, str) else list(given)
        for line in lines:
            require_process_line(line)
        return lines

    def _resource(self, key: str, ours: str) -> str:
        given = self._config[key]
        return str(Path(given).expanduser() if given else self._root / "workflow/resources" / ours)

    def _parameter_of(self, operator: str) -> tuple[str, float]:
        entry: dict[str, Any] = {}
        for name, given in self._config["coefficients"].items():
            if operator_name(name) == operator:
                entry |= given or {}
        return entry.get("parameter", operator), entry.get("unit", 1.0)

    def _in_model(self, coefficients: Mapping[str, float]) -> dict[str, float]:
        """In the model's names and units. Those of the user's model may not default to zero."""
        operators = self._operators if self._config["model_path"] else []
        values = {}
        for operator, value in {**dict.fromkeys(operators, 0.0), **coefficients}.items():
            parameter, unit = self._parameter_of(operator)
            values[parameter] = value * unit
        return values

    def _parameters(self) -> dict[str, float]:
        given = _without_nulls(self._config["parameters"])
        scanned = {self._parameter_of(name)[0].lower() for name in self._operators}
        if both := scanned & set(given):
            raise InputError(
                f"config, madgraph.parameters: {both.pop()} is scanned, so it cannot be fixed too."
            )
        return given

    def _photon_cuts(self, process: str, sqrt_s_tev: float, role: str) -> dict[str, float]:
        """MadGraph cuts on all photons, so the study's cuts serve only if it selects them all."""
        selected = self._study.objects.count("photon")
        for line in self._lines(process):
            final_state = re.split(r"[/$,]", line.split(",")[0].rpartition(" > ")[2])[0]
            if final_state.lower().split().count("a") != selected:
                return {}
        cuts = self._study.generator_cuts(sqrt_s_tev, role)
        return {"pta": cuts["min_pt_gev"], "etaa": cuts["max_abs_eta"], "draa": cuts["min_delta_r"]}

    def _run_card(self, process: str, sqrt_s_tev: float, cuts: dict[str, float]) -> dict[str, Any]:
        ours = {"ebeam1": 500 * sqrt_s_tev, "ebeam2": 500 * sqrt_s_tev, "event_norm": "average"}
        given = _without_nulls(self._config["run_card"])
        if fixed := set(given) & {*ours, "nevents", "iseed", "python_seed"}:
            raise InputError(
                f"config, madgraph.run_card: {fixed.pop()} follows from the study's energies, "
                "events and seed. Take it out."
            )
        edit_run_card("", given)  # refuses bad text before any job starts
        lepton_beams = re.match(r"\s*((e|mu)[+-]\s+){2}>", self._lines(process)[0])
        beams = {"lpp1": 0, "lpp2": 0} if lepton_beams else {}
        return {**beams, "use_syst": False, **cuts, **given, **ours}


def _without_nulls(settings: Mapping[str, Any]) -> dict[str, Any]:
    """MadGraph's names ignore letter case, so the user's `aewm1` replaces the default `aEWM1`."""
    lowered = {name.lower(): value for name, value in settings.items()}
    return {name: value for name, value in lowered.items() if value is not None}


def _file_name(label: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9=.+-]", "", label)[:60]
    return plain if plain == label else f"{plain}-{hashlib.sha256(label.encode()).hexdigest()[:8]}"
