"""The likelihood at one coefficient as a pyhf workspace."""

from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.parabola import powers


def to_workspace(likelihood: Likelihood, coefficient: float, counts: Array) -> dict[str, Any]:
    """`mu` scales the whole signal, interference included: 0 is the SM and 1 the coefficient."""
    systematics = likelihood.systematics
    assert systematics
    sm, total = likelihood.expected([0, coefficient])
    shifts = likelihood.luminosity_per_fb * powers([0, coefficient]) @ likelihood.yields.shift_fb.T

    def normalisation(name: str, size: float) -> dict[str, Any]:
        return {"name": name, "type": "normsys", "data": {"hi": 1 + size, "lo": 1 / (1 + size)}}

    def sample(name: str, data: Array, shift: Array, errors: Array, own: Any) -> dict[str, Any]:
        shifted = {"hi_data": (data + shift).tolist(), "lo_data": (data - shift).tolist()}
        modifiers = [
            own,
            normalisation("luminosity", systematics.luminosity),
            normalisation("photon_efficiency", systematics.efficiency),
            {"name": "energy_scale", "type": "histosys", "data": shifted},
        ]
        if systematics.simulation:
            modifiers.append({"name": "simulation", "type": "staterror", "data": errors.tolist()})
        return {"name": name, "data": data.tolist(), "modifiers": modifiers}

    background = normalisation("background", systematics.background)
    strength = {"name": "mu", "type": "normfactor", "data": None}
    samples = [
        sample("sm", sm, shifts[0], total / np.sqrt(likelihood.tau), background),
        sample("signal", total - sm, shifts[1] - shifts[0], np.zeros_like(sm), strength),
    ]
    parameters = [{"name": "mu", "bounds": [[0, 10]], "inits": [1]}]
    return {
        "version": "1.0.0",
        "channels": [{"name": "fit_region", "samples": samples}],
        "observations": [{"name": "fit_region", "data": counts.tolist()}],
        "measurements": [{"name": "limit", "config": {"poi": "mu", "parameters": parameters}}],
    }
