"""`particle`: the kinds that the user gives to tracks whose kind the file does not state."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from offaxis.events.readers.layout import Layout
from offaxis.events.readers.names import NOT_TRACKS
from offaxis.events.readers.source import Source, listing
from offaxis.events.species import mass_of, signed
from offaxis.events.table import JET, KINDS, MISSING, NEUTRAL, PHOTON, Events


def assign_kinds(source: Source, layout: Layout) -> bool:
    """Give a list's kinds to the particles of a row. False if they have no places of their own."""
    if source.only_kind or not source.kinds:
        return True
    if layout.one_row_a_particle or any(group.is_list for group in layout.groups):
        return False
    groups = [x for x in layout.groups if x.kind not in NOT_TRACKS or x.kind in source.kinds]
    if len(groups) != len(source.kinds):
        raise source.error(
            f"`particle` lists {len(source.kinds)} kinds, and a row has {len(groups)} particles: "
            f"{listing([group.name for group in groups])}. Give a kind for each, in this order."
        )
    for group, kind in zip(groups, source.kinds, strict=True):
        if group.kind not in (None, "track", kind):
            raise source.error(
                f"`particle` makes '{group.name}' a {kind}, and its name a {group.kind}. List the "
                f"kinds in the order of {listing([group.name for group in groups])}."
            )
        group.kind = kind
    return True


def assume_kinds(source: Source, batches: Iterable[Events]) -> Iterator[Events]:
    """One kind for all tracks, or a list by position, in the events that have that many."""
    codes = np.array([KINDS[kind] for kind in source.kinds], np.int32)
    unmatched = 0
    for events in batches:
        assumed = np.full(len(events.pdg_id), codes[0])
        if not source.only_kind:
            others = np.setdiff1d([PHOTON, JET, MISSING, NEUTRAL], codes)
            is_listed = ~np.isin(events.pdg_id, others)
            fits = np.bincount(events.event_index, is_listed, len(events)) == len(codes)
            assumed[:] = 0
            assumed[is_listed & fits[events.event_index]] = np.tile(codes, fits.sum())
            unmatched += len(np.unique(events.event_index[(assumed == 0) & (events.pdg_id == 0)]))
        changed = (events.pdg_id == 0) & (assumed != 0)
        pdg_id = signed(np.where(changed, assumed, events.pdg_id), events.charge)
        mass_gev = np.where(changed, np.nan_to_num(mass_of(pdg_id)), events.mass_gev)
        yield replace(events, pdg_id=pdg_id, mass_gev=mass_gev)
    if unmatched:
        source.ignore("`particle`", f"{unmatched} events do not have {len(codes)} tracks")
