"""Binned cross sections as quadratic forms in the coefficients, with their covariance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.monomials import by_order

LEFT_OUT = -1


def sum_groups(values: Array, groups: Array) -> Array:
    """Sum the first axis by group."""
    sums = np.zeros((max(groups.max(), 0) + 2, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums[:-1]  # the last row took what is LEFT_OUT


@dataclass(frozen=True)
class Yields:
    """A cross term that no sample gives is NaN."""

    operators: Sequence[str]
    processes: Sequence[str]
    terms_fb: Array  # (processes, bins, monomials)
    covariance: Array  # of the Monte Carlo: (processes, bins, monomials, monomials)
    # By nuisance parameter: the change of `terms_fb` for one sigma.
    shifts_fb: dict[str, Array] = field(default_factory=dict)

    @property
    def total_fb(self) -> Array:
        """(bins, monomials), of all processes together."""
        return self.terms_fb.sum(axis=0)

    @property
    def total_covariance(self) -> Array:
        return self.covariance.sum(axis=0)

    @property
    def bins(self) -> int:
        return self.terms_fb.shape[1]

    def merged(self, groups: Array) -> Yields:
        def merge(values: Array) -> Array:
            return sum_groups(values.swapaxes(0, 1), groups).swapaxes(0, 1)

        return self._changed(merge, merge(self.covariance))

    def inclusive(self) -> Yields:
        return self.merged(np.zeros(self.bins, int))

    def linear(self) -> Yields:
        """Without the quadratic terms."""
        kept = np.arange(self.terms_fb.shape[2]) <= len(self.operators)
        covariance = np.where(np.outer(kept, kept), self.covariance, 0)
        return self._changed(lambda terms: np.where(kept, terms, 0), covariance)

    def along(self, direction: Array) -> Yields:
        """In one coefficient, which multiplies this vector of coefficients."""
        matrix = by_order(direction)
        changed = self._changed(lambda terms: terms @ matrix, matrix.T @ self.covariance @ matrix)
        return replace(changed, operators=["direction"])

    def redrawn(self, rng: np.random.Generator) -> Yields:
        """As another simulation of the same size might have given them."""
        errors = np.sqrt(np.abs(np.einsum("pbii->pbi", self.covariance))) + 1e-150
        correlation = self.covariance / (errors[..., None] * errors[..., None, :])
        variances, axes = np.linalg.eigh(correlation)
        steps = np.sqrt(np.maximum(variances, 0)) * rng.standard_normal(variances.shape)
        terms = self.terms_fb + errors * np.einsum("pbij,pbj->pbi", axes, steps)
        terms[..., 0] = np.maximum(terms[..., 0], 0.1 * self.terms_fb[..., 0])
        return replace(self, terms_fb=terms)

    def _changed(self, change: Callable[[Array], Array], covariance: Array) -> Yields:
        shifts = {name: change(shift) for name, shift in self.shifts_fb.items()}
        return replace(
            self, terms_fb=change(self.terms_fb), covariance=covariance, shifts_fb=shifts
        )


def cross_sections(terms: Array, values: Array) -> Array:
    """(..., bins) at the monomials' values, kept positive where a noisy fit dips below zero."""
    return np.maximum(values @ terms.T, 1e-4 * terms[:, 0])


def stands_out(signal: Array, variance: Array) -> Array:
    """Whether (bins, ...) terms differ from zero by more than the simulation's noise."""
    pulls = signal**2 / np.where(variance > 0, variance, np.inf)
    return pulls.sum(axis=0) > len(signal) + 8 * np.sqrt(len(signal))
