"""From event tables to one file of selected events, with features and weights in fb."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pyarrow.parquet import read_schema

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events import parquet
from offaxis.events.store import iterate_events
from offaxis.events.table import PHOTON, Events
from offaxis.limits.layout import Part, Row, find_parts, scan_layout, signal_factors
from offaxis.limits.objects import LOWEST_MARGIN, Selection
from offaxis.seeds import derive_seed
from offaxis.simulate.detector import Detector

TUNING_ONE_IN = 5


@dataclass
class _Tally:
    """What is summed over one part while its events stream past."""

    selected: int = 0
    tuning: int = 0
    kept_weight: Array = field(default_factory=lambda: np.zeros(2))  # evaluation, tuning
    generator_sums: Any = 0.0
    generator_products: Any = 0.0


def prepare(
    output: Path,
    rows: Sequence[Row],
    selection: Selection,
    detector: Detector,
    seed: int,
    operators: Sequence[str] = (),
    scan_points: int = 0,
) -> None:
    """Select the events of the rows, which share an energy and a role (scan with background)."""
    role, sqrt_s_tev = rows[0]["role"], rows[0]["sqrt_s_tev"]
    parts = find_parts(rows)
    names = ", ".join(dict.fromkeys(row["place"] or row["path"] for row in rows[:3]))
    metadata: dict[str, Any] = {
        "sqrt_s_tev": sqrt_s_tev,
        "objects": list(selection.objects),
        "operator": rows[0]["operator"],
        "described_as": f"the {role} sample ({names})",
    }
    width = max(len(part.columns) for part in parts) if role == "scan" else 1
    keep_truth = role == "scan" and all(map(_has_truth, parts))

    def batches() -> Iterator[dict[str, Any]]:
        tallies = [_Tally() for _ in parts]
        for index, (part, tally) in enumerate(zip(parts, tallies, strict=True)):
            rng = np.random.default_rng(derive_seed(seed, "detector", sqrt_s_tev, role, index))
            for columns in _select(part, tally, selection, detector, rng, keep_truth):
                weights = columns["weights"]
                columns["weights"] = np.pad(weights, ((0, 0), (0, width - weights.shape[1])))
                columns["part"] = np.full(len(weights), index, np.int32)
                yield {name: parquet.to_arrow(column) for name, column in columns.items()}
            logging.getLogger("offaxis").info("%s: %d events", part.rows[0]["path"], tally.selected)
        _require_events(parts, tallies, selection)
        metadata["events"] = sum(tally.selected for tally in tallies)
        metadata["tuning_events"] = sum(tally.tuning for tally in tallies)
        if role == "scan":
            metadata.update(scan_layout(parts, operators, scan_points), has_truth=keep_truth)
            _add_tallies(metadata["parts"], parts, tallies)

    parquet.write_batches(output, batches(), metadata)


def _select(
    part: Part,
    tally: _Tally,
    selection: Selection,
    detector: Detector,
    rng: np.random.Generator,
    keep_truth: bool,
) -> Iterator[dict[str, Array]]:
    row = part.rows[0]
    in_region = row["role"] not in ("training", "signal")
    is_generator_level = part.metadata["level"] == "generator"
    simulate = row["detector"] == "builtin" if row["detector"] else is_generator_level
    for events in iterate_events(row["table"]):
        weights = np.column_stack([events.columns[name] for name in part.columns])
        weights = weights * np.array(part.fb_per_weight)
        truth = events if is_generator_level else _true_photons(events)
        if row["role"] == "signal":
            weights = weights @ signal_factors(part)[:, None]
        elif row["role"] == "training":
            weights = weights[:, :1]
        elif row["role"] == "observed":
            weights = _counts(events, part)
        else:
            _add_generator_level(tally, weights, truth, selection)
        if simulate:
            events = detector.reconstruct(events, rng)
        kept, features, margin = selection.apply(events, in_region)
        if in_region:
            near = margin > LOWEST_MARGIN
            kept, features, margin = kept[near], features.compress(near, 0), margin[near]
        columns = {
            "features": features,
            "margin": margin,
            "weights": weights.take(kept, 0).astype(np.float32),
            "is_tuning": _is_tuning(features),
        }
        if keep_truth and truth is not None:
            columns["true_features"] = truth.four_momenta_gev.reshape(-1, 12)[kept].astype("f4")
        counted = margin > 1 if in_region else np.ones(len(kept), bool)
        tally.selected += int(counted.sum())
        tally.tuning += int(columns["is_tuning"][counted].sum())
        tally.kept_weight += np.bincount(
            columns["is_tuning"], counted * np.abs(weights[kept, 0]), 2
        )
        yield columns


def _is_tuning(features: Array) -> Array:
    """Decided by a hash of the event, so that the order and splitting of files do not matter."""
    bits = np.ascontiguousarray(features[:, 1]).view(np.uint32)
    return (bits * np.uint32(2654435761) >> 8) % TUNING_ONE_IN == 0


def _has_truth(part: Part) -> bool:
    return "true_momenta_gev" in read_schema(part.rows[0]["table"]).names


def _true_photons(events: Events) -> Events | None:
    if "true_momenta_gev" not in events.columns:
        return None
    momenta = events.columns["true_momenta_gev"].reshape(-1, 3)
    zeros = np.zeros(len(momenta), np.float32)
    return Events(np.full(len(events), 3), np.full(len(momenta), PHOTON), zeros, momenta, zeros)


def _add_generator_level(
    tally: _Tally, weights: Array, truth: Events | None, selection: Selection
) -> None:
    """The cuts on true momenta, or the file's own cuts where it holds none."""
    if truth is not None:
        kept, _, margin = selection.apply(truth, in_region=True)
        weights = weights.take(kept[margin > 1], 0)
    tally.generator_sums += np.ones(len(weights)) @ weights
    tally.generator_products += weights.T @ weights


