"""The limit study: which samples, tables and figures it has. Its stages are included below."""

from dataclasses import asdict

from offaxis.pipeline.samples import Sample
from offaxis.pipeline.study_jobs import Jobs

ENERGIES = {f"{energy:g}": Jobs(STUDY, energy) for energy in STUDY.energies_tev} if STUDY else {}
AT_ENERGY = "results/triphoton/{energy}tev"
LOGS = "results/logs/triphoton"


wildcard_constraints:
    energy=r"[0-9.]+",


def generated_samples(jobs, role):
    energy = jobs.sqrt_s_tev
    operators = STUDY.generated_operators(energy) if role == "scan" else STUDY.operators(energy)[:1]
    if not operators or not STUDY.can_generate:
        return []
    if STUDY.config["generator"] == "madgraph":
        return madgraph_samples(energy, role, operators)
    if role == "signal" and operators[0] in STUDY.scanned_in_sheet(energy):
        return []
    return [
        Sample(
            energy,
            role,
            f"results/triphoton/{energy:g}tev/events/{role}-{chunk}.parquet",
            operator=operators[0] if role == "signal" else None,
            place="generated",
        )
        for chunk in jobs.chunks(role)
    ]


def sample_rows(jobs, role):
    """A role's samples, each with its event table. The sheet's replace the generated ones."""
    own = STUDY.rows(jobs.sqrt_s_tev, role)
    if role == "signal":
        own = [row for row in own if (row.operator, row.coefficient) == (own[0].operator, own[0].coefficient)]
    generated = generated_samples(jobs, role) if role == "scan" or not own and role != "observed" else []
    if role == "scan":
        own = [row for row in own if row.operator in (None, *STUDY.fitted_operators(jobs.sqrt_s_tev))]
        own += STUDY.rows(jobs.sqrt_s_tev, "background")
    return [asdict(row) | {"table": row.path} for row in generated] + [
        asdict(row) | {"table": CONVERSIONS.table(row.path, needs=STUDY.objects)} for row in own
    ]


with exit_on_input_error():
    SAMPLES = {
        (energy, role): sample_rows(jobs, role)
        for energy, jobs in ENERGIES.items()
        for role in ("training", "signal", "scan", "observed")
    }
OBSERVED_ENERGIES = [energy for energy in ENERGIES if SAMPLES[energy, "observed"]]


def features_if_any(wildcards, role):
    return [f"{AT_ENERGY}/features/{role}.parquet".format(**wildcards)] * bool(SAMPLES[wildcards.energy, role])


def histograms(wildcards):
    binnings = ENERGIES[wildcards.energy].binnings
    return expand(AT_ENERGY + "/histograms/{binning}.npz", energy=wildcards.energy, binning=binnings)


def rows_of(*stages):
    return [
        f"{AT_ENERGY}/rows/{stage}.npz".format(energy=energy)
        for stage in stages
        for energy in (OBSERVED_ENERGIES if stage == "observed" else ENERGIES)
    ]


TRIPHOTON_RESULTS = []


def triphoton_result(path, category):
    """Mark a table or figure for the reports."""
    name = Path(path).stem
    TRIPHOTON_RESULTS.extend([path] * bool(ENERGIES))
    caption = f"../resources/captions/triphoton_{name}.rst"
    return report(path, caption=caption, category="Limits on couplings", subcategory=category, labels={"name": name})


def triphoton_tables(*names):
    return {name: triphoton_result(f"results/triphoton/{name}.csv", "Tables") for name in names}


def triphoton_figures(*names):
    stem = "results/triphoton/figures/"
    return {
        name: [triphoton_result(f"{stem}{name}.png", "Figures"), f"{stem}{name}.pdf", f"{stem}{name}.csv"]
        for name in names
    }


include: "triphoton_samples.smk"
include: "triphoton_scores.smk"
include: "triphoton_limits.smk"
include: "triphoton_results.smk"
