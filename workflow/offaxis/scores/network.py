"""Dense networks: trained with Keras, then applied with NumPy, which needs no slow import."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from offaxis.arrays import Array

ACTIVATIONS = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
}
Loss = str | Callable[[Array, Array], Array]  # a name in Keras, or f(targets, outputs)
BATCH_SIZE = 1024
ROWS_IN_CACHE = 4096


def import_keras() -> Any:
    os.environ["KERAS_BACKEND"] = "jax"
    # One thread: faster for networks this small, and the same result on any number of cores.
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.setdefault("NPROC", "1")
    import jax  # noqa: F401  (named here so that its version is tracked)
    import keras

    return keras


@cache
def _compiled(widths: tuple[int, ...], activations: tuple[str, ...], loss: Loss) -> Any:
    """Compiling costs more than training, so networks of one shape share a compiled model."""
    keras = import_keras()
    layers = [keras.layers.Dense(*layer) for layer in zip(widths[1:], activations, strict=True)]
    model = keras.Sequential([keras.Input(widths[:1]), *layers])
    model.compile(keras.optimizers.Adam(), loss, steps_per_execution=16)
    model.optimizer.build(model.trainable_variables)
    return model


def train(
    inputs: Array,
    targets: Array,
    hidden: Sequence[int],
    activations: Sequence[str],
    seed: int,
    steps: int = 1024,
    rate: float = 0.02,
    start_seed: int | None = None,
    loss: Loss = "mse",
) -> list[Array]:
    """Minimise the loss with a falling rate; return kernels and biases in turn.

    With `start_seed`, the initial weights follow from it, and only the batches from `seed`.
    """
    rng = np.random.default_rng(seed)
    widths = (inputs.shape[1], *hidden, targets.shape[1])
    model = _compiled(widths, tuple(activations), loss)
    start, start_rng = [], rng if start_seed is None else np.random.default_rng(start_seed)
    for fan_in, fan_out in pairwise(widths):
        bound = np.sqrt(6 / (fan_in + fan_out))
        start += [start_rng.uniform(-bound, bound, (fan_in, fan_out)), np.zeros(fan_out)]
    model.set_weights(start)
    for variable in model.optimizer.variables:
        variable.assign(np.zeros(variable.shape, variable.dtype))
    inputs, targets = inputs.astype(np.float32), targets.astype(np.float32)
    for fraction in (1, 1, 0.3, 0.05):
        model.optimizer.learning_rate = rate * fraction
        rows = rng.integers(len(inputs), size=steps // 4 * BATCH_SIZE)
        model.fit(inputs[rows], targets[rows], BATCH_SIZE, shuffle=False, verbose=0)
    return list(model.get_weights())


def predict(inputs: Array, parameters: Sequence[Array], activations: Sequence[str]) -> Array:
    outputs = np.empty((len(inputs), len(parameters[-1])), np.float32)
    for start in range(0, len(inputs), ROWS_IN_CACHE):
        x = inputs[start : start + ROWS_IN_CACHE].astype(np.float32)
        for kernel, bias, name in zip(parameters[::2], parameters[1::2], activations, strict=True):
            x = ACTIVATIONS[name](x @ kernel + bias)
        outputs[start : start + ROWS_IN_CACHE] = x
    return outputs
