"""What a sample sheet says of a file, against what the file says itself."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from offaxis.config.samples import Sample
from offaxis.errors import InputError

LARGEST_K_FACTOR = 10
# Branching fractions and filters lower a cross section by any factor, so only these are refused.
OTHER_UNITS = (1e-3, 1e-6, 1e-9)
NEAR_A_UNIT = 1.3
NEAR_THE_WEIGHTS = 1.02


def require_sheet_like_files(sample: Sequence[tuple[Sample, Mapping[str, Any]]]) -> None:
    """`sample` holds the rows of one sample, each with its file's metadata."""
    totals = [
        x["named_weights"][row.weight] if row.weight else x["sum_of_weights"] for row, x in sample
    ]
    for (row, facts), total in zip(sample, totals, strict=True):
        if not row.cross_section_pb or "cross_section" in row.unchecked:
            continue
        if facts.get("cross_section_pb"):
            stated_pb = facts["cross_section_pb"] * total / facts["sum_of_weights"]
            # Each of a shower's parallel jobs may state its own part of the whole.
            is_slip = row.cross_section_pb > LARGEST_K_FACTOR * stated_pb * len(sample) or any(
                _is_near(row.cross_section_pb, unit * stated_pb, NEAR_A_UNIT)
                for unit in (1e3, *OTHER_UNITS)
            )
            said = f"the file states {stated_pb:.4g} pb"
        else:
            # Delphes keeps no cross section, but MadGraph's weights average or sum to it.
            stated_pb = total / facts["events"]
            is_slip = (
                _is_near(row.cross_section_pb, 1000 * stated_pb, NEAR_THE_WEIGHTS)
                and not _is_near(row.cross_section_pb, sum(totals), NEAR_A_UNIT)
                and facts["sum_of_squared_weights"] != facts["events"]
            )
            said = f"the file's weights average {stated_pb:.4g}"
        if is_slip:
            raise InputError(
                f"{row.described}: cross_section_pb is {row.cross_section_pb:.4g}, but {said}, a "
                f"factor of {row.cross_section_pb / stated_pb:.4g}. Give it in pb (1 fb is 0.001 "
                "pb). If it is right, write cross_section in the sheet's column `unchecked`."
            )


def _is_near(one: float, other: float, factor: float) -> bool:
    return 1 / factor < one / other < factor


def require_own_weights(rows: Sequence[Sample], totals: Sequence[float]) -> None:
    """Delphes numbers the weights, with or without the nominal one, so a sheet slips by one."""
    sm = {row.events_key: total for row, total in zip(rows, totals, strict=True) if row.is_sm}
    unchanged, changed = [], set()
    for row, total in zip(rows, totals, strict=True):
        if row.weight and not row.is_sm and row.events_key in sm:
            if math.isclose(total, sm[row.events_key], rel_tol=1e-7):
                unchanged.append(row)
            else:
                changed.add((row.events_key, *row.coefficients))
    for row in unchanged:
        if (row.events_key, *row.coefficients) in changed and "weights" not in row.unchecked:
            raise InputError(
                f"{row.described}: the weight '{row.weight}' is that of the SM, but the row has a "
                "coefficient. `offaxis inspect` shows each weight over the nominal one; after "
                "Pythia, the first of a Delphes file's weights is the nominal one."
            )


def require_stated_coefficients(
    rows: Sequence[Sample], metadata: Sequence[Mapping[str, Any]]
) -> None:
    """MadGraph lists the parameter of each weight. It is the coefficient times some unit."""
    first: dict[tuple[str, str], tuple[Sample, float]] = {}
    for row, facts in zip(rows, metadata, strict=True):
        changed = facts.get("reweighted_to", {}).get(row.weight, {})
        own = {name: value for name, value in row.coefficients.items() if value}
        if len(changed) != 1 or len(own) != 1 or "coefficient" in row.unchecked:
            continue
        [(parameter, value)], [(operator, coefficient)] = changed.items(), own.items()
        earlier, unit = first.setdefault((operator, parameter), (row, value / coefficient))
        if not math.isclose(value / coefficient, unit, rel_tol=0.02):
            beside = f"out of proportion to {earlier.place}"
        elif unit <= 0:
            beside = "of another sign"
        else:
            continue
        raise InputError(
            f"{row.described}: {operator} is {coefficient:g}, but the file's weight "
            f"'{row.weight}' sets {parameter} to {value:g}, {beside}. Correct the weight or the "
            "coefficient."
        )
