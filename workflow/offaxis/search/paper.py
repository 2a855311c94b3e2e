"""The paper's method: one 21-8-21 autoencoder on zero-padded four-momenta."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from offaxis.arrays import Array
from offaxis.events.table import Events
from offaxis.scores import network
from offaxis.scores.scaling import mean_and_std
from offaxis.search.settings import PaperTraining
from offaxis.search.tracks import event_masses_gev

TRACKS = 5
INPUTS = (*(f"{x}{i + 1}" for i in range(TRACKS) for x in ("px", "py", "pz", "E")), "mass")
ACTIVATIONS = ("relu", "sigmoid")
VALIDATION_SHARE = 0.2
MAX_TRAINING_EVENTS = 100_000
LEARNING_RATE = 0.03
MIN_IMPROVEMENT = 1e-4  # of the validation loss, for early stopping


def import_keras() -> Any:
    # One thread: faster for a network this small, and the same result on any number of cores.
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.setdefault("NPROC", "1")
    os.environ["KERAS_BACKEND"] = "jax"
    import jax  # noqa: F401  # it computes, so its version counts in the job's fingerprint
    import keras

    return keras


def padded_inputs(tracks: Events) -> Array:
    """The first five tracks as they are stored, zeros for those missing, and the event's mass."""
    place = np.arange(len(tracks.pdg_id)) - tracks.offsets[tracks.event_index]
    padded = np.zeros((len(tracks), TRACKS + 1, 4), np.float32)  # the last slot takes the rest
    slots = tracks.event_index * (TRACKS + 1) + place.clip(max=TRACKS)
    padded.reshape(-1, 4)[slots] = np.roll(tracks.four_momenta_gev, -1, axis=1)
    padded[:, TRACKS, 0] = event_masses_gev(tracks)
    return padded.reshape(len(tracks), 4 * (TRACKS + 1))[:, : len(INPUTS)]


def build_network(latent: int, seed: int) -> Any:
    keras = import_keras()
    keras.utils.set_random_seed(seed)
    layers = map(keras.layers.Dense, (latent, len(INPUTS)), ACTIVATIONS, strict=True)
    return keras.Sequential([keras.Input((len(INPUTS),)), *layers])


@dataclass(frozen=True)
class PaperAutoencoder:
    mean: Array
    std: Array
    parameters: list[Array]
    history: dict[str, list[float]]  # `loss` and `val_loss` of each epoch

    @classmethod
    def fit(cls, inputs: Array, seed: int, settings: PaperTraining) -> Self:
        """`inputs` are typical events in random order. The scaler sees nothing else."""
        inputs = inputs[:MAX_TRAINING_EVENTS]
        mean, std = (x.astype(np.float32) for x in mean_and_std(inputs, np.ones(len(inputs))))
        standard = (inputs - mean) / std
        # Whole batches of one size need one compilation. Small samples take smaller batches.
        batch = int(np.clip(len(inputs) // 80, 1, network.BATCH_SIZE))
        steps = min(16, len(inputs) // 5)
        held = round(VALIDATION_SHARE * len(inputs) / (batch * steps)) * batch * steps
        validation, training = standard[:held], standard[held:]
        training = training[: len(training) // (batch * steps) * batch * steps]
        keras, model = import_keras(), build_network(settings.latent, seed)
        model.compile(keras.optimizers.Adam(LEARNING_RATE), "mse", steps_per_execution=steps)
        stop = keras.callbacks.EarlyStopping(
            patience=settings.patience, min_delta=MIN_IMPROVEMENT, restore_best_weights=True
        )
        run = model.fit(
            training,
            training,
            batch,
            settings.max_epochs,
            validation_data=(validation, validation),
            callbacks=[stop],
            verbose=0,
        )
        return cls(mean, std, model.get_weights(), run.history)

    def standardise(self, inputs: Array) -> Array:
        return (inputs - self.mean) / self.std

    def residuals(self, inputs: Array) -> Array:
        standard = self.standardise(inputs)
        return standard - network.predict(standard, self.parameters, ACTIVATIONS)

    def score(self, inputs: Array) -> Array:
        """MSE = (1/σ) Σ (x_i - x̂_i)², with σ = 21."""
        return _mean_square(self.residuals(inputs))

    def baseline(self, inputs: Array) -> Array:
        """The MSE of a "network" that always answers zero."""
        return _mean_square(self.standardise(inputs))

    def encode(self, inputs: Array) -> Array:
        return network.predict(self.standardise(inputs), self.parameters[:2], ACTIVATIONS[:1])

    def decode(self, code: Array) -> Array:
        return network.predict(code, self.parameters[2:], ACTIVATIONS[1:]) * self.std + self.mean


def _mean_square(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows) / rows.shape[1]
