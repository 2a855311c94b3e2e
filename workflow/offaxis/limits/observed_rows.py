"""What an observed sample says: intervals, and a test of the SM."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from offaxis.arrays import Array
from offaxis.limits.energy import EVALUATION, TUNING, Energy, binning_of, yields_of
from offaxis.limits.expected_rows import UNBOUNDED, Row, fit, interval_columns
from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.goodness import sm_p_values, to_sigma
from offaxis.stats.eft.likelihood import Likelihood, Systematics
from offaxis.stats.eft.merging import merge_bins
from offaxis.stats.eft.yields import sum_groups

GROUP_COUNTS = (1, 4, 16, 64)
SM_TEST_TOYS = 10_000


def observed_counts(energy: Energy, method: str, operator: str, groups: Array) -> Array:
    scored = energy.scored[binning_of(method)]
    index = scored["histograms"][0]["layout"]["operators"].index(operator)
    return sum_groups(scored["observed"][index % len(scored["observed"])], groups)


def observed_rows(energy: Energy) -> Iterator[Row]:
    settings, luminosity = energy.settings, energy.luminosity_per_fb
    systematics = Systematics(**settings["systematics"])
    for operator in settings["operators"]:
        for method in (m for m in energy.methods if m != "ceiling"):
            analyses = energy.analyses(method, operator, luminosity)
            own = fit(analyses, luminosity, 3, systematics)
            counts = observed_counts(energy, method, operator, analyses[0].groups)
            rows = dict.fromkeys(
                ("none", "default"), interval_columns(*UNBOUNDED, gaps=[]) | {"best_fit": "none"}
            )
            if own:
                seed = energy.seed("observed", method, operator)
                for name, curve in own.items():
                    calibration = Calibration.around(counts, curve, 5 * settings["toys"], seed)
                    best, ranges = calibration.ranges(counts)
                    # The outermost ends: one range alone could pass for a discovery.
                    hull = ranges[0][0], ranges[-1][1]
                    gaps = [(below[1], above[0]) for below, above in pairwise(ranges)]
                    rows[name] = interval_columns(hull, curve.errors(2), gaps=gaps)
                    rows[name]["best_fit"] = best
            for name, row in rows.items():
                yield {
                    "sqrt_s_tev": settings["sqrt_s_tev"],
                    "luminosity_per_ab": settings["luminosities_per_ab"][0],
                    "operator": operator,
                    "method": method,
                    "systematics": name,
                    "observed_events": int(counts.sum()),
                    "sm_events": luminosity * analyses[0].yields.terms_fb[:, 0].sum(),
                    **row,
                }


def sm_test_rows(energy: Energy) -> Iterator[Row]:
    """The counts against the SM in the cells, or the PCA bins, at several coarsenesses."""
    settings = energy.settings
    binning = "cells" if "cells" in energy.scored else "pca"
    histogram, operator = energy.scored[binning]["histograms"][0], settings["cut_operator"]
    yields = yields_of(histogram, EVALUATION, operator)
    tuning = yields_of(histogram, TUNING, operator)
    groups = merge_bins(tuning, yields, histogram["positions"], (0, 0))
    counts = observed_counts(energy, binning, operator, groups)
    centres = sum_groups(histogram["positions"], groups) / np.bincount(groups)[:, None]
    groupings = [
        np.unique(fcluster(linkage(centres, "ward"), size, "maxclust"), return_inverse=True)[1]
        for size in GROUP_COUNTS
        if size < len(counts)
    ] + [np.arange(len(counts))]
    statistical = Likelihood(yields.merged(groups), energy.luminosity_per_fb)
    for name, systematics in (("none", None), ("default", Systematics(**settings["systematics"]))):
        likelihood = replace(statistical, systematics=systematics)
        local, p_value = sm_p_values(likelihood, counts, groupings, SM_TEST_TOYS, energy.seed("sm"))
        yield {
            "sqrt_s_tev": settings["sqrt_s_tev"],
            "luminosity_per_ab": settings["luminosities_per_ab"][0],
            "method": binning,
            "systematics": name,
            "observed_events": int(counts.sum()),
            "sm_events": likelihood.expected(0.0).sum(),
            "p_value": p_value,
            "p_value_error": np.sqrt(p_value * (1 - p_value) / SM_TEST_TOYS),
            "sigma": to_sigma(p_value),
            "most_discrepant_bin_count": int(groupings[local.argmin()].max()) + 1,
            "note": "beyond all toys: sigma is a lower bound"
            if local.min() < 1.5 / SM_TEST_TOYS
            else "ok",
        }
