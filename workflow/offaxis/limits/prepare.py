"""From event tables to one file of a channel's selected events, with features and weights in fb."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pyarrow.parquet import read_schema

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events import parquet
from offaxis.events.store import iterate_events
from offaxis.events.table import PHOTON, Events
from offaxis.limits.checks.process import require_beams, require_one_process
from offaxis.limits.checks.watch import FileWatch, require_consistent_scan, require_observed_like
from offaxis.limits.layout import Part, find_parts, scan_layout
from offaxis.limits.selected import NOMINAL, SHIFTED, Description, ScanSummary, read_description
from offaxis.limits.selection import Candidates, Selector
from offaxis.limits.settings import Selecting
from offaxis.limits.templates import Sums, Template
from offaxis.seeds import derive_seed
from offaxis.storage import plain

TUNING_ONE_IN = 5


@dataclass
class _Tally:
    """What is summed over one sample while its events stream past."""

    part: Part
    selected: int = 0
    tuning: int = 0
    kept_weight: Array = field(default_factory=lambda: np.zeros(2))  # evaluation, tuning
    cutflow: list[Sums] = field(default_factory=list)  # by the number of steps passed
    generator: list[Sums] = field(default_factory=list)


def prepare(output: Path, job: Selecting, scan: Path | None = None) -> None:
    """Select the events of the rows, which share an energy and a role (scan with background).

    Observed events are checked against the selected events in `scan`.
    """
    parts = find_parts(job.rows)
    require_beams(parts, job)
    tallies = {part.sample_key: _Tally(part) for part in parts}
    is_scan = job.role == "scan"
    width = max(len(part.columns) for part in parts) if is_scan else 1
    keep_truth = is_scan and all(map(_has_truth, parts)) and job.selection.is_three_photons
    metadata: dict[str, object] = {}

    def batches() -> Iterator[dict[str, Array]]:
        watches = [FileWatch.of(part, job) for part in parts]
        for index, (part, watch) in enumerate(zip(parts, watches, strict=True)):
            seed = derive_seed(job.seed, "detector", job.sqrt_s_tev, job.role, index)
            tally, source = tallies[part.sample_key], list(tallies).index(part.sample_key)
            rng = np.random.default_rng(seed)
            for columns in _select(part, tally, watch, job, rng, keep_truth):
                weights = columns["weights"]
                columns["weights"] = np.pad(weights, ((0, 0), (0, width - weights.shape[1])))
                columns["source"] = np.full(len(weights), source, np.int16)
                yield columns
            watch.require()
            logging.getLogger("offaxis").info("%s: %d events", part.first.path, tally.selected)
        description = _describe(list(tallies.values()), job)
        if is_scan:
            description = replace(description, prediction=require_consistent_scan(watches, job))
        elif scan and (prediction := read_description(scan).prediction):
            require_observed_like(prediction, watches, job)
        metadata["description"] = json.loads(json.dumps(description, default=plain))

    # The scan's features and weights are read by every method, so they stay quick to read.
    squeezed = ["softest_pt_tev", "true_momenta_tev", *([] if is_scan else ["features", "weights"])]
    parquet.write_arrays(output, batches(), metadata, ["source"], squeezed)


def _select(
    part: Part,
    tally: _Tally,
    watch: FileWatch,
    job: Selecting,
    rng: np.random.Generator,
    keep_truth: bool,
) -> Iterator[dict[str, Array]]:
    selector, *earlier = (
        Selector(selection, job.sqrt_s_tev, job.has_lepton_beams)
        for selection in [job.selection, *job.earlier]
    )
    is_counted = job.role in ("scan", "observed")
    simulate = part.first.detector == "builtin" if part.first.detector else part.is_generator_level
    scales = [1, 1 + job.energy_scale, 1 - job.energy_scale] if job.role == "scan" else [1.0]
    for events in iterate_events(Path(part.first.table)):
        weights = _weights_fb(events, part)
        watch.add_file(events)
        truth = events if part.is_generator_level else _true_photons(events)
        if simulate:
            events = job.detector.reconstruct(events, rng)
        found = selector.candidates(events, is_counted)
        is_free = ~_taken_by(earlier, events, scales)[:, found.rows]
        steps = [selector.passes(found, True, scale) for scale in scales]
        is_inside = np.array([passed[-1] for passed in steps]) & is_free
        keep = is_inside.any(axis=0)
        if not is_counted:  # training learns from all events with the objects, however soft
            keep = selector.passes(found, in_region=False)[-1] & is_free[NOMINAL]
        else:
            watch.add_selected(found, is_inside[NOMINAL], weights)
        rows, (pt, _, _) = found.rows[keep], found.collider
        columns = {
            "features": selector.features(found).compress(keep, 0),
            "is_inside": is_inside.compress(keep, 1).T,
            "weights": weights.take(rows, 0).astype(np.float32),
            "is_tuning": _is_tuning(found)[keep],
            "softest_pt_tev": (pt[selector.visible].min(axis=0)[keep] / 1000).astype(np.float16),
        }
        if job.role == "scan":
            passed = np.zeros(len(events), np.intp)
            passed[found.rows] = steps[NOMINAL].sum(axis=0) + is_inside[NOMINAL]
            tally.cutflow.append(Sums.of(passed, weights, len(selector.step_names) + 2))
            tally.generator.append(_generator_level(weights, truth, selector, earlier))
            for name, scale in zip(SHIFTED, scales[1:], strict=True):
                if job.selection.features:
                    columns[name] = selector.features(found, scale).compress(keep, 0)
        if keep_truth and truth is not None:
            # Half precision is finer than the detector, and the third photon balances the others.
            momenta_tev = truth.momenta_gev.reshape(-1, 9).take(rows, 0)[:, :6] / 1000
            columns["true_momenta_tev"] = momenta_tev.astype(np.float16)
        counted = is_inside[NOMINAL, keep] if is_counted else np.ones(len(rows), bool)
        tally.selected += int(counted.sum())
        tally.tuning += int(columns["is_tuning"][counted].sum())
        tally.kept_weight += np.bincount(columns["is_tuning"], counted * abs(weights[rows, 0]), 2)
        yield columns


def _taken_by(channels: list[Selector], events: Events, scales: list[float]) -> Array:
    """(scales, events)."""
    is_taken = np.zeros((len(scales), len(events)), bool)
    for channel in channels:
        found = channel.candidates(events, in_region=True)
        is_taken[:, found.rows] |= [channel.passes(found, True, scale)[-1] for scale in scales]
    return is_taken


def _weights_fb(events: Events, part: Part) -> Array:
    row = part.first
    if row.role == "observed":
        if not np.allclose(events.columns["weight"], part.mean_weight, rtol=1e-4, atol=0):
            raise InputError(
                f"{row.described} has unequal weights, but observed events are counted one by "
                "one. Give unweighted events."
            )
        return np.ones((len(events), 1))
    weights = np.column_stack([events.columns[name] for name in part.columns])
    weights = weights * np.array(part.fb_per_weight)
    if row.role == "signal" and row.has_terms:
        operator = next(iter(row.coefficients))
        return weights @ part.factors((operator, operator))[:, None]
    return weights[:, :1] if row.role in ("training", "signal") else weights


def _is_tuning(found: Candidates) -> Array:
    """Decided by a hash of the event, so that the order and splitting of files do not matter."""
    bits = np.ascontiguousarray(found.momenta_gev[0, :, 1]).view(np.uint32)
    return (bits * np.uint32(2654435761) >> 8) % TUNING_ONE_IN == 0


def _has_truth(part: Part) -> bool:
    return "true_momenta_gev" in read_schema(part.first.table).names


def _true_photons(events: Events) -> Events | None:
    if "true_momenta_gev" not in events.columns:
        return None
    momenta = events.columns["true_momenta_gev"].reshape(-1, 3)
    zeros, codes = np.zeros(len(momenta), np.float32), np.full(len(momenta), PHOTON)
    return Events(np.full(len(events), 3), codes, zeros, momenta, zeros, events.columns)


def _generator_level(
    weights: Array, truth: Events | None, selector: Selector, earlier: list[Selector]
) -> Sums:
    """The cuts on true momenta, or the file's own cuts where it holds none."""
    if truth is not None:
        found = selector.candidates(truth, in_region=True)
        is_free = ~_taken_by(earlier, truth, [1])[NOMINAL, found.rows]
        weights = weights.take(found.rows[selector.passes(found, True)[-1] & is_free], 0)
    return Sums((np.ones(len(weights)) @ weights)[None], (weights.T @ weights)[None])


