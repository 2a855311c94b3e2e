"""What the paper shows of its PCA: Tables 5 to 10, Figures 2 and 3, Eq. 3, and other sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.choose import Chooser
from offaxis.limits.energy import FB_PER_AB
from offaxis.limits.histogram import Filled, fill
from offaxis.limits.methods import scored
from offaxis.limits.methods.interface import load_binnings
from offaxis.limits.rows import UNBOUNDED, Interval
from offaxis.limits.selected import Selected
from offaxis.limits.selection import feature_names
from offaxis.limits.settings import Choosing
from offaxis.scores import pca
from offaxis.scores.interface import to_state
from offaxis.stats.eft.expected import Curve
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.nuisances import Channel

DISTANCE_EDGES = np.linspace(0, 12, 61)
COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8, 12)


@dataclass(frozen=True)
class Standardisation:
    sqrt_s_tev: float
    feature: str
    mean_gev: float
    std_gev: float
    mean_error_gev: float
    std_error_gev: float


@dataclass(frozen=True)
class Eigenvector:
    sqrt_s_tev: float
    component: int
    spread: float
    spread_error: float
    feature: str
    value: float
    value_error: float


@dataclass(frozen=True)
class Conservation:
    sqrt_s_tev: float
    component: int
    spread: float
    conserved_sum: str
    overlap: float
    factor_per_gev: float


@dataclass(frozen=True)
class Distance:
    sqrt_s_tev: float
    sample: str
    component: int
    distance_low: float
    distance_high: float
    density: float
    density_error: float


@dataclass(frozen=True)
class ComponentLimit:
    sqrt_s_tev: float
    operator: str
    components: int
    cut: float
    interval: Interval


@dataclass(frozen=True)
class TrainedPca:
    """Errors are the scatter over the bootstrap replicas, but for the means' own."""

    binning: scored.Model
    models: list[pca.Model]
    training: Selected

    @classmethod
    def load(cls, path: Path, training: Selected) -> TrainedPca:
        replicas = [x for x in load_binnings(path) if isinstance(x, scored.Model)]
        models = [x.score_model for x in replicas if isinstance(x.score_model, pca.Model)]
        return cls(replicas[0], models, training)

    @property
    def names(self) -> list[str]:
        return feature_names(self.training.description.selection)

    @property
    def sqrt_s_tev(self) -> float:
        return self.training.description.sqrt_s_tev

    def standardisation(self) -> Iterator[Standardisation]:
        model, weight = self.models[0], self.training.weight
        share, errors = (
            weight / weight.sum(dtype=np.float64),
            _scatter([x.std for x in self.models]),
        )
        for i, name in enumerate(self.names):
            error = float(np.linalg.norm(share * (self.training.features[:, i] - model.mean[i])))
            yield Standardisation(
                self.sqrt_s_tev, name, model.mean[i], model.std[i], error, errors[i]
            )

    def eigenvectors(self) -> Iterator[Eigenvector]:
        model, axis_errors = self.models[0], _scatter([x.axes for x in self.models])
        for j, error in enumerate(_scatter([x.spreads for x in self.models])):
            for i, name in enumerate(self.names):
                values = model.spreads[j], error, name, model.axes[j, i], axis_errors[j, i]
                yield Eigenvector(self.sqrt_s_tev, j + 1, *values)

    def conservation(self) -> Iterator[Conservation]:
        """How far each of the last four components is one of the sums of E, px, py and pz."""
        model, names = self.models[0], self.names
        sums = np.tile(np.eye(4), len(names) // 4) * model.std
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        for j in range(len(names) - 4, len(names)):
            overlaps = (sums @ model.axes[j]) ** 2
            which = int(overlaps.argmax())
            factor, text = (model.axes[j] / model.std)[which::4].mean(), " + ".join(names[which::4])
            yield Conservation(
                self.sqrt_s_tev, j + 1, model.spreads[j], text, overlaps[which], factor
            )

    def distances(self, sample: Selected) -> Iterator[Distance]:
        label = "SM" if sample is self.training else str(sample.description.operator)
        size = len(DISTANCE_EDGES)
        share = sample.weight / sample.weight.sum(dtype=np.float64) / DISTANCE_EDGES[1]
        for j, values in enumerate(
            replace(self.models[0], components=4).distances(sample.features)
        ):
            bins = np.minimum(values / DISTANCE_EDGES[1], size - 1).astype(np.intp)
            density, variance = (np.bincount(bins, w, size) for w in (share, share**2))
            for i, (low, high) in enumerate(pairwise(DISTANCE_EDGES)):
                yield Distance(
                    self.sqrt_s_tev, label, j + 1, low, high, density[i], variance[i] ** 0.5
                )

    def with_other_sizes(self, scan: Path) -> Filled:
        """The scan sample scored with more and fewer components, each in place of a replica."""
        models = [
            replace(self.models[0], components=x) for x in COMPONENT_COUNTS if x <= len(self.names)
        ]
        variants = [scored.Model(to_state(model), self.binning.cuts) for model in models]
        return fill(scan, variants, observed=None, truth=False, with_shifts=False)


def _scatter(values: Sequence[Array]) -> Array:
    return np.asarray(np.std(np.abs(np.array(values)), axis=0, ddof=1))


def component_limits(variants: Filled, job: Choosing) -> Iterator[ComponentLimit]:
    """The S = 2 limits of the PCA cut with other numbers of components, each at its best cut."""
    region = job.regions[0]
    (method,) = region.methods
    luminosity_per_fb = FB_PER_AB * job.luminosities_per_ab[0] * region.luminosity_share
    for count, histogram in zip(COMPONENT_COUNTS, variants.histograms, strict=False):
        filled = {method.binning: replace(variants, histograms=[histogram])}
        analysis = Chooser(job, region, filled).analysis(method)
        assert analysis.cut
        for operator in job.operators:
            yields = analysis.template.yields([operator])
            curve = Curve(Likelihood([Channel(region.channel, yields, luminosity_per_fb)]), 2)
            interval = UNBOUNDED
            if curve.likelihood.has_signal:
                interval = Interval.of(curve.interval(2), curve.errors(2))
            cut = analysis.cut.cuts[analysis.cut.first_bin]
            yield ComponentLimit(job.sqrt_s_tev, operator, count, cut, interval)
