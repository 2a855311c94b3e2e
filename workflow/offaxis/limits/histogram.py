"""Sum the weights of the scan sample in the bins of a method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.limits.methods.interface import Binning
from offaxis.limits.selected import (
    DOWN,
    NOMINAL,
    UP,
    Description,
    ScanSummary,
    Selected,
    iterate_selected,
    read_description,
)
from offaxis.limits.templates import SHAPE, Sums, Template

EVALUATION, TUNING = range(2)
ENERGY_SCALE = "energy_scale"


@dataclass(frozen=True)
class Histogram:
    """Of one training of a method. The sums' first half of bins evaluates, the second tunes."""

    sums: list[Sums]  # of each source
    positions: Array
    cuts: Array | None  # of a score
    fixed_cut: float | None


@dataclass(frozen=True)
class Filled:
    description: Description
    histograms: list[Histogram]  # the nominal one, then the replicas
    observed: Array | None

    @property
    def scan(self) -> ScanSummary:
        assert self.description.scan
        return self.description.scan

    def template(self, replica: int, half: int | None) -> Template:
        """The EVALUATION or TUNING events scaled up to the whole sample, or else all events."""
        histogram, sums = self.histograms[replica], []
        size = len(histogram.positions)
        for own, scales in zip(histogram.sums, self.scan.scales, strict=True):
            halves = own[:size], own[size:]
            sums.append(
                halves[0] + halves[1] if half is None else halves[half].scaled(scales[half])
            )
        return Template(self.scan.layout, sums)


def fill(
    scan: Path, replicas: Sequence[Binning], observed: Path | None, truth: bool, with_shifts: bool
) -> Filled:
    """Only the nominal binning gets the shifts of systematics."""
    description = read_description(scan)
    assert description.scan
    layout, sizes = description.scan.layout, [len(replica.positions) for replica in replicas]
    widths = [source.terms.shape[1] for source in layout.sources]
    totals = [
        [Sums.of(np.zeros(0, int), np.zeros((0, width)), 2 * size) for width in widths]
        for size in sizes
    ]
    moments = np.zeros(3)  # of ln pT of the softest object, in the SM
    for batch in iterate_selected(scan, truth):
        if not len(batch):
            continue
        source = int(batch.source[0])
        weights = batch.weights[:, : widths[source]].astype(np.float64)
        inside = weights * batch.is_inside[:, NOMINAL, None]
        by_event, half = np.ascontiguousarray(inside), batch.is_tuning.astype(np.intp)
        for total, replica, size in zip(totals, replicas, sizes, strict=True):
            bins = replica.assign(batch.features) + size * half
            sums = Sums.of(bins, by_event, 2 * size)
            if replica is replicas[0] and with_shifts:
                log_pt = np.log(np.maximum(batch.softest_pt_tev.astype(np.float64), 1e-6))
                sm = inside @ layout.sources[source].sm.mean(axis=0)
                moments += [sm.sum(), sm @ log_pt, sm @ log_pt**2]
                sums.shifts[SHAPE] = _column_sums(bins, inside * log_pt[:, None], 2 * size)
                sums.shifts[ENERGY_SCALE] = _energy_shift(batch, weights, replica)
            total[source] += sums
    if with_shifts:
        totals[0] = [_with_standard_tilt(sums, moments) for sums in totals[0]]
    histograms = [
        Histogram(total, x.positions, getattr(x, "cuts", None), getattr(x, "fixed_cut", None))
        for total, x in zip(totals, replicas, strict=True)
    ]
    return Filled(description, histograms, _count(observed, replicas[0]) if observed else None)


def _column_sums(bins: Array, weights: Array, size: int) -> Array:
    return np.column_stack([np.bincount(bins, column, size) for column in weights.T])


def _energy_shift(batch: Selected, weights: Array, binning: Binning) -> Array:
    """Half the difference between the sums with all momenta scaled up and down."""
    assert batch.description.scan
    size, step = len(binning.positions), batch.description.scan.energy_scale
    if not step:
        return np.zeros((2 * size, weights.shape[1]))
    shifted = batch.shifted or [batch.features * np.float32(1 + sign * step) for sign in (1, -1)]
    up, down = (
        _column_sums(
            binning.assign(features) + size * batch.is_tuning,
            weights * batch.is_inside[:, scale, None],
            2 * size,
        )
        for features, scale in zip(shifted, (UP, DOWN), strict=True)
    )
    return (up - down) / 2


def _with_standard_tilt(sums: Sums, moments: Array) -> Sums:
    """From sums of w ln pT to those of w (ln pT - mean) / spread."""
    _, mean, square = moments / moments[0]
    spread = np.sqrt(max(square - mean**2, 1e-6))
    empty = np.zeros_like(sums.columns)
    tilt = (sums.shifts.get(SHAPE, empty) - mean * sums.columns) / spread
    return replace(sums, shifts={ENERGY_SCALE: sums.shifts.get(ENERGY_SCALE, empty), SHAPE: tilt})


def _count(observed: Path, binning: Binning) -> Array:
    counts = np.zeros(len(binning.positions))
    for batch in filter(len, iterate_selected(observed)):
        counts += np.bincount(binning.assign(batch.features), minlength=len(counts))
    return counts
