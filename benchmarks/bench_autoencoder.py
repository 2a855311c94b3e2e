"""The paper's autoencoder on 100,000 typical events, against Keras as a practised user runs it.

Training: ours runs to its early stop. The baseline (batches of 1,024, Adam at 0.01) runs on the
same events until its validation loss is within 0.1% of ours, or until the same early stop. Both
include compilation, and neither includes importing Keras. Scoring: the mean squared error of every
event, against `Model.predict` with the same weights in batches of 8,192.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, cpu_seconds
from benchmarks.search_toys import SEARCH, toy
from offaxis.search.paper import (
    VALIDATION_SHARE,
    PaperAutoencoder,
    build_network,
    import_keras,
    padded_inputs,
)


def run(scratch: Path) -> Iterator[Row]:
    keras, settings = import_keras(), SEARCH.training("paper_toy").paper
    inputs = padded_inputs(toy("paper_toy", np.random.default_rng(1), signals={}))
    theirs = build_network(settings.latent, 1)  # also starts the backend, for both
    start = time.process_time()
    ours = PaperAutoencoder.fit(inputs, 1, settings)
    our_time = time.process_time() - start

    standard, held = ours.standardise(inputs), int(VALIDATION_SHARE * len(inputs))
    target = 1.001 * ours.score(inputs[:held]).mean()

    def stop_at_target(epoch: int, logs: dict[str, float]) -> None:
        theirs.stop_training |= bool(logs["val_loss"] <= target)

    callbacks = [
        keras.callbacks.EarlyStopping(patience=settings.patience),
        keras.callbacks.LambdaCallback(on_epoch_end=stop_at_target),
    ]
    start = time.process_time()
    theirs.compile(keras.optimizers.Adam(0.01), "mse")
    history = theirs.fit(
        standard[held:],
        standard[held:],
        batch_size=1024,
        epochs=settings.max_epochs,
        validation_data=(standard[:held], standard[:held]),
        callbacks=callbacks,
        verbose=0,
    ).history
    their_time = time.process_time() - start
    name = f"Keras (loss {min(history['val_loss']):.4f}; ours {target / 1.001:.4f})"
    yield Row("autoencoder_training", len(inputs), "CPU-s", our_time, their_time, name)

    def their_scores() -> np.ndarray:
        x = ours.standardise(inputs)
        return ((x - theirs.predict(x, batch_size=8192, verbose=0)) ** 2).mean(axis=1)

    theirs.set_weights(ours.parameters)
    np.testing.assert_allclose(ours.score(inputs), their_scores(), rtol=1e-3)
    times = cpu_seconds(lambda: ours.score(inputs)), cpu_seconds(their_scores)
    yield Row("autoencoder_scoring", len(inputs), "CPU-s", *times, "Keras")
