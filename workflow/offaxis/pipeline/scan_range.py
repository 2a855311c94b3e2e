"""A scan range for an external generator, from a quick run of the built-in one."""

from typing import Any

import numpy as np

from offaxis.errors import InputError
from offaxis.events.table import NAMED_WEIGHT_PREFIX
from offaxis.limits.energy import FB_PER_AB, derived_half_width
from offaxis.simulate.detector import Detector
from offaxis.simulate.triphoton.couplings import OPERATORS
from offaxis.simulate.triphoton.generator import Generator
from offaxis.simulate.triphoton.phase_space import Cuts
from offaxis.stats.eft.yields import Yields


def estimate_half_width(
    study: Any, sqrt_s_tev: float, operator: str, luminosity_per_ab: float
) -> float:
    if not study.is_triphoton or operator not in OPERATORS:
        raise InputError(
            f"config, triphoton.scan.half_widths: there is no range for {operator} at "
            f"{sqrt_s_tev:g} TeV. Add one, as in {{{sqrt_s_tev:g}: {{{operator}: 0.5}}}}."
        )
    cuts = Cuts(**study.generator_cuts(sqrt_s_tev, "scan"))
    metadata: dict[str, Any] = {}
    generator = Generator(sqrt_s_tev, cuts, Detector(**study.config["detector"]), 1.0)
    (events,) = generator.generate(20_000, 0, metadata)
    sums_fb = {name: 1000 * w[events.counts == 3].sum() for name, w in events.columns.items()}
    terms = [
        sum(factor * sums_fb[NAMED_WEIGHT_PREFIX + name] for name, factor in factors.items())
        for factors in (metadata["terms"][operator], metadata["terms"][f"{operator}*{operator}"])
    ]
    yields = Yields(np.array([[sums_fb["weight"], *terms]]), np.zeros((1, 3, 3)), np.zeros((1, 3)))
    return derived_half_width(yields, FB_PER_AB * luminosity_per_ab)
