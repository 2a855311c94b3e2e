"""The cuts of a search: what their names stand for, and how many events pass each."""

import re
from dataclasses import dataclass, field

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.cuts import ALL, Expression, Particle, Scope, parse_cut
from offaxis.events.table import KINDS, PHOTON, Events
from offaxis.search.settings import Cuts

TRACK, TRACKS = "track", "tracks"
KINDS_OF_OBJECTS = ("electron", "muon", "pion", "kaon", "proton", "photon", TRACK)
NUMBERED = re.compile(rf"({'|'.join(KINDS_OF_OBJECTS)})([1-9]\d?)")
COUNTED = [kind + sign for kind in KINDS_OF_OBJECTS for sign in ("", "+", "-")]


def parse_cuts(cuts: Cuts) -> list[Expression]:
    try:
        expressions = list(map(parse_cut, cuts.texts))
        for cut in expressions:
            examples = [f"{kind}1" for kind in KINDS_OF_OBJECTS]
            numbered = [name for name in sorted(cut.objects) if NUMBERED.fullmatch(name)]
            cut.require_names(list(dict.fromkeys([*examples, *numbered, TRACKS])), COUNTED)
            if "recoil_mass" in cut.functions:
                raise InputError(f"in '{cut.text}', a search has no beams for recoil_mass.")
    except InputError as error:
        raise InputError(f"config, {cuts.key}: {error}") from None
    return expressions


@dataclass
class CutFlow:
    """The rows left after each step, and their sum of weights."""

    steps: dict[str, Array] = field(default_factory=dict)

    def add(self, step: str, weights: Array) -> None:
        totals = np.array([len(weights), weights.sum(dtype=np.float64)])
        self.steps[step] = self.steps.get(step, 0) + totals

    def notes(self) -> list[str]:
        emptied = [step for step, (events, _) in self.steps.items() if not events]
        return [f"no event is left after the step '{step}' of cutflow.csv" for step in emptied[:1]]


def apply_cuts(events: Events, cuts: Cuts, flow: CutFlow) -> Events:
    """`events` hold tracks and photons. A cut on an object that an event lacks fails."""
    passing = np.ones(len(events), bool)
    for cut in parse_cuts(cuts):
        scope = Scope(
            {name: _object(events, name, cuts.in_file_order) for name in cut.objects},
            {kind: _total(events, _is_kind(events, kind)) for kind in cut.counted},
            events.columns,
        )
        try:
            passing &= cut.evaluate(scope)
        except InputError as error:
            raise InputError(f"config, {cuts.key}: {error}") from None
        flow.add(cut.text, events.columns["weight"][passing])
    return events if passing.all() else events.keep_events(passing)


def _is_kind(events: Events, kind: str) -> Array:
    plain, sign = kind.rstrip("+-"), {"+": 1, "-": -1}.get(kind[-1])
    is_kind = events.pdg_id != PHOTON if plain == TRACK else np.abs(events.pdg_id) == KINDS[plain]
    return is_kind & (np.sign(events.charge) == sign) if sign else is_kind


def _total(events: Events, values: Array) -> Array:
    return np.bincount(events.event_index, values, len(events))


def _object(events: Events, name: str, in_file_order: bool) -> Particle:
    values = np.vstack([events.four_momenta_gev.T, events.charge])
    if numbered := NUMBERED.fullmatch(name):
        members = np.flatnonzero(_is_kind(events, numbered[1]))
        if not in_file_order:
            pt = np.hypot(values[1, members], values[2, members])
            members = members[np.lexsort((-pt, events.event_index[members]))]
        owners = events.event_index[members]
        place = np.arange(len(members)) - np.searchsorted(owners, owners)
        chosen = members[place == int(numbered[2]) - 1]
        totals = np.full((len(values), len(events)), np.nan)
        totals[:, events.event_index[chosen]] = values[:, chosen]
    else:
        counts_in = True if name == ALL else _is_kind(events, TRACK)
        totals = np.array([_total(events, row * counts_in) for row in values])
    return Particle(totals[:4], totals[4])
