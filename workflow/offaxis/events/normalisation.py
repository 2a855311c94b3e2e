"""From a file's weights to picobarns.

A sample is one process at one point. Its weights give only its shape, whatever convention they
follow, so the factor is cross section / sum of weights over all events, selected or not.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from offaxis.config.samples import Sample
from offaxis.errors import InputError
from offaxis.events.readers.source import listing
from offaxis.events.readers.stated import WeightSums
from offaxis.events.sheet_checks import (
    require_own_weights,
    require_sheet_like_files,
    require_stated_coefficients,
)

SHAPE_ONLY = ("training", "signal")
# Runs of one process agree on its cross section within the first; the second tells processes apart.
SAME_PROCESS = 1.1
DISTINCT_PROCESSES = 1.25
ENERGY_TOLERANCE = 0.01


@dataclass(frozen=True)
class Part:
    """One row of the sheet: a file, and the weight column that it uses."""

    row: Sample
    nominal: WeightSums
    total: float  # of the row's own weight column
    cross_section_pb: float | None

    @property
    def place(self) -> str:
        return self.row.described


def pb_per_weight(rows: Sequence[Sample], metadata: Sequence[Mapping[str, Any]]) -> list[float]:
    """The factor on each row's weight column, for the rows of one energy and role.

    The rows of one point and process then sum to that sample's cross section.
    A sample that gives only a shape needs no cross section, and sums to 1.
    """
    totals = [_total(row, facts) for row, facts in zip(rows, metadata, strict=True)]
    require_own_weights(rows, totals)
    require_stated_coefficients(rows, metadata)
    from_sheet = _sheet_pb_per_weight(rows, metadata, totals)
    samples: dict[tuple[Any, ...], dict[int, Part]] = {}
    for index, (row, facts, total) in enumerate(zip(rows, metadata, totals, strict=True)):
        _require_energy(row, facts)
        squares = facts.get("sum_of_squared_weights", 0.0)
        nominal = WeightSums(facts["events"], facts["sum_of_weights"], squares)
        cross_section_pb = row.cross_section_pb
        if not cross_section_pb and row.events_key in from_sheet:
            cross_section_pb = from_sheet[row.events_key] * total
        process = (row.process or "").casefold()
        # A background row without a process stands alone, if its cross section bears that out.
        alone = (row.listed_as or index) if row.role == "background" and not process else None
        key = (row.point, row.has_terms, process, alone)
        samples.setdefault(key, {})[index] = Part(row, nominal, total, cross_section_pb)

    factors, backgrounds = [0.0] * len(rows), []
    for key, parts in samples.items():
        mixed = sum(other[:2] == key[:2] for other in samples) > 1
        require_sheet_like_files([(rows[index], metadata[index]) for index in parts])
        sample_pb = _cross_section_pb(parts, metadata, mixed)
        for index, share in zip(parts, _shares(list(parts.values())), strict=True):
            factors[index] = sample_pb * share
        if rows[index].role == "background":
            backgrounds.append((parts[index], sample_pb))
    _require_distinct(backgrounds)
    return factors


def _total(row: Sample, facts: Mapping[str, Any]) -> float:
    total, named = facts["sum_of_weights"], facts.get("named_weights", {})
    if name := row.weight:
        if name not in named:
            raise InputError(
                f"{row.described}: the file has no weight '{name}'. "
                f"Its named weights are: {listing(list(named))}."
            )
        if named[name] is None:
            raise InputError(
                f"{row.described}: some events lack the weight '{name}'. Reweight again."
            )
    if (least := min(total, named[name] if name else total)) <= 0:
        raise InputError(
            f"{row.described}: the weights sum to {least:.6g}, which no cross section can. "
            "Give a whole sample, not its interference term alone."
        )
    return float(named[name] if name else total)


def _require_energy(row: Sample, facts: Mapping[str, Any]) -> None:
    beams_tev = (facts.get("sqrt_s_gev") or 0) / 1000
    if beams_tev and abs(beams_tev / row.sqrt_s_tev - 1) > ENERGY_TOLERANCE:
        raise InputError(
            f"{row.described}: sqrt_s_tev is {row.sqrt_s_tev:g}, but the file's beams collide at "
            f"{beams_tev:g} TeV. Correct the energy or the path."
        )


def _sheet_pb_per_weight(
    rows: Sequence[Sample],
    metadata: Sequence[Mapping[str, Any]],
    totals: Sequence[float],
) -> dict[str, float]:
    """The sheet's cross section for a file's nominal or SM weight sets the scale of its others.

    So does that for any of its weights, if the file states none.
    """
    scales = {}
    for row, facts, total in zip(rows, metadata, totals, strict=True):
        if not row.cross_section_pb:
            continue
        is_reference = not row.weight or not any(row.coefficients.values())
        if is_reference or not (facts.get("cross_section_pb") or row.events_key in scales):
            scales[row.events_key] = row.cross_section_pb / total
    return scales


def _cross_section_pb(
    parts: Mapping[int, Part], metadata: Sequence[Mapping[str, Any]], mixed: bool
) -> float:
    """The mean of the files' estimates: the sheet's where it has any, else the files' own."""
    estimates = [(part, part.cross_section_pb) for part in parts.values() if part.cross_section_pb]
    stated = {
        index: metadata[index]["cross_section_pb"] * part.total / part.nominal.total
        for index, part in parts.items()
        if metadata[index].get("cross_section_pb") and "cross_section_doubt" not in metadata[index]
    }
    first = next(iter(parts.values()))
    # Only cross sections can say how several processes mix.
    if first.row.role in SHAPE_ONLY and not mixed:
        return 1.0
    if not estimates and (unknown := [index for index in parts if index not in stated]):
        raise InputError(_ask(parts[unknown[0]], metadata[unknown[0]]))
    estimates = estimates or [(parts[index], value) for index, value in stated.items()]
    low, high = (pick(estimates, key=lambda pair: pair[1]) for pick in (min, max))
    # A named weight's sum is as noisy as the reweighting, so files are compared by the nominal.
    scales = [value * part.nominal.total / part.total for part, value in estimates]
    if min(high[1] / low[1], max(scales) / min(scales)) > SAME_PROCESS:
        raise InputError(
            f"{low[0].place} and {high[0].place} count as files of one sample, but have cross "
            f"sections of {low[1]:.4g} and {high[1]:.4g} pb. If they are to be added, give each "
            "its own `process`; if not, give both the whole sample's cross_section_pb."
        )
    events = sum(part.nominal.events for part, _ in estimates)
    return float(sum(value * part.nominal.events for part, value in estimates) / events)


