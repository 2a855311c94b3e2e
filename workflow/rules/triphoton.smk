# The limit study: its samples, and the functions that its rules share. The stages are at the end.

from offaxis.pipeline.study_jobs import Jobs
from offaxis.pipeline.study_samples import ROLES, sample_rows

ENERGIES = {f"{energy:g}": Jobs(STUDY, energy) for energy in STUDY.energies_tev} if STUDY else {}
with exit_on_input_error():
    SAMPLES = {
        (energy, role): sample_rows(jobs, role, CONVERSIONS, madgraph_samples)
        for energy, jobs in ENERGIES.items()
        for role in ROLES
    }
OBSERVED_ENERGIES = [energy for energy in ENERGIES if SAMPLES[energy, "observed"]]
TRIPHOTON_RESULTS = []


wildcard_constraints:
    energy=r"[0-9.]+",


def features_if_any(wildcards, role):
    path = f"results/triphoton/{wildcards.energy}tev/features/{role}.parquet"
    return [path] if SAMPLES[wildcards.energy, role] else []


def histograms(wildcards):
    return [
        f"results/triphoton/{wildcards.energy}tev/histograms/{binning}.npz"
        for binning in ENERGIES[wildcards.energy].binnings
    ]


def rows_of(*stages):
    return [
        f"results/triphoton/{energy}tev/rows/{stage}.npz"
        for stage in stages
        for energy in (OBSERVED_ENERGIES if stage == "observed" else ENERGIES)
    ]


def triphoton_result(path, category):
    """Mark a table or figure for the reports."""
    name = Path(path).stem
    TRIPHOTON_RESULTS.extend([path] * bool(ENERGIES))
    caption = f"../resources/captions/triphoton_{name}.rst"
    return report(
        path,
        caption=caption,
        category="Limits on couplings",
        subcategory=category,
        labels={"name": name},
    )


def triphoton_tables(*names):
    return {name: triphoton_result(f"results/triphoton/{name}.csv", "Tables") for name in names}


def triphoton_figures(*names):
    stem = "results/triphoton/figures/"
    return {
        name: [
            triphoton_result(f"{stem}{name}.png", "Figures"),
            f"{stem}{name}.pdf",
            f"{stem}{name}.csv",
        ]
        for name in names
    }


include: "triphoton_samples.smk"
include: "triphoton_scores.smk"
include: "triphoton_limits.smk"
include: "triphoton_results.smk"
