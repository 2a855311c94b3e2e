"""Weights from MadGraph's default reweighting, which keeps each event's helicities.

An operator also fills helicities that are empty in the SM, and those are then lost. The file does
not say how it was made. For three photons the amplitudes are known, so its weights can be tested.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from offaxis.arrays import Array
from offaxis.config.samples import Sample
from offaxis.errors import InputError
from offaxis.limits.scans import scan_groups
from offaxis.limits.selection import Candidates
from offaxis.simulate.triphoton.amplitudes import invariants, squared_amplitudes
from offaxis.simulate.triphoton.couplings import BASIS, OPERATORS, terms
from offaxis.stats.eft.monomials import positions_of

EXAMINED_EVENTS, FEWEST_EVENTS = 5000, 20
# Another normalisation of the operator, or polarised beams, change every event's term by one
# factor. Single helicities scatter it by more than this ratio of the upper to the lower quartile.
SCATTER = 1.5
RESOLVED = 1e-3  # of the quadratic term over the SM: weights are written with few digits


def warn_of_helicities(rows: Sequence[Sample], reweighted: Collection[str]) -> None:
    """For a process whose weights cannot be tested."""
    for row in [x for x in rows if x.weight in reweighted and "weights" not in x.unchecked][:1]:
        logging.getLogger("offaxis").warning(
            "%s was reweighted by MadGraph. Unless that was with `change helicity False`, which "
            "the file does not record, it may lack most of the quadratic term.",
            row.described,
        )


@dataclass
class HelicityCheck:
    """Sees the selected events of a file whose rows are its named weights."""

    rows: list[Sample]
    photons_gev: list[Array] = field(default_factory=list)
    weights: list[Array] = field(default_factory=list)

    def add(self, found: Candidates, weights: Array) -> None:
        if sum(map(len, self.weights)) < EXAMINED_EVENTS:
            total = found.momenta_gev.sum(axis=0)
            is_whole = np.abs(total[:, 0] / (1000 * self.rows[0].sqrt_s_tev) - 1) < 0.03
            self.photons_gev.append(found.momenta_gev[:, is_whole].transpose(0, 2, 1))
            self.weights.append(weights[is_whole])

    def require(self) -> None:
        weights = np.concatenate(self.weights)
        photons_gev = np.concatenate(self.photons_gev, axis=2).astype(np.float64)
        sm, *basis = squared_amplitudes(*invariants(photons_gev))
        table, points = terms(self.rows[0].sqrt_s_tev), [row.coefficients for row in self.rows]
        for group in scan_groups(self.rows):
            for name in filter(group.fixes, set(group.operators) & set(OPERATORS)):
                fit = group.fit_weights[positions_of([name], group.operators)]
                own = fit @ weights[:, [points.index(point) for point in group.points]].T
                factors = [table[f"{name}*{name}"].get(x, 0) for x in BASIS]
                exact = factors @ np.array(basis) / sm
                largest = max(abs(point.get(name, 0)) for point in group.points)
                used = (exact * largest**2 > RESOLVED) & (own[0] > 0)
                if used.sum() >= FEWEST_EVENTS:
                    self._require_one_factor(name, own[2, used] / own[0, used], exact[used])

    def _require_one_factor(self, operator: str, ratios: Array, exact: Array) -> None:
        low, high = np.quantile(ratios / exact, [0.25, 0.75])
        if high > SCATTER * low and high > 0.01:
            raise InputError(
                f"{self.rows[0].described}: event by event, the weights do not follow the "
                f"quadratic term of {operator} for three photons, and they sum to "
                f"{ratios.sum() / exact.sum():.0%} of it. Check each row's weight and coefficient. "
                "If they are right, MadGraph has reweighted helicity by helicity: start "
                "reweight_card.dat with `change helicity False`, and reweight again."
            )
