"""Apply trained flaggers to a whole event table, in bounded memory."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.events.table import Events
from offaxis.search.flagger import PAPER, Batch, Flagger
from offaxis.search.folds import fold_of
from offaxis.search.settings import Flagging
from offaxis.search.tracks import channel_name, groups

PAPER_CALIBRATED = f"{PAPER}_calibrated"
MAX_LISTED = 100_000  # flagged events of one method: the highest scores
FLAGGED_COLUMNS = ("event", "channel", "method", "score", "p_value", "mass_gev", "reason")
EDGES = {
    "p_value": np.geomspace(1e-6, 1, 601),
    "mse": np.geomspace(1e-3, 1e5, 81),
    "mass_gev": np.geomspace(0.1, 1e4, 2501),
    "flagged_mass_gev": np.geomspace(0.1, 1e4, 2501),
}


@dataclass
class Tally:
    """Values out of range count in the end bins."""

    keys: list[tuple[str, str, str]] = field(default_factory=list)  # quantity, method, label
    counts: list[Array] = field(default_factory=list)

    @property
    def histograms(self) -> dict[tuple[str, str, str], Array]:
        return dict(zip(self.keys, self.counts, strict=True))

    def add(self, quantity: str, method: str, values: Array, labels: Mapping[str, Array]) -> None:
        edges = EDGES[quantity]
        place = np.log(np.clip(values, edges[0], edges[-1]) / edges[0]) / np.log(
            edges[1] / edges[0]
        )
        bins = np.minimum(place.astype(np.int64), len(edges) - 2)
        for label, rows in labels.items():
            counts = np.bincount(bins[rows], minlength=len(edges) - 1)
            if (key := (quantity, method, label)) in self.keys:
                self.counts[self.keys.index(key)] += counts
            else:
                self.keys.append(key)
                self.counts.append(counts)

    def table(self) -> pd.DataFrame:
        rows = [
            (*key, *EDGES[key[0]][index : index + 2], counts[index])
            for key, counts in self.histograms.items()
            for index in np.flatnonzero(counts)
        ]
        return pd.DataFrame(rows, columns=["quantity", "method", "label", "low", "high", "events"])


@dataclass(frozen=True)
class Tallies:
    """All that the figures and tables of the flags need."""

    clean: Tally
    contaminated: Tally
    history: dict[str, list[float]]  # of the paper's network
    latent: int

    @classmethod
    def of(cls, clean: Tally, contaminated: Tally, flaggers: Sequence[Flagger]) -> Tallies:
        if flaggers and (paper := flaggers[0].paper):
            return cls(clean, contaminated, paper.history, len(paper.parameters[1]))
        return cls(clean, contaminated, {}, 0)


def flag_events(
    batches: Iterable[Events],
    flaggers: Sequence[Flagger],
    settings: Flagging,
    listing: bool = True,
) -> tuple[pd.DataFrame, Tally]:
    """The flagged events, and histograms of all. Labels go into the histograms alone."""
    tally = Tally()
    listed: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for tracks in batches:
        whole = Batch.of(tracks, settings.tags)
        masses = whole.described.column("mass_gev")
        tally.add("mass_gev", "all", masses, _label_rows(tracks, np.arange(len(tracks))))
        folds = groups(fold_of(tracks.columns["row"], len(flaggers))) if flaggers else ()
        for fold, rows in folds:
            batch, flagger, labels = whole[rows], flaggers[fold], _label_rows(tracks, rows)
            scores, p = flagger.evaluate(batch)
            cuts = [(name, name, p[name] <= settings.false_positive_rate) for name in p]
            if PAPER in p:
                tally.add("mse", PAPER, scores[PAPER], labels)
                as_published = PAPER, PAPER, scores[PAPER] > settings.mse_threshold
                cuts[:1] = [as_published, (PAPER_CALIBRATED, *cuts[0][1:])]
            for method, source, flagged in cuts:
                tally.add("p_value", method, p[source], labels)
                passed = {label: members[flagged[members]] for label, members in labels.items()}
                tally.add("flagged_mass_gev", method, masses[rows], passed)
                if listing and flagged.any():
                    chosen = batch[flagged]
                    values = (
                        tracks.columns["event"][rows[flagged]],
                        [channel_name(c, settings.tags) for c in chosen.described.channel],
                        method,
                        scores[source][flagged],
                        p[source][flagged],
                        masses[rows[flagged]],
                        flagger.reasons(source, chosen),
                    )
                    parts = listed[method]
                    parts.append(pd.DataFrame(dict(zip(FLAGGED_COLUMNS, values, strict=True))))
                    if sum(map(len, parts)) > 2 * MAX_LISTED:
                        parts[:] = [_most_anomalous(parts)]
    tables = [_most_anomalous(parts) for parts in listed.values()]
    return pd.concat(tables or [pd.DataFrame(columns=FLAGGED_COLUMNS)]), tally


def _most_anomalous(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts).sort_values("score", ascending=False, kind="stable").head(MAX_LISTED)


def _label_rows(tracks: Events, rows: Array) -> dict[str, Array]:
    if "label" not in tracks.columns:
        return {"data": np.arange(len(rows))}
    names, codes = np.unique(tracks.columns["label"][rows], return_inverse=True)
    return {str(names[code]): members for code, members in groups(codes)}
