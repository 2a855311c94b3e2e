"""How the weight columns of a study's files add up to the terms of its quadratic form."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.config.samples import Point, Sample
from offaxis.events.normalisation import pb_per_weight
from offaxis.events.parquet import read_metadata
from offaxis.events.table import NAMED_WEIGHT_PREFIX
from offaxis.limits.scans import ScanGroup, scan_groups
from offaxis.limits.templates import Layout, Source
from offaxis.stats.eft.monomials import Monomial, monomials, positions_of

FB_PER_PB = 1000
MAIN_PROCESS = "main"
Terms = dict[str, dict[str, float]]  # for each monomial, the factor on each named weight


@dataclass(frozen=True)
class Part:
    """One event table, with a column for each of its rows, or else for the basis of its terms."""

    rows: list[Sample]
    fb_per_weight: list[float]
    terms: Terms
    is_generator_level: bool
    mean_weight: float
    beams: list[int] | None

    @property
    def first(self) -> Sample:
        return self.rows[0]

    @property
    def process(self) -> str:
        if self.first.role != "background":
            return MAIN_PROCESS
        return self.first.process_name

    @property
    def sample_key(self) -> str:
        """Equal for the files of one sample."""
        return str([self.process, self.terms, [(x.role, x.point, x.process) for x in self.rows]])

    @property
    def basis(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms.values() for name in term))

    @property
    def columns(self) -> list[str]:
        names = [row.weight for row in self.rows] + self.basis
        return [NAMED_WEIGHT_PREFIX + name if name else "weight" for name in names]

    def factors(self, monomial: Monomial) -> Array:
        """On the columns of a table with terms. A monomial that it does not list is zero."""
        name, mirrored = "*".join(monomial), "*".join(reversed(monomial))
        factors = self.terms.get(name) or self.terms.get(mirrored, {})
        return np.array([float(not monomial), *(factors.get(x, 0.0) for x in self.basis)])


def find_parts(rows: Sequence[Sample]) -> list[Part]:
    """Group rows by their event table."""
    parts = []
    rows = [row for row in rows if not read_metadata(Path(row.table)).get("is_closed")]
    for role in dict.fromkeys(row.role for row in rows):
        own = [row for row in rows if row.role == role]
        metadata = {row.table: read_metadata(Path(row.table)) for row in own}
        factors = [1 / FB_PER_PB] * len(own)
        if role != "observed":
            factors = pb_per_weight(own, [metadata[row.table] for row in own])
        by_table = defaultdict(list)
        for index, row in enumerate(own):
            by_table[row.table, row.process if role == "background" else None].append(index)
        for (table, _), indices in by_table.items():
            facts = metadata[table]
            part = Part(
                [own[index] for index in indices],
                [FB_PER_PB * factors[index] for index in indices],
                facts.get("terms", {}) if own[indices[0]].has_terms else {},
                facts["level"] == "generator",
                facts["sum_of_weights"] / max(facts["events"], 1),
                facts.get("beams"),
            )
            parts.append(part)
    return parts


def scan_layout(samples: Sequence[Part], operators: list[str]) -> Layout:
    """`samples` holds one part of each. Operators with scan rows are fitted to them; the others
    come from samples that carry their terms."""
    scanned = [row for x in samples for row in x.rows if row.role == "scan" and not row.has_terms]
    groups = scan_groups(scanned)
    points = [dict(point) for point in dict.fromkeys(row.point for row in scanned)]
    group_of = {name: index for index, group in enumerate(groups) for name in group.operators}
    # The cross term of two operators is known only if the same samples serve both.
    is_known = [len({group_of.get(name) for name in x}) < 2 for x in monomials(operators)]
    sources = []
    for part in samples:
        terms = np.zeros((len(is_known), len(part.columns)))
        sm = np.zeros((len(operators), len(part.columns)))
        at_points = np.zeros((len(points), len(part.columns)))
        if part.first.role == "background":
            sm[:, : len(part.rows)] = at_points[:, : len(part.rows)] = 1
        if part.first.has_terms:
            is_served = part.first.role == "background"
            for index, monomial in enumerate(monomials(operators)):
                if is_served or not set(monomial) & set(group_of):
                    terms[index] = part.factors(monomial)
            sm[[is_served or name not in group_of for name in operators]] = terms[0]
        elif part.first.role == "scan":
            for column, row in enumerate(part.rows):
                at_points[points.index(row.coefficients), column] = 1
            for group in groups:
                _add_fit(group, points, at_points, operators, terms, sm)
        terms[~np.array(is_known)] = np.nan
        sources.append(Source(part.process, terms, sm, at_points))
    return Layout(operators, points, sources)


def _add_fit(
    group: ScanGroup,
    points: list[Point],
    at_points: Array,
    operators: list[str],
    terms: Array,
    sm: Array,
) -> None:
    """The parabola fit is linear in the points' cross sections, and so in a file's columns."""
    used = [name for name in group.operators if name in operators]
    fitted = group.fit_weights @ at_points[[points.index(point) for point in group.points]]
    terms[positions_of(used, operators)[1:]] = fitted[positions_of(used, group.operators)[1:]]
    sm[[operators.index(name) for name in used]] = fitted[0]