def _counts(events: Events, part: Part) -> Array:
    mean = part.metadata["sum_of_weights"] / part.metadata["events"]
    if not np.allclose(events.columns["weight"], mean, rtol=1e-4, atol=0):
        raise InputError(
            f"{part.rows[0]['path']} ({part.rows[0]['place']}) has unequal weights, but observed "
            "events are counted one by one. Give unweighted events."
        )
    return np.ones((len(events), 1))


def _require_events(parts: list[Part], tallies: list[_Tally], selection: Selection) -> None:
    """A background may well vanish; any other sample without events is a mistake."""
    selected: dict[str, int] = defaultdict(int)
    for part, tally in zip(parts, tallies, strict=True):
        selected[part.kind] += tally.selected
    for part in parts:
        row = part.rows[0]
        if not selected[part.kind] and row["role"] != "background":
            raise InputError(
                f"The selection leaves no events of the {row['role']} sample {row['path']} "
                f"({row['place']}). It asks for {', '.join(selection.objects)} within |eta| < "
                f"{selection.max_abs_eta:g} and, in the fit region, above "
                f"{selection.region_min_pt_gev:g} GeV in pT. Check sqrt_s_tev and what "
                "`offaxis inspect` shows of the file, or loosen triphoton.selection."
            )


def _add_tallies(entries: list[dict[str, Any]], parts: list[Part], tallies: list[_Tally]) -> None:
    """The tuning and the evaluation events of a sample are each scaled up to the whole of it."""
    kept: dict[str, Array] = defaultdict(lambda: np.zeros(2))
    for part, tally in zip(parts, tallies, strict=True):
        kept[part.kind] += tally.kept_weight
    for entry, part, tally in zip(entries, parts, tallies, strict=True):
        shares = kept[part.kind]
        entry["scales"] = [shares.sum() / share if share else 1.0 for share in shares]
        entry["generator_sums"] = tally.generator_sums.tolist()
        entry["generator_products"] = tally.generator_products.tolist()
