"""Dense networks: trained with JAX, then applied with NumPy, which needs no slow import."""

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
Loss = Callable[[Array, Array], Array]  # of each event, from its targets and outputs
BATCH_SIZE = 1024
STEPS_A_CALL = 16
ROWS_IN_CACHE = 4096


def import_jax() -> Any:
    # One thread: faster for networks this small, and the same result on any number of cores.
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.setdefault("NPROC", "1")
    import jax

    return jax


def import_keras() -> Any:
    os.environ["KERAS_BACKEND"] = "jax"
    import_jax()
    import keras

    return keras


def squared_error(targets: Array, outputs: Array) -> Array:
    return ((outputs - targets) ** 2).mean(axis=1)


@cache
def _adam_steps(activations: tuple[str, ...], loss: Loss) -> Any:
    """Adam (arXiv:1412.6980) over some batches. Keras takes longer to import than this to train."""
    jax = import_jax()

    def mean_loss(parameters: list[Array], x: Array, targets: Array) -> Any:
        for kernel, bias, name in zip(parameters[::2], parameters[1::2], activations, strict=True):
            x = x @ kernel + bias
            x = x if name == "linear" else getattr(jax.nn, name)(x)
        return loss(targets, x).mean()

    def step(state: Any, batch: Any) -> Any:
        (parameters, means, squares), (rate, inputs, targets) = state, batch
        slopes = jax.grad(mean_loss)(parameters, inputs, targets)
        means = [0.9 * m + 0.1 * g for m, g in zip(means, slopes, strict=True)]
        squares = [0.999 * s + 0.001 * g * g for s, g in zip(squares, slopes, strict=True)]
        moments = zip(parameters, means, squares, strict=True)
        return ([p - rate * m / (s**0.5 + 1e-7) for p, m, s in moments], means, squares), None

    return jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])


def train(
    inputs: Array,
    targets: Array,
    hidden: Sequence[int],
    activations: Sequence[str],
    seed: int,
    steps: int = 1024,
    rate: float = 0.02,
    start_seed: int | None = None,
    loss: Loss = squared_error,
) -> list[Array]:
    """Minimise the loss with a falling rate; return kernels and biases in turn.

    With `start_seed`, the initial weights follow from it, and only the batches from `seed`.
    """
    rng = np.random.default_rng(seed)
    start, start_rng = [], rng if start_seed is None else np.random.default_rng(start_seed)
    for fan_in, fan_out in pairwise((inputs.shape[1], *hidden, targets.shape[1])):
        bound = np.sqrt(6 / (fan_in + fan_out))
        start += [start_rng.uniform(-bound, bound, (fan_in, fan_out)), np.zeros(fan_out)]
    start = [x.astype(np.float32) for x in start]
    state = start, [0 * x for x in start], [0 * x for x in start]
    count = np.arange(1, steps + 1)
    rates = rate * np.repeat([1, 1, 0.3, 0.05], steps // 4)
    rates *= np.sqrt(1 - 0.999**count) / (1 - 0.9**count)  # since the moments start at zero
    inputs, targets = inputs.astype(np.float32), targets.astype(np.float32)
    for own in rates.astype(np.float32).reshape(-1, STEPS_A_CALL):
        rows = rng.integers(len(inputs), size=(STEPS_A_CALL, BATCH_SIZE))
        batches = own, inputs.take(rows, 0), targets.take(rows, 0)
        state = import_jax().block_until_ready(
            _adam_steps(tuple(activations), loss)(state, batches)
        )
    return list(map(np.array, state[0]))


def predict(inputs: Array, parameters: Sequence[Array], activations: Sequence[str]) -> Array:
    """Events go along the rows inside, which is faster for layers this narrow."""
    outputs = np.empty((len(parameters[-1]), len(inputs)), np.float32)
    for start in range(0, len(inputs), ROWS_IN_CACHE):
        x = inputs[start : start + ROWS_IN_CACHE].T.astype(np.float32, copy=False)
        for kernel, bias, name in zip(parameters[::2], parameters[1::2], activations, strict=True):
            x = np.dot(kernel.T, x)
            x += bias[:, None]
            x = ACTIVATIONS[name](x)
        outputs[:, start : start + ROWS_IN_CACHE] = x
    return outputs.T
