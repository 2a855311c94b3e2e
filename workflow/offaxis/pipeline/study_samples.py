"""The samples of each energy and role: the sheet's, and generated ones where it has none."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.samples import Sample
from offaxis.pipeline.study import Study
from offaxis.pipeline.study_jobs import Jobs

ROLES = ("training", "signal", "scan", "observed")
ExternalGenerator = Callable[[float, str, list[str]], list[Sample]]


def sample_rows(
    jobs: Jobs, role: str, conversions: Conversions, madgraph: ExternalGenerator
) -> list[dict[str, Any]]:
    """Each row names its event `table`. Backgrounds go with the scan."""
    own = _from_sheet(jobs.study, jobs.sqrt_s_tev, role)
    # Scan rows replace only their own operator's sample.
    replaced = role == "observed" or (own and role != "scan")
    generated = [] if replaced else _generated(jobs, role, madgraph)
    return [asdict(row) | {"table": row.path} for row in generated] + [
        asdict(row) | {"table": conversions.table(row.path, needs=jobs.study.objects)}
        for row in own
    ]


def _from_sheet(study: Study, sqrt_s_tev: float, role: str) -> list[Sample]:
    rows = study.rows(sqrt_s_tev, role)
    if role == "signal":  # the figure of distances shows one signal
        return [
            r
            for r in rows
            if (r.operator, r.coefficient) == (rows[0].operator, rows[0].coefficient)
        ]
    if role == "scan":
        used = set(study.fitted_operators(sqrt_s_tev)) & set(study.scanned_in_sheet(sqrt_s_tev))
        rows = [row for row in rows if used and row.operator in (None, *used)]
        return rows + study.rows(sqrt_s_tev, "background")
    return rows


def _generated(jobs: Jobs, role: str, madgraph: ExternalGenerator) -> list[Sample]:
    study, energy = jobs.study, jobs.sqrt_s_tev
    operators = study.generated_operators(energy)
    if not study.can_generate or (role != "training" and not operators):
        return []
    if study.config["generator"] == "madgraph":
        return madgraph(energy, role, operators if role == "scan" else operators[:1])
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
