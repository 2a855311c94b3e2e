"""Train a method's binning several times over, to learn how much the training matters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from offaxis.limits.methods.interface import binning_class
from offaxis.limits.selected import Selected
from offaxis.seeds import derive_seed


def train_replicas(
    name: str, sample: Selected, seed: int, replicas: int, options: Mapping[str, Any]
) -> list[Any]:
    """The first sees the sample as it is. The others see bootstrap copies, with other seeds."""
    trained = []
    for replica in range(replicas):
        own_seed = derive_seed(seed, name, sample.sqrt_s_tev, replica)
        copy = sample
        if replica:
            factors = np.random.default_rng(own_seed).standard_exponential(
                (len(sample.part), 1), "f4"
            )
            copy = replace(sample, weights=sample.weights * factors)
        trained.append(binning_class(name).fit(copy, own_seed, **options))
    return trained
