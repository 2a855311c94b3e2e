"""From each method's histograms to the bins of its likelihood: one cut, or merged bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.limits.energy import FB_PER_AB, Analysis, ChosenCut, Energy, RegionYields
from offaxis.limits.histogram import EVALUATION, TUNING, Filled
from offaxis.limits.methods.interface import Method
from offaxis.limits.settings import Choosing, Region
from offaxis.limits.templates import Template
from offaxis.seeds import derive_seed
from offaxis.stats.eft.cut_scan import CutScan, groups_above, scan_cuts
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.merging import fill_thin_bins, group_centres, merge_bins, split_at_cut
from offaxis.stats.eft.nuisances import Channel
from offaxis.stats.eft.yields import Yields, sum_groups
from offaxis.storage import load_as

RANGE_OVER_LIMIT = 1.5


def choose_bins(histograms: Sequence[Path], job: Choosing) -> Energy:
    """The paths go by region, and within it by binning."""
    paths, regions = iter(histograms), []
    for region in job.regions:
        filled = {binning: load_as(Filled, next(paths)) for binning in region.binnings}
        regions.append(Chooser(job, region, filled).yields())
    known = {method.info.name: method.info for x in job.regions for method in x.methods}
    return Energy(
        job.sqrt_s_tev,
        job.seed,
        job.luminosities_per_ab,
        job.operators,
        job.cut_operator,
        job.systematics,
        [known[name] for name in job.methods],
        known[job.baseline],
        regions,
    )


def derived_half_width(inclusive: Yields, luminosity_per_fb: float) -> float:
    """A scan range a little wider than the nearer S = 2 limit of an inclusive count."""
    if not inclusive.total_fb[:, 1:].any():
        return 1.0
    likelihood = Likelihood([Channel("all", inclusive, luminosity_per_fb)]).statistical()
    lower, upper = Curve(likelihood, 2).interval(2)
    return float(f"{RANGE_OVER_LIMIT * min(-lower, upper, 1e30):.2g}")


@dataclass(frozen=True)
class Chooser:
    """Cuts and bins are chosen on the tuning events, at the conservative luminosity."""

    job: Choosing
    region: Region
    filled: dict[str, Filled]

    def yields(self) -> RegionYields:
        region, first = self.region, next(iter(self.filled.values()))
        return RegionYields(
            region.channel,
            region.run,
            region.luminosity_share,
            list(first.description.selection.objects),
            first.scan.steps,
            first.scan.cutflow,
            first.scan.generator,
            self.scan_points,
            {method.info.name: self.analysis(method) for method in region.methods},
            self._sm_test(),
        )

    @property
    def luminosity_per_fb(self) -> float:
        return FB_PER_AB * self.job.luminosities_per_ab[0] * self.region.luminosity_share

    @cached_property
    def scan_points(self) -> dict[str, Array]:
        """The scan that came as samples, the config's, or one that spans the expected limit."""
        first, scans = next(iter(self.filled.values())), {}
        inclusive, points = first.template(0, TUNING).inclusive(), first.scan.layout.points
        for operator in first.scan.layout.operators:
            self._require_events(inclusive, operator, "the selection")
            if values := [point[operator] for point in points if operator in point]:
                scans[operator] = np.unique([*values, 0])
                continue
            half_width = self.job.half_widths.get(operator) or derived_half_width(
                inclusive.yields([operator]), self.luminosity_per_fb
            )
            scans[operator] = np.linspace(-half_width, half_width, self.job.scan_points)
        return scans

    def analysis(self, method: Method) -> Analysis:
        filled, operators = self.filled[method.binning], self.job.operators
        # A selection that learns nothing has nothing to tune, so it can use every event.
        half = None if method.learns_from == "nothing" else EVALUATION
        results = []
        for replica, histogram in enumerate(filled.histograms):
            template, more_events = filled.template(replica, half), [1.0] * len(operators)
            if method.info.counts:
                groups = groups_above(self._first_bin(method, replica), template.bins)
            else:
                tuning = filled.template(replica, TUNING)
                halves = tuning.yields_of_each(operators), template.yields_of_each(operators)
                merging = merge_bins(*halves, histogram.positions, self.luminosity_per_fb)
                groups, more_events = merging.groups, merging.more_events
                if histogram.cuts is not None:
                    is_above = np.arange(template.bins) >= self._first_bin(method, replica)
                    groups = split_at_cut(groups, is_above, *halves, histogram.positions)
            template = template.merged(groups)
            self._require_events(template, operators[0], f"the cut of {method.info.name}")
            results.append((template, groups, more_events))
        (template, groups, more_events), *replicas = results
        return Analysis(
            method.info.name,
            template,
            [np.array([x.yields([name]).total_fb for name in operators]) for x, _, _ in replicas],
            None if filled.observed is None else sum_groups(filled.observed, groups),
            np.zeros((template.bins, 0)),
            more_events,
            self._chosen_cut(method) if method.info.counts else None,
        )

    def _chosen_cut(self, method: Method) -> ChosenCut | None:
        cuts = self.filled[method.binning].histograms[0].cuts
        if cuts is None:
            return None
        start = 0.0 if cuts[0] > 0 else -np.inf  # a score that can be negative has no natural start
        scans = {name: self._cut_scan(method, name, 0) for name in self.scan_points}
        return ChosenCut(np.append(start, cuts), self._first_bin(method, 0), scans)

    def _first_bin(self, method: Method, replica: int) -> int:
        """One cut serves all operators. Without a score, the last bin is what passes."""
        histogram = self.filled[method.binning].histograms[replica]
        if histogram.cuts is None:
            return len(histogram.positions) - 1
        if histogram.fixed_cut is not None:
            return 1 + histogram.cuts.tolist().index(histogram.fixed_cut)
        return self._cut_scan(method, self.job.cut_operator, replica).best

    def _cut_scan(self, method: Method, operator: str, replica: int) -> CutScan:
        tuning = self.filled[method.binning].template(replica, TUNING).yields([operator])
        if replica:  # it also stands for another draw of the tuning events
            seed = derive_seed(self.job.seed, self.job.sqrt_s_tev, "cut", method.binning, replica)
            tuning = tuning.redrawn(np.random.default_rng(seed))
        return scan_cuts(tuning, benchmark(self.scan_points[operator]), self.luminosity_per_fb)

    def _sm_test(self) -> Analysis | None:
        """In the finest bins that were learned from the SM alone, if there are such."""

        def merit(method: Method) -> tuple[bool, int]:
            histogram = self.filled[method.binning].histograms[0]
            return method.learns_from != "scan", len(histogram.positions)

        method = max((x for x in self.region.methods if not x.info.is_bound), key=merit)
        filled = self.filled[method.binning]
        if filled.observed is None:
            return None
        positions = filled.histograms[0].positions
        tuning, template = (filled.template(0, half) for half in (TUNING, EVALUATION))
        operators = self.job.operators[:1]
        groups = fill_thin_bins([tuning.yields(operators)], [template.yields(operators)], positions)
        counts, centres = sum_groups(filled.observed, groups), group_centres(positions, groups)
        return Analysis(method.binning, template.merged(groups), [], counts, centres, [])

    def _require_events(self, template: Template, operator: str, cause: str) -> None:
        if template.yields([operator]).total_fb[:, 0].sum() <= 0:
            raise InputError(
                f"At {self.job.sqrt_s_tev:g} TeV, {cause} leaves no SM events of the scan of "
                f"{operator} in the channel {self.region.channel}, so no limit can be set. Loosen "
                "the cut, or use more events."
            )


def benchmark(scan_points: Array) -> float:
    """The coefficient at which cuts are compared: the upper end of the scan."""
    return float(scan_points[-1] if scan_points[-1] > 0 else scan_points[0])
