"""Fits and compares the models of one spectrum, and keeps count of the work."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from offaxis.stats.spectra import merit
from offaxis.stats.spectra.continuum import Continuum
from offaxis.stats.spectra.features import MAX_TAILS, Feature
from offaxis.stats.spectra.model import Grid, Model
from offaxis.stats.spectra.proposals import tail_proposals
from offaxis.stats.spectra.solver import Solution, solve

WORK_LIMIT = 30_000  # evaluations of a feature, after which only the necessary fits are made
STIFFER = 6.0  # in ln(precision)


class Fitter:
    def __init__(self, continuum: Continuum) -> None:
        self.bins, self.continuum = continuum.bins, continuum
        self.work = 0.0

    @property
    def is_exhausted(self) -> bool:
        return self.work > WORK_LIMIT

    def solve(
        self,
        model: Model,
        grid: Grid,
        max_steps: int = 40,
        smooth: bool = True,
        needed: float = -np.inf,
    ) -> Solution:
        solution = solve(model, grid, self.continuum, max_steps, smooth, needed)
        self.work += solution.steps * (2 + sum(1 + len(f.tails) / 2 for f in model.features))
        return solution

    def challenge(self, fit: Solution, model: Model, slack: float = 0.0) -> Solution:
        """Fit another model, for as long as it may come within `slack` of this fit's merit."""
        needed = self.merit(fit) + merit.least_cost(model, self.bins) - slack
        return self.solve(model, fit.grid, 25, needed=needed)

    def merit(self, solution: Solution) -> float:
        return solution.evidence - merit.cost(solution, self.bins)

    def regrid(self, fit: Solution, others: Iterable[Feature] = ()) -> Solution:
        """The same model, on a grid that suits it and these other features."""
        features = [*fit.features, *others]
        if fit.grid.suits(self.continuum, features):
            return fit
        return self.solve(fit.model, Grid.around(self.continuum, features))

    def better(self, first: Solution, second: Solution) -> Solution:
        """Of two fits that may be on different grids. The first wins a tie."""
        if first.grid is not second.grid:
            first = self.regrid(first, second.features)
            second = self.challenge(first, second.model)
        return second if self.merit(second) > self.merit(first) + 0.5 else first

    def stiffened(self, model: Model) -> Model:
        stiffer = np.minimum(model.smoothness + STIFFER, self.continuum.smoothest)
        return replace(model, smoothness=stiffer)

    def add_tails(self, fit: Solution, index: int, most: int = MAX_TAILS) -> Solution:
        for _ in range(most):
            proposals = tail_proposals(fit, index)
            promising = [p for p in proposals[:2] if p.gain > max(2, proposals[0].gain / 2)]
            models = [fit.model.with_tails_of(index, proposal.feature) for proposal in promising]
            best = max([fit, *(self.challenge(fit, model) for model in models)], key=self.merit)
            if best is fit:
                break
            fit = best
        return fit