def _ask(part: Part, facts: Mapping[str, Any]) -> str:
    reason = facts.get("cross_section_doubt") or (
        f"the file states no cross section (its weights sum to {part.nominal.total:.6g} and "
        f"average {part.nominal.mean:.6g})"
    )
    return f"{part.place}: {reason}. Give cross_section_pb in the sample sheet."


def _require_distinct(backgrounds: Sequence[tuple[Part, float]]) -> None:
    for (one, one_pb), (other, other_pb) in combinations(backgrounds, 2):
        both_named = one.row.process and other.row.process
        if not both_named and max(one_pb, other_pb) < DISTINCT_PROCESSES * min(one_pb, other_pb):
            raise InputError(
                f"{one.place} and {other.place} have like cross sections, {one_pb:.4g} and "
                f"{other_pb:.4g} pb, so they may be files of one process or two processes. In a "
                "column `process`, give them one name to merge them, or two to add them."
            )


def _shares(parts: Sequence[Part]) -> list[float]:
    """Factors that make the files' weights sum to 1.

    Files whose weights are on one scale are pooled, exactly as if they were one file. Otherwise
    each file takes a share in proportion to its events.
    """
    events = sum(part.nominal.events for part in parts)
    pooled = WeightSums(
        events,
        sum(part.nominal.total for part in parts),
        sum(part.nominal.squares for part in parts),
    )
    spread = math.sqrt(sum((p.nominal.mean_error * p.nominal.events) ** 2 for p in parts) / events)
    scales = [pooled.mean / part.nominal.mean for part in parts]
    if all(
        abs(part.nominal.mean - pooled.mean) <= 4 * spread / math.sqrt(part.nominal.events)
        for part in parts
    ):
        scales = [1.0] * len(parts)
    total = sum(scale * part.total for scale, part in zip(scales, parts, strict=True))
    return [scale / total for scale in scales]
