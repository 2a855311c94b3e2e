"""The search over a dataset's spectra, on toys."""

import numpy as np
import pytest

from search_toys import scan, toy, unknown


def test_few_x3872_events_are_discovered():
    events = toy("realistic_toy", np.random.default_rng(1), signals={"X3872": 75})
    (found,) = unknown(scan(events, ["X(3872)"]))
    assert found.peak.mass_gev == pytest.approx(3.8716, abs=0.005)
    assert found.global_sigma > 5
