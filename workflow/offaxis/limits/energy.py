"""From a method's histograms to the bins of its likelihood: one cut, or merged bins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.seeds import derive_seed
from offaxis.stats.eft.cut_scan import CutScan, groups_above, scan_cuts
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.merging import merge_bins
from offaxis.stats.eft.parabola import powers
from offaxis.stats.eft.yields import Yields
from offaxis.storage import load_bundle

EVALUATION, TUNING, WHOLE = range(3)
FB_PER_AB = 1000
RANGE_OVER_LIMIT = 1.5
ROUNDING = 1e-6


def yields_of(histogram: Mapping[str, Any], events: int, operator: str) -> Yields:
    index = histogram["layout"]["operators"].index(operator)
    terms = histogram["terms"][events, index]
    scanned = [abs(f) for owner, f in histogram["layout"]["points"] if owner == operator]
    if scanned:
        sm, *signal = np.abs(terms).sum(axis=0) * powers(max(scanned))
        if sum(signal) < ROUNDING * sm:  # the scan points are all the same
            terms = terms * [1, 0, 0]
    shift = histogram["shift"][events, index] if "shift" in histogram else np.zeros_like(terms)
    return Yields(terms, histogram["covariance"][events, index], shift)


@dataclass(frozen=True)
class Analysis:
    """A method's final bins for one operator, and the held-out yields in them."""

    groups: Array
    yields: Yields
    histogram: Mapping[str, Any]
    events: int


@dataclass(frozen=True)
class Energy:
    """Everything that the scoring jobs found at one energy.

    `scored` holds, for each binning, its replicas' `histograms`, the `cuts` of a score and the
    `observed` counts. `settings` is `offaxis.pipeline.study_jobs.Jobs.scanning`.
    """

    scored: Mapping[str, Any]
    settings: Mapping[str, Any]

    @classmethod
    def load(cls, paths: Sequence[Path], settings: Mapping[str, Any]) -> Self:
        return cls(dict(zip(settings["binnings"], map(load_bundle, paths), strict=True)), settings)

    @property
    def methods(self) -> list[str]:
        return [m for m in self.settings["methods"] if self.scored[binning_of(m)]["histograms"]]

    @property
    def luminosity_per_fb(self) -> float:
        """The conservative case, at which cuts are chosen and observed data are fitted."""
        return float(FB_PER_AB * self.settings["luminosities_per_ab"][0])

    def seed(self, *purpose: Any) -> int:
        return derive_seed(self.settings["seed"], self.settings["sqrt_s_tev"], *purpose)

    def inclusive(self, operator: str) -> Yields:
        """All tuning events in the fit region."""
        yields = yields_of(self.scored["pca"]["histograms"][0], TUNING, operator).total()
        self._require_events(yields, "triphoton.selection", operator)
        return yields

    def scan_points(self, operator: str) -> Array:
        """The scan that came as samples, the config's, or one that spans the expected limit."""
        points = self.scored["pca"]["histograms"][0]["layout"]["points"]
        if any(owner == operator for owner, _ in points):
            return np.unique([f for owner, f in points if owner in (operator, None)])
        half_width = self.settings["half_widths"].get(operator) or derived_half_width(
            self.inclusive(operator), self.luminosity_per_fb
        )
        return np.linspace(-half_width, half_width, self.settings["scan_points"])

    def benchmark(self, operator: str) -> float:
        """The coefficient at which cuts are compared: the upper end of the scan."""
        points = self.scan_points(operator)
        return float(points[-1] if points[-1] > 0 else points[0])

    def cut_scan(self, score: str, operator: str, replica: int = 0) -> CutScan:
        tuning = yields_of(self.scored[score]["histograms"][replica], TUNING, operator)
        # A replica also stands for another draw of the tuning events.
        noise = np.random.default_rng(self.seed("cut", score, replica)) if replica else None
        return scan_cuts(tuning, self.benchmark(operator), self.luminosity_per_fb, noise)

    @cached_property
    def first_bins(self) -> dict[str, list[int]]:
        """For each score and replica, the first bin above the cut. One cut serves all operators."""
        chosen = {}
        for score, scored in self.scored.items():
            if score == "pca" and (fixed := self.settings["pca_cut"]) is not None:
                chosen[score] = [1 + cuts.tolist().index(fixed) for cuts in scored["cuts"]]
            elif "cuts" in scored:
                operator, replicas = self.settings["cut_operator"], range(len(scored["cuts"]))
                chosen[score] = [self.cut_scan(score, operator, r).best for r in replicas]
        return chosen

    def is_counting(self, method: str) -> bool:
        return method == "cut_based" or method in self.first_bins

    def analyses(
        self, method: str, operator: str, luminosity_per_fb: float, most: int | None = None
    ) -> list[Analysis]:
        """The nominal analysis, then its replicas."""
        analyses = []
        limits = self._rough_limits(operator, luminosity_per_fb)
        for replica, histogram in enumerate(self.scored[binning_of(method)]["histograms"][:most]):
            # Nothing in the cut-based selection is tuned, so it can use every event.
            events = WHOLE if method == "cut_based" else EVALUATION
            yields = yields_of(histogram, events, operator)
            if self.is_counting(method):
                first_bin = 1 if method == "cut_based" else self.first_bins[method][replica]
                groups = groups_above(first_bin, len(yields.terms_fb))
            else:
                tuning = yields_of(histogram, TUNING, operator)
                groups = merge_bins(tuning, yields, histogram["positions"], limits)
            yields = yields.merged(groups)
            self._require_events(yields, f"the cut of {method}", operator)
            analyses.append(Analysis(groups, yields, histogram, events))
        return analyses

    def _rough_limits(self, operator: str, luminosity_per_fb: float) -> tuple[float, float]:
        """Where shape fits set their limits: at about half of the inclusive count's nearer one."""
        half_width = derived_half_width(self.inclusive(operator), luminosity_per_fb)
        return -half_width / RANGE_OVER_LIMIT / 2, half_width / RANGE_OVER_LIMIT / 2

    def _require_events(self, yields: Yields, cause: str, operator: str) -> None:
        if yields.terms_fb[:, 0].sum() <= 0:
            raise InputError(
                f"At {self.settings['sqrt_s_tev']:g} TeV, {cause} leaves no SM events in the scan "
                f"sample of {operator}. Loosen the cut, or use more events."
            )


def binning_of(method: str) -> str:
    return method.removesuffix("_shape")


def derived_half_width(inclusive: Yields, luminosity_per_fb: float) -> float:
    """A scan range a little wider than the nearer S = 2 limit of an inclusive count."""
    if not inclusive.terms_fb[:, 1:].any():
        return 1.0
    lower, upper = Curve(Likelihood(inclusive, luminosity_per_fb), 2).interval(2)
    return float(f"{RANGE_OVER_LIMIT * min(-lower, upper, 1e30):.2g}")
