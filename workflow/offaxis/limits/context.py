"""Published numbers that the limits are set beside, all in TeV^-4."""

import math

# CMS, 95% CL, as of November 2022.
LHC_LIMITS = {
    "T0": (-0.12, 0.11),
    "T1": (-0.12, 0.13),
    "T2": (-0.28, 0.28),
    "T5": (-0.5, 0.5),
    "T6": (-0.4, 0.4),
    "T7": (-0.9, 0.9),
    "T8": (-0.43, 0.43),
    "T9": (-0.92, 0.92),
}
# Partial-wave unitarity in VV -> VV asks |f / Lambda^4| s^2 <= pi times this (arXiv:2004.05174).
UNITARITY = {
    "T0": 12 / 5,
    "T1": 24 / 5,
    "T2": 96 / 13,
    "T5": 8 / math.sqrt(3),
    "T6": 48 / 7,
    "T7": 32 / math.sqrt(3),
    "T8": 3 / 2,
    "T9": 24 / 7,
}


def validity(
    operator: str, sqrt_s_tev: float, lower: float, upper: float
) -> dict[str, float | str]:
    """Whether the weaker end of an interval lies where the effective theory can be trusted."""
    names = ("scale_tev", "scale_over_sqrt_s", "unitarity_guide", "within_unitarity")
    weakest = max(abs(lower), abs(upper))
    if operator not in UNITARITY or not 0 < weakest < math.inf:
        return dict.fromkeys(names, "unknown")
    scale_tev, guide = weakest**-0.25, math.pi * UNITARITY[operator] / sqrt_s_tev**4
    rounded = (float(f"{x:.4g}") for x in (scale_tev, scale_tev / sqrt_s_tev, guide))
    return dict(zip(names, (*rounded, "yes" if weakest <= guide else "no"), strict=True))
