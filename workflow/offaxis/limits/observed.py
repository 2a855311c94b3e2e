"""What an observed sample says: intervals, and a test of the SM."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from offaxis.arrays import Array
from offaxis.limits.energy import Energy
from offaxis.limits.expected import curve_of, keys
from offaxis.limits.rows import SYSTEMATICS, UNBOUNDED, Interval, Observed, SmTest
from offaxis.stats.eft.calibration import Calibration
from offaxis.stats.eft.goodness import sm_p_values
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.sigma import sigma_of_log_p

GROUP_COUNTS = (1, 4, 16, 64)
SM_TEST_TOYS = 10_000


def observed_limits(energy: Energy, toys: int) -> Iterator[Observed]:
    methods = [method for method in energy.methods if not method.is_bound]
    for key in keys(energy, methods, energy.luminosities_per_ab[:1]):
        counts = energy.observed(key.method)
        totals = int(counts.sum()), energy.likelihood(key.method, [key.operator], False).sm.sum()
        curve = curve_of(energy, key, level=3)
        if curve is None:
            yield Observed(key, *totals, UNBOUNDED, [], np.nan)
            continue
        seed = energy.seed_for("observed", key.method, key.operator)
        calibration = Calibration.around(counts, curve, 5 * toys, seed)
        best, ranges = calibration.ranges(counts)
        # The outermost ends: one range alone could pass for a discovery.
        hull = Interval.of((ranges[0][0], ranges[-1][1]), calibration.observed_errors(counts, seed))
        gaps = [(below[1], above[0]) for below, above in pairwise(ranges)]
        yield Observed(key, *totals, hull, gaps, best)


def sm_tests(energy: Energy) -> Iterator[SmTest]:
    """The counts of all channels against the SM, with the bins grouped more and less coarsely."""
    tested = [(region, region.sm_test) for region in energy.regions if region.sm_test]
    counts = np.concatenate([x.observed for _, x in tested if x.observed is not None])
    finest = max(x.template.bins for _, x in tested)
    sizes = [*(size for size in GROUP_COUNTS if size < finest), finest]
    groupings = [[_clustered(x.positions, size) for _, x in tested] for size in sizes]
    luminosity_per_ab, operators = energy.luminosities_per_ab[0], energy.operators[:1]
    for name, systematics in SYSTEMATICS.items():
        likelihood = Likelihood(
            [energy.channel(*pair, operators, systematics, luminosity_per_ab) for pair in tested]
        )
        seed = energy.seed_for("sm")
        local, p_value = sm_p_values(likelihood, counts, groupings, SM_TEST_TOYS, seed)
        yield SmTest(
            energy.sqrt_s_tev,
            luminosity_per_ab,
            tested[0][1].method,
            name,
            int(counts.sum()),
            likelihood.sm.sum(),
            p_value,
            np.sqrt(p_value * (1 - p_value) / SM_TEST_TOYS),
            float(sigma_of_log_p(np.log(p_value))),
            sum(int(groups.max()) + 1 for groups in groupings[local.argmin()]),
            bool(local.min() < 1.5 / SM_TEST_TOYS),
        )


def _clustered(positions: Array, size: int) -> Array:
    if size >= len(positions):
        return np.arange(len(positions))
    clusters = fcluster(linkage(positions, "ward"), size, "maxclust")
    return np.unique(clusters, return_inverse=True)[1]
