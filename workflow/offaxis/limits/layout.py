"""How the weight columns of a sample's files add up to the terms of each operator's parabola."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.events.normalisation import pb_per_weight
from offaxis.events.parquet import read_metadata
from offaxis.events.table import NAMED_WEIGHT_PREFIX
from offaxis.stats.eft.parabola import fit_weights, powers

FB_PER_PB = 1000
Row = Mapping[str, Any]
Point = tuple[str | None, float]


@dataclass(frozen=True)
class Part:
    """One event table. Parts are statistically independent; the columns of one are not."""

    rows: list[Row]
    metadata: Mapping[str, Any]
    columns: list[str]
    fb_per_weight: list[float]

    @property
    def kind(self) -> str:
        """Equal for the files of one sample."""
        return str([(r["role"], r["operator"], r["coefficient"], r["process"]) for r in self.rows])

    @property
    def has_basis(self) -> bool:
        return "terms" in self.metadata and self.rows[0]["coefficient"] is None


def find_parts(rows: Sequence[Row]) -> list[Part]:
    """Group the rows of a sample sheet, each with its event `table`, by file."""
    parts = []
    for role in dict.fromkeys(row["role"] for row in rows):
        own = [row for row in rows if row["role"] == role]
        metadata = {row["table"]: read_metadata(row["table"]) for row in own}
        factors = [1 / FB_PER_PB] * len(own)
        if role != "observed":
            factors = pb_per_weight(own, [metadata[row["table"]] for row in own])
        by_table = defaultdict(list)
        for row, factor in zip(own, factors, strict=True):
            by_table[row["table"]].append((row, FB_PER_PB * factor))
        for table, entries in by_table.items():
            names = [row["weight"] for row, _ in entries]
            part = Part([e[0] for e in entries], metadata[table], [], [e[1] for e in entries])
            if part.has_basis:
                names += _basis(part)
                part.fb_per_weight.extend(part.fb_per_weight * (len(names) - 1))
            part.columns.extend(NAMED_WEIGHT_PREFIX + n if n else "weight" for n in names)
            parts.append(part)
    return parts


def scan_layout(parts: Sequence[Part], operators: Sequence[str], points: int) -> dict[str, Any]:
    """For each part, the matrices that turn its weights into terms, cross terms and scan points.

    An operator with scan rows of its own is fitted to them. The others come from a sample that
    carries a basis of weights, which gives their cross terms too.
    """
    explicit: list[Point] = list(
        dict.fromkeys(
            (row["operator"], row["coefficient"])
            for part in parts
            for row in part.rows
            if row["role"] == "scan" and row["coefficient"] is not None
        )
    )
    reweighted = [name for name in operators if all(owner != name for owner, _ in explicit)]
    pairs = list(combinations(reweighted, 2))
    matrices = []
    for part in parts:
        is_background = np.zeros(len(part.columns))
        is_background[: len(part.rows)] = [row["role"] == "background" for row in part.rows]
        at_points = np.zeros((len(explicit), len(part.columns)))
        for column, row in enumerate(part.rows):
            if row["role"] == "scan" and not part.has_basis:
                at_points[explicit.index((row["operator"], row["coefficient"])), column] = 1
        terms = np.array(
            [
                _reweighted_terms(part, name, points)
                if name in reweighted
                else _fitted_terms(explicit, at_points, name)
                for name in operators
            ]
        )
        terms[:, 0] += is_background
        cross = np.array([_monomial(part, *pair) for pair in pairs])
        matrices.append(
            {
                "terms": terms.tolist(),
                "cross": cross.tolist(),
                "points": (at_points + is_background).tolist(),
            }
        )
    return {"operators": list(operators), "pairs": pairs, "points": explicit, "parts": matrices}


def _fitted_terms(points: list[Point], at_points: Array, operator: str) -> Array:
    own = [index for index, (owner, _) in enumerate(points) if owner in (operator, None)]
    return fit_weights([points[index][1] for index in own]) @ at_points[own]


def _reweighted_terms(part: Part, operator: str, points: int) -> Array:
    """The same fit over reweighted scan points. They lie on the parabola, whatever their range."""
    exact = np.array([_monomial(part, *[operator] * power) for power in range(3)])
    coefficients = np.linspace(-1, 1, points)
    if not exact.any():
        return exact
    coefficients *= np.sqrt(1 / np.abs(exact[2]).max())
    return fit_weights(coefficients) @ (powers(coefficients) @ exact)


def signal_factors(part: Part) -> Array:
    """The factors on a part's columns that give the quadratic term alone."""
    operator = part.rows[0]["operator"]
    return _monomial(part, operator, operator) if part.has_basis else np.eye(len(part.columns))[0]


def _basis(part: Part) -> list[str]:
    return list(dict.fromkeys(name for term in part.metadata["terms"].values() for name in term))


def _monomial(part: Part, *operators: str) -> Array:
    if not part.has_basis or part.rows[0]["role"] == "background":
        return np.zeros(len(part.columns))
    if not operators:
        return np.eye(len(part.columns))[0]
    factors = part.metadata["terms"]["*".join(sorted(operators))]
    return np.array([0, *(factors.get(name, 0) for name in _basis(part))])
