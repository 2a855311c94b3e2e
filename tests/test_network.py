"""The networks' gradients, against JAX's derivatives of the losses written out."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from offaxis.errors import InputError
from offaxis.limits import ratios
from offaxis.scores import autoencoder, network

OPERATORS = 3
CLASSES, OUTPUTS = 2 + OPERATORS, 2 + 2 * OPERATORS
fixed = jax.lax.stop_gradient


def squared(targets, outputs):
    return ((outputs - targets) ** 2).mean(axis=0)


def distance(targets, outputs):
    return jnp.sqrt(squared(targets, outputs) + 1e-4)


def ratio_loss(t, outputs):
    p = jax.nn.softmax(outputs[:CLASSES], axis=0)
    entropy = -(t[:CLASSES] * jnp.log(p)).sum(axis=0)
    rare_sm = (p[0] - t[0] * jnp.log(p[0])) / (2 * jnp.sqrt(fixed(p[0]) + ratios.RAREST_SM_SHARE))
    signs = (t[CLASSES:] - fixed(p[1]) * outputs[CLASSES:]) ** 2 / (fixed(p[1]) + 0.02)
    return entropy + rare_sm + OPERATORS * signs.sum(axis=0)


@pytest.mark.parametrize(
    ("loss", "slope"),
    [
        (squared, network.squared_error_slope),
        (distance, autoencoder._distance_slope),
        (ratio_loss, ratios._slope),
    ],
)
def test_the_gradient_is_that_of_the_loss(loss, slope):
    rng = np.random.default_rng(1)
    inputs, targets = rng.standard_normal((4, 50)), rng.random((OUTPUTS, 50))
    shapes = [(4, 6), 6, (6, 2), 2, (2, OUTPUTS), OUTPUTS]
    parameters = [rng.standard_normal(shape) for shape in shapes]

    def total(p):
        hidden = jnp.tanh(jnp.tanh(inputs.T @ p[0] + p[1]) @ p[2] + p[3])
        return loss(targets, (hidden @ p[4] + p[5]).T).sum()

    expected = np.concatenate([np.ravel(x) for x in jax.jit(jax.grad(total))(parameters)])
    activations = ("tanh", "tanh", "linear")
    layers = network._layers(inputs, parameters, activations)
    ours = network._gradient(slope(targets, layers[-1]), layers, parameters, activations)
    assert ours == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_training_finds_a_function():
    x = np.random.default_rng(1).uniform(-2, 2, (5000, 2))
    y, activations = np.sin(x[:, :1]) * x[:, 1:], ("tanh", "linear")
    parameters = network.train(x, y, [24], activations, seed=1)
    assert np.std(network.predict(x, parameters, activations) - y) < 0.05 * y.std()


def test_a_lone_object_keeps_its_features_where_several_give_their_pt():
    features = np.random.default_rng(1).normal(size=(2000, 8)).astype(np.float32)

    def fit(objects, latent):
        settings = {"latent": latent, "steps": 256, "px_columns": range(1, 4 * objects, 4)}
        own = features[:, : 4 * objects]
        return autoencoder.Model.fit(own, np.ones(len(own)), 1, inputs="pt", **settings)

    assert len(fit(objects=1, latent=1).mean) == 4
    assert len(fit(objects=2, latent=1).mean) == 2
    with pytest.raises(InputError, match="only copy"):
        fit(objects=2, latent=2)
