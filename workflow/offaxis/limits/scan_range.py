"""The coefficients at which an external generator is run."""

import numpy as np

from offaxis.config.section import refuse
from offaxis.events.table import NAMED_WEIGHT_PREFIX
from offaxis.limits.choose import derived_half_width
from offaxis.limits.energy import FB_PER_AB
from offaxis.limits.plan import Plan, usual_luminosity_per_ab
from offaxis.simulate.triphoton.couplings import OPERATORS, terms
from offaxis.simulate.triphoton.generator import Generator
from offaxis.simulate.triphoton.phase_space import Cuts
from offaxis.stats.eft.yields import Yields


def scan_points(plan: Plan, sqrt_s_tev: float, operator: str) -> list[float]:
    half_width = plan.half_width(sqrt_s_tev, operator) or _estimate(plan, sqrt_s_tev, operator)
    steps = plan.study.scan.points - 1
    return [float(f"{half_width * (2 * i / steps - 1):.6g}") for i in range(steps + 1)]


def _estimate(plan: Plan, sqrt_s_tev: float, operator: str) -> float:
    """From a quick run of the built-in generator."""
    if not plan.generates_three_photons or operator not in OPERATORS:
        remedy = ""
        if plan.has_lepton_beams:
            obstacles = "".join(f", without {x}," for x in plan.madgraph.needs_madevent[:1])
            remedy = f" Or{obstacles} use `madgraph.scan: amplitudes`, which needs none."
        refuse(
            f"{plan.key}.scan.half_widths",
            f"there is no range for {operator} at {sqrt_s_tev:g} TeV. Add one, as in "
            f"{{{sqrt_s_tev:g}: {{{operator}: 0.5}}}}.{remedy}",
        )
    cuts = Cuts(**vars(plan.photon_cuts(sqrt_s_tev, "scan")))
    (events,) = Generator(sqrt_s_tev, cuts, plan.study.detector, 1.0).generate(20_000, 0, {})
    sums_fb = {name: 1000 * w[events.counts == 3].sum() for name, w in events.columns.items()}
    parabola_fb = [sums_fb["weight"]]
    for name in (operator, f"{operator}*{operator}"):
        factors = terms(sqrt_s_tev)[name].items()
        parabola_fb.append(sum(x * sums_fb[NAMED_WEIGHT_PREFIX + basis] for basis, x in factors))
    yields = Yields([operator], ["main"], np.array([[parabola_fb]]), np.zeros((1, 1, 3, 3)))
    # Not the config's luminosity: a change of that must not cost new samples.
    return derived_half_width(yields, FB_PER_AB * usual_luminosity_per_ab(sqrt_s_tev))
