"""Toys of the search in memory, what a detector may do to them, and the scan as one call."""

from dataclasses import replace

import numpy as np

from offaxis.events.species import mass_of
from offaxis.events.table import PHOTON
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.search import load_search
from offaxis.search.samples import select_events
from offaxis.search.scan import scan_events
from offaxis.search.selection import CutFlow
from offaxis.search.settings import Cuts, Names
from offaxis.simulate.toys.cocktail import Cocktail, event_counts
from support import ROOT


def search_with(changes):
    return load_search(load_config(ROOT, {"search": changes}).search, 1, Conversions())


SEARCH = search_with({})
TAGS = SEARCH.section.tags


def toy(name, rng, events=None, signals=None, **detector):
    """A default toy, but for what is given."""
    settings, dataset = SEARCH.toy(name, "data"), SEARCH.toys[name]
    counts = event_counts(dataset.typical, dataset.events if events is None else events)
    added = settings.signals if signals is None else signals
    return decays_of(counts | added, rng=rng, **detector)


def decays_of(counts, decays=None, rng=None, **detector):
    """So many events of each decay: the default ones, and those given as in a config."""
    section = search_with({"decays": decays}).section if decays else SEARCH.section
    cocktail = Cocktail(section.decays, section.production, replace(section.detector, **detector))
    return cocktail.sample(counts, rng or np.random.default_rng(1))


def selected(events, cuts=(), flow=None):
    rows = np.arange(len(events))
    numbered = replace(events, columns={**events.columns, "row": rows, "event": rows})
    return select_events(numbered, Cuts(list(cuts)), flow or CutFlow())


def scan(events, blind_to=()):
    batches = [selected(events)]
    return scan_events(lambda: batches, TAGS, Names(hidden=list(blind_to)))


def unknown(result, sigma=3):
    bumps = result.hunt.bumps
    return [x for x in bumps if x.kind == "peak" and not x.states and x.global_sigma > sigma]


def misidentified(events, code, as_code, share):
    chosen = np.abs(events.pdg_id) == code
    chosen &= np.random.default_rng(2).random(len(chosen)) < share
    pdg_id = np.where(chosen, as_code * events.charge.astype(int), events.pdg_id)
    return replace(events, pdg_id=pdg_id, mass_gev=mass_of(pdg_id))


def with_losses(events, share):
    return events.keep_particles(np.random.default_rng(2).random(len(events.pdg_id)) > share)


def anonymous(events):
    pdg_id = np.where(events.pdg_id == PHOTON, PHOTON, 0)
    return replace(events, pdg_id=pdg_id, mass_gev=0 * events.mass_gev)
