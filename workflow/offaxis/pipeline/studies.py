"""The limit studies of a config: each job's files and settings, looked up by its wildcards."""

import re
from collections.abc import Mapping

from snakemake.iocontainers import Wildcards

from offaxis.errors import InputError
from offaxis.limits.plan import Plan
from offaxis.limits.settings import Choosing, Presenting
from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.study_jobs import EnergyJobs, ExternalGenerator, RegionJobs, RunJobs
from offaxis.present.simulation_notes import sheet_warnings, simulation_notes

PAPER_SCORE = "pca"  # the paper's own tables and figures describe it
TABLES = [
    *("limits", "ranking", "exclusion", "global", "directions", "yields", "cutflow"),
    *("parabolas", "scan_points", "cut_scan", "blind_directions", "workspaces"),
]
PAPER_TABLES = ["standardisation", "eigenvectors", "conservation", "components"]
PAPER_FIGURES = [
    "spreads",
    "distances",
    "signal_over_background",
    "significance",
    "component_count",
]


class Studies:
    def __init__(
        self, plans: Mapping[str, Plan], conversions: Conversions, madgraph: ExternalGenerator
    ) -> None:
        self.plans = plans
        self.energies: dict[str, dict[str, EnergyJobs]] = {name: {} for name in plans}
        for name, plan in plans.items():
            for energy in plan.energies_tev:
                settings = plan.study.polarisations
                runs = [RunJobs(plan, energy, pair, conversions, madgraph) for pair in settings]
                by_folder = {run.folder: run for run in runs if run.samples}
                self.energies[name][f"{energy:g}"] = EnergyJobs(plan, energy, by_folder)

    @property
    def pattern(self) -> str:
        """Of the wildcard `study`."""
        return "|".join(map(re.escape, self.plans)) or "triphoton"

    def energy(self, wildcards: Wildcards) -> EnergyJobs:
        if wildcards.energy not in self.energies.get(wildcards.study, ()):
            raise InputError(
                f"The config has no study {wildcards.study} at {wildcards.energy} TeV."
            )
        return self.energies[wildcards.study][wildcards.energy]

    def run(self, wildcards: Wildcards) -> RunJobs:
        return self.energy(wildcards).runs[wildcards.run]

    def region(self, wildcards: Wildcards) -> RegionJobs:
        return self.energy(wildcards).regions[wildcards.region]

    def at_each_energy(self, study: str, name: str, observed_only: bool = False) -> list[str]:
        return [
            f"results/{study}/{energy}tev/{name}"
            for energy, jobs in self.energies[study].items()
            if jobs.first_region.features("observed") or not observed_only
        ]

    def presenting(self, wildcards: Wildcards) -> Presenting:
        plan = self.plans[wildcards.study]
        operators = {x: None for energy in plan.energies_tev for x in plan.fitted_operators(energy)}
        each = list(self.energies[plan.name].values())
        methods = {x.info.name: x.info for jobs in each for x in jobs.methods}
        return Presenting(
            plan.name,
            plan.energies_tev,
            {name: plan.coefficient(name) for name in operators},
            methods,
            plan.baseline(plan.energies_tev[0]).info,
            list(plan.channels),
            simulation_notes(plan),
            sheet_warnings(plan),
        )

    def describing_pca(self, wildcards: Wildcards) -> tuple[Presenting, list[Choosing]]:
        each = self.energies[wildcards.study].values()
        return self.presenting(wildcards), [jobs.choosing_for(PAPER_SCORE) for jobs in each]

    def results(self, study: str) -> list[str]:
        """The tables and figures that the study's target makes."""
        plan, each = self.plans[study], list(self.energies[study].values())
        tables, figures = list(TABLES), ["limits", "gains", "reach", "fitted_parabolas"]
        others = ["summary.json", "study.json", "limits.md", "limits.tex", "hepdata"]
        if any(jobs.first_region.features("observed") for jobs in each):
            tables += ["observed", "sm_test"]
        if any(map(plan.pairs, plan.energies_tev)):
            figures.append("contours")
        has_momenta = not plan.channels[plan.first_channel].features
        if has_momenta and all(PAPER_SCORE in x.first_region.region.binnings for x in each):
            tables += PAPER_TABLES
            figures += PAPER_FIGURES
            others += ["appendix.md", "appendix.tex"]
        names = [*(f"{x}.csv" for x in tables), *(f"figures/{x}.png" for x in figures), *others]
        features = [x.path("figures/features.png") for x in each[-1].regions.values()]
        return [*(f"results/{study}/{name}" for name in names), *features]
