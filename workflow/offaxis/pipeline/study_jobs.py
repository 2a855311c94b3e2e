"""The settings of the limit study's jobs. Each holds only what can change that job's result."""

from dataclasses import dataclass
from typing import Any

from offaxis.pipeline.sample_sheet import operator_name
from offaxis.pipeline.study import Study
from offaxis.seeds import derive_seed
from offaxis.simulate.triphoton.couplings import OPERATORS

EVENTS_A_JOB = 2_500_000
CEILING_BINS = [48, 32]


@dataclass(frozen=True)
class Jobs:
    study: Study
    sqrt_s_tev: float

    @property
    def methods(self) -> list[str]:
        """The config's, less the tri-photon selection for other processes, plus the ceiling."""
        methods = [
            m for m in self.study.config["methods"] if m != "cut_based" or self.study.is_triphoton
        ]
        has_truth = not any(
            self.study.rows(self.sqrt_s_tev, role) for role in ("scan", "background")
        )
        return methods + ["ceiling"] * ("optimal" in methods and has_truth and self._has_amplitudes)

    @property
    def binnings(self) -> list[str]:
        """PCA is always among them, since luminosity gains are measured against it."""
        return list(dict.fromkeys(["pca", *(m.removesuffix("_shape") for m in self.methods)]))

    @property
    def _has_amplitudes(self) -> bool:
        operators = self.study.fitted_operators(self.sqrt_s_tev)
        return self.study.is_triphoton and set(operators) <= set(OPERATORS)

    def chunks(self, role: str) -> range:
        return range(-(-self.study.events(role) // EVENTS_A_JOB))

    def generation(self, role: str, chunk: int) -> dict[str, Any]:
        events, chunks = self.study.events(role), len(self.chunks(role))
        return {
            "sqrt_s_tev": self.sqrt_s_tev,
            "role": role,
            "cuts": self.study.generator_cuts(self.sqrt_s_tev, role),
            "detector": self.study.config["detector"],
            "events": events // chunks + (chunk < events % chunks),
            "seed": derive_seed(self.study.seed, "generate", self.sqrt_s_tev, role, chunk),
        }

    def features(self, role: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
        settings = {
            "rows": rows,
            "selection": self.study.selection(self.sqrt_s_tev),
            "detector": self.study.config["detector"],
            "seed": self.study.seed,
        }
        if role == "scan":
            settings["operators"] = self.study.fitted_operators(self.sqrt_s_tev)
            settings["scan_points"] = self.study.config["scan"]["points"]
        return settings

    def trains_on(self, binning: str) -> str:
        return "scan" if binning in ("optimal", "ceiling") else "training"

    def training(self, binning: str) -> dict[str, Any]:
        module, replicas, options = self._binning(binning)
        return {
            "binning": module,
            "code": [f"offaxis.limits.methods.{module}", f"offaxis.scores.{binning}"],
            "replicas": replicas,
            "options": options,
            "seed": self.study.seed,
            "tuning_only": self.trains_on(binning) == "scan",
            "truth": binning == "ceiling",
        }

    def _binning(self, name: str) -> tuple[str, int, dict[str, Any]]:
        config = self.study.config
        replicas = config["replicas"]
        if name == "cut_based":
            return name, 1, config[name]
        if name == "cells":
            return name, replicas, config[name]
        if name == "ceiling":
            return "matrix_element", 1, {"shape": CEILING_BINS}
        if name == "optimal":
            if self._has_amplitudes and config[name]["ratios"] == "auto":
                return "matrix_element", 1, {"shape": config[name]["bins"]}
            return "learned", replicas, {"shape": config[name]["bins"]}
        options: dict[str, Any] = {"score": name, "options": config.get(name, {})}
        if name == "pca":
            px_columns = list(range(1, 4 * len(self.study.objects), 4))
            options["options"] = {
                "components": config[name]["components"],
                "px_columns": px_columns,
            }
            options["cut_step"] = config[name]["cut_step"]
            options["extra_cuts"] = [self._pca_cut] if self._pca_cut else []
        return "scored", replicas, options

    @property
    def _pca_cut(self) -> float | None:
        cut = self.study.config["pca"]["cuts"].get(f"{self.sqrt_s_tev:g}")
        return cut and float(cut)

    def scoring(self, binning: str) -> dict[str, Any]:
        energy_scale = self.study.config["systematics"]["energy_scale"]
        return {
            "code": self.training(binning)["code"],
            "energy_scale": 0 if binning == "ceiling" else energy_scale,
            "truth": binning == "ceiling",
        }

    def scanning(self) -> dict[str, Any]:
        """What `offaxis.limits.energy.Energy` needs to choose cuts and bins."""
        study, energy = self.study, self.sqrt_s_tev
        return {
            "sqrt_s_tev": energy,
            "seed": study.seed,
            "binnings": self.binnings,
            "methods": self.methods,
            "operators": study.operators(energy),
            "cut_operator": study.cut_operator(energy),
            "luminosities_per_ab": study.luminosities_per_ab(energy)[:1],
            "half_widths": {o: study.half_width(energy, o) for o in study.fitted_operators(energy)},
            "scan_points": study.config["scan"]["points"],
            "pca_cut": self._pca_cut,
        }

    def fitting(self) -> dict[str, Any]:
        config = self.study.config
        sizes, photons = config["systematics"], self.study.objects.count("photon")
        return self.scanning() | {
            "significances": sorted({2, *config["significances"]}),
            "toys": config["toys"],
            "systematics": {
                "luminosity": sizes["luminosity"],
                "efficiency": (1 + sizes["photon_efficiency"]) ** photons - 1,
                "background": sizes["background"],
                "simulation": sizes["simulation"],
            },
        }

    def limits(self) -> dict[str, Any]:
        return self.fitting() | {
            "luminosities_per_ab": self.study.luminosities_per_ab(self.sqrt_s_tev)
        }

    def combinations(self) -> dict[str, Any]:
        wanted, operators = self.study.config["workspace"], self.study.operators(self.sqrt_s_tev)
        workspace = {
            "method": wanted["method"] or ("cells" if "cells" in self.methods else self.methods[0]),
            "operator": operator_name(wanted["operator"] or operators[0]),
            "coefficient": wanted["coefficient"],
        }
        return self.fitting() | {"pairs": self.study.pairs(self.sqrt_s_tev), "workspace": workspace}
