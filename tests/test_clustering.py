import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from offaxis.stats.clustering import k_means, nearest


@given(st.integers(0, 1000), st.sampled_from([1, 2, 70, 600]), st.sampled_from([1, 3, 12]))
def test_the_nearest_centre_is_that_of_all_distances(seed, count, dimensions):
    rng = np.random.default_rng(seed)
    scales = rng.uniform(0.1, 2, dimensions)
    x = (scales * rng.standard_t(4, (3000, dimensions))).astype(np.float32)
    centres = (scales * rng.standard_normal((count, dimensions))).astype(np.float32)
    squared = cdist(x, centres, "sqeuclidean")
    chosen = squared[np.arange(len(x)), nearest(x, centres)]
    assert chosen == pytest.approx(squared.min(axis=1), rel=1e-5, abs=1e-4)


def test_k_means_is_as_tight_as_scikit_learns():
    rng = np.random.default_rng(1)
    x, weight = rng.standard_normal((8000, 4)).astype(np.float32), rng.exponential(1, 8000)
    ours = weight @ cdist(x, k_means(x, weight, 100, rng), "sqeuclidean").min(axis=1)
    assert ours < 1.06 * KMeans(100, n_init=1, random_state=1).fit(x, sample_weight=weight).inertia_
