"""Small dense networks in NumPy. Starting JAX and compiling takes longer than training them.

Inside, a layer is (units, events), which is faster for layers this narrow.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from offaxis.arrays import Array

ACTIVATIONS = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
}
# The derivative of each event's loss by its outputs, from (units, events) targets and outputs.
LossSlope = Callable[[Array, Array], Array]
BATCH_SIZE = 1024
ROWS_IN_CACHE = 4096


def squared_error_slope(targets: Array, outputs: Array) -> Array:
    """Of the mean of (outputs - targets)^2."""
    return 2 * (outputs - targets) / len(outputs)


def train(
    inputs: Array,
    targets: Array,
    hidden: Sequence[int],
    activations: Sequence[str],
    seed: int,
    steps: int = 1024,
    rate: float = 0.02,
    start_seed: int | None = None,
    loss_slope: LossSlope = squared_error_slope,
) -> list[Array]:
    """Adam (arXiv:1412.6980) with a falling rate. Returns kernels and biases in turn.

    With `start_seed`, the initial weights follow from it, and only the batches from `seed`.
    """
    rng = np.random.default_rng(seed)
    start, start_rng = [], rng if start_seed is None else np.random.default_rng(start_seed)
    for fan_in, fan_out in pairwise((inputs.shape[1], *hidden, targets.shape[1])):
        bound = np.sqrt(6 / (fan_in + fan_out))
        start += [start_rng.uniform(-bound, bound, (fan_in, fan_out)), np.zeros(fan_out)]
    # The parameters are views of one vector, so that a step moves them all at once.
    vector = np.concatenate([x.ravel() for x in start], dtype=np.float32)
    pieces = np.split(vector, np.cumsum([x.size for x in start[:-1]]))
    parameters = [piece.reshape(x.shape) for piece, x in zip(pieces, start, strict=True)]
    mean, square = np.zeros((2, len(vector)), np.float32)
    count = np.arange(1, steps + 1)
    rates = rate * np.repeat([1, 1, 0.3, 0.05], steps // 4)
    rates *= np.sqrt(1 - 0.999**count) / (1 - 0.9**count)  # since the moments start at zero
    inputs, targets = (np.ascontiguousarray(x, np.float32) for x in (inputs, targets))
    for own_rate in rates.tolist():
        rows = rng.integers(len(inputs), size=BATCH_SIZE)
        layers = _layers(inputs.take(rows, 0).T, parameters, activations)
        slope = loss_slope(np.ascontiguousarray(targets.take(rows, 0).T), layers[-1])
        gradient = _gradient(slope / BATCH_SIZE, layers, parameters, activations)
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        vector -= own_rate * mean / (np.sqrt(square) + 1e-7)
    return [x.copy() for x in parameters]


def predict(inputs: Array, parameters: Sequence[Array], activations: Sequence[str]) -> Array:
    outputs = np.empty((len(parameters[-1]), len(inputs)), np.float32)
    for start in range(0, len(inputs), ROWS_IN_CACHE):
        rows = slice(start, start + ROWS_IN_CACHE)
        x = inputs[rows].T.astype(np.float32, copy=False)
        outputs[:, rows] = _layers(x, parameters, activations)[-1]
    return outputs.T


def _layers(inputs: Array, parameters: Sequence[Array], activations: Sequence[str]) -> list[Array]:
    """The inputs, then what each layer gives."""
    layers = [inputs]
    for kernel, bias, name in zip(parameters[::2], parameters[1::2], activations, strict=True):
        x = np.dot(kernel.T, layers[-1])
        x += bias[:, None]
        layers.append(ACTIVATIONS[name](x))
    return layers


def _gradient(
    slope: Array, layers: list[Array], parameters: Sequence[Array], activations: Sequence[str]
) -> Array:
    """By the chain rule, from the slope at the outputs back to all parameters, as one vector."""
    parts: list[Array] = []
    for index in reversed(range(len(activations))):
        assert activations[index] in ("linear", "tanh")
        if activations[index] == "tanh":
            slope = slope * (1 - layers[index + 1] ** 2)
        parts = [np.dot(layers[index], slope.T).ravel(), slope.sum(axis=1), *parts]
        if index:
            slope = np.dot(parameters[2 * index], slope)
    return np.concatenate(parts)