def _describe(tallies: list[_Tally], job: Selecting) -> Description:
    steps = Selector(job.selection, job.sqrt_s_tev, job.has_lepton_beams).step_names
    for tally in tallies:
        # One process may well miss a channel. A point of a scan or a lone sample may not.
        row = tally.part.first
        may_vanish = row.role == "background" or row.has_terms or job.role != "scan"
        others = any(other.selected for other in tallies) or (
            job.role == "observed" and job.earlier
        )
        if not tally.selected and not (may_vanish and others):
            raise InputError(
                f"The selection leaves no events of the {row.role} sample {row.described}. It "
                f"asks for {'; '.join(steps)}. Check sqrt_s_tev and what `offaxis inspect` shows "
                f"of the file, or loosen {job.key}."
            )
    names = ", ".join(dict.fromkeys(row.place or row.path for row in job.rows[:3]))
    return Description(
        job.sqrt_s_tev,
        job.selection,
        f"the {job.role} sample ({names})",
        next(iter(job.rows[0].coefficients), None),
        sum(tally.selected for tally in tallies),
        sum(tally.tuning for tally in tallies),
        _scan_summary(tallies, job, steps) if job.role == "scan" else None,
    )


def _scan_summary(tallies: list[_Tally], job: Selecting, steps: list[str]) -> ScanSummary:
    layout = scan_layout([tally.part for tally in tallies], job.operators)
    kept = np.array([tally.kept_weight for tally in tallies])
    scales = np.divide(kept.sum(axis=1, keepdims=True), kept, np.ones_like(kept), where=kept > 0)
    cutflow, generator = [], []
    for tally in tallies:
        stopped = sum(tally.cutflow[1:], tally.cutflow[0])
        survivors = (np.cumsum(x[::-1], axis=0)[::-1] for x in (stopped.columns, stopped.products))
        cutflow.append(Sums(next(survivors), next(survivors)))
        generator.append(sum(tally.generator[1:], tally.generator[0]))
    require_one_process(Template(layout, [sums[-1:] for sums in cutflow]), job)
    steps = ["all events", *steps, "in no earlier channel"]
    return ScanSummary(
        layout,
        scales,
        job.energy_scale,
        steps,
        Template(layout, cutflow),
        Template(layout, generator),
    )
