"""Each operator's interference and quadratic term over the SM, as functions of the features.

Both estimators give (operators, 2, events), each row up to a constant factor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.limits.selected import Description
from offaxis.limits.symmetric import Symmetry, pair_masses, symmetric_features
from offaxis.scores import network
from offaxis.scores.scaling import mean_and_std
from offaxis.simulate.triphoton.amplitudes import invariants, squared_amplitudes
from offaxis.simulate.triphoton.couplings import BASIS, OPERATORS, terms

ACTIVATIONS = ("tanh", "tanh", "linear")
HIDDEN = (48, 48)
DRAWS = 400_000
EPOCHS, FEWEST_STEPS, MOST_STEPS = 40, 256, 1536
LARGEST_LOG_RATIO = 16
RAREST_SM_SHARE = 1e-5
NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class MatrixElementRatios:
    """For three photons. Operators of one Lorentz structure differ by factors, so one stands in."""

    factors: Array  # (structures, 2, terms of the basis)

    @classmethod
    def of(cls, description: Description, operators: list[str]) -> Self:
        selection = description.selection
        if selection.features or not (
            selection.is_three_photons and set(operators) <= set(OPERATORS)
        ):
            raise InputError(
                "The matrix element is that of three photons with the operators O_T, on their "
                "momenta. Set optimal.ratios to auto."
            )
        table = terms(description.sqrt_s_tev)
        by_structure = {OPERATORS[name][1]: name for name in sorted(operators)}
        rows = [[table[name], table[f"{name}*{name}"]] for name in by_structure.values()]
        factors = np.array([[[term.get(x, 0) for x in BASIS] for term in row] for row in rows])
        return cls(factors / np.abs(factors).max(axis=2, keepdims=True))

    def ratios(self, features: Array) -> Array:
        photons = np.ascontiguousarray(features.T).reshape(3, 4, -1)
        sm, *basis = squared_amplitudes(*invariants(photons))
        return self.factors.astype(np.float32) @ (np.array(basis) / np.maximum(sm, 1e-30))


@dataclass(frozen=True)
class LearnedRatios:
    """One network shares each event's weight among classes: the SM, every quadratic term, and the
    size of all interference. The softmax that minimises the cross entropy is the ratio of their
    densities, and stays accurate where the SM is rare. Further outputs sign the interference."""

    objects: list[str]
    symmetry: Symmetry
    mean: Array
    std: Array
    parameters: list[Array]
    is_real: Array  # (operators, 2): the term is more than rounding noise

    @classmethod
    def fit(
        cls, features: Array, terms: Array, objects: list[str], symmetry: Symmetry, seed: int
    ) -> tuple[Self, Array]:
        """From (operators, 3, events) weights. Also gives each event's share of the smooth SM."""
        inputs = _inputs(features, objects, symmetry)
        mean, std = mean_and_std(inputs, np.ones(len(inputs)))
        shares = terms / np.maximum(np.abs(terms).sum(axis=2, keepdims=True), 1e-300)
        # Amplitudes add, so the interference is of the size of 2 sqrt(SM quadratic), or less.
        linear = np.abs(terms[:, 1]).sum(axis=1)
        sm_times_quadratic = abs(terms[:, 0] * terms[:, 2])
        bound = 2 * np.sqrt(sm_times_quadratic).sum(axis=1)
        is_real = np.column_stack([linear > NEGLIGIBLE * bound, bound > NEGLIGIBLE * linear])
        shares[:, 1:] *= is_real[..., None]
        interference, quadratic = shares[:, 1] / len(terms), shares[:, 2] / len(terms)
        classes = np.vstack(
            [shares[:, 0].mean(axis=0), np.abs(interference).sum(axis=0), quadratic]
        )
        size = np.abs(classes).sum(axis=0)
        rows = np.random.default_rng(seed).choice(len(size), DRAWS, p=size / size.sum())
        targets = (np.vstack([classes, interference])[:, rows] / size[rows]).T
        effective_events = size.sum() ** 2 / (size @ size)
        steps = np.clip(EPOCHS * effective_events / network.BATCH_SIZE, FEWEST_STEPS, MOST_STEPS)
        scaled = ((inputs - mean) / std)[rows]
        parameters = network.train(
            scaled, targets, HIDDEN, ACTIVATIONS, seed, int(steps) // 64 * 64, loss_slope=_slope
        )
        model = cls(objects, symmetry, mean, std, parameters, is_real)
        over_sm, _ = model._over_sm(features)
        return model, size / over_sm.sum(axis=0)

    def ratios(self, features: Array) -> Array:
        over_sm, signs = self._over_sm(features)
        return np.stack([over_sm[1] * signs, over_sm[2:]], axis=1) * self.is_real[..., None]

    def _over_sm(self, features: Array) -> tuple[Array, Array]:
        inputs = (_inputs(features, self.objects, self.symmetry) - self.mean) / self.std
        outputs = network.predict(inputs, self.parameters, ACTIVATIONS).T
        logits, signs = np.split(outputs, [len(outputs) // 2 + 1])
        return np.exp(np.clip(logits - logits[0], -LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)), signs


def _slope(targets: Array, outputs: Array) -> Array:
    """Of three losses, with p the softmax of the classes and t their targets:

    - the cross entropy, -sum t ln p;
    - (p_SM - t_SM ln p_SM) / (2 sqrt p_SM), with the root held fixed. It has the same minimum, and
      matters where the SM is so rare that the entropy hardly notices its share;
    - for each operator's sign s, (t - p_interference s)^2 / (p_interference + 0.02), at fixed p.
    """
    classes = len(targets) // 2 + 1
    shares = np.exp(outputs[:classes] - outputs[:classes].max(axis=0))
    shares /= shares.sum(axis=0)
    smallest = np.float32(np.exp(-LARGEST_LOG_RATIO))
    by_log_share = -targets[:classes]
    by_log_share[0] += (shares[0] - targets[0]) / (2 * np.sqrt(shares[0] + RAREST_SM_SHARE))
    by_log_share *= shares > smallest
    by_logit = by_log_share - shares * by_log_share.sum(axis=0)
    share = np.maximum(shares[1], smallest)
    misfit = share * outputs[classes:] - targets[classes:]
    return np.vstack([by_logit, misfit * (2 * (classes - 2) * share / (share + 0.02))])


def _inputs(features: Array, objects: list[str], symmetry: Symmetry) -> Array:
    """With pair masses; and since signals grow as powers, with the logarithms of all."""
    inputs = symmetric_features(features, objects, symmetry)
    if symmetry != "none":
        inputs = np.hstack([inputs, pair_masses(features, objects)])
    return np.hstack([inputs, np.arcsinh(inputs)])
