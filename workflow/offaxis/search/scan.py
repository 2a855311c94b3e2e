"""The search for states: combinations -> spectra -> fits -> slices -> names -> reflections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from offaxis.config.search import Tags
from offaxis.events.table import Events
from offaxis.search import topology as topo
from offaxis.search.axes import WHOLE, Axis
from offaxis.search.combinations import Combiner, Entries
from offaxis.search.hunt import EVIDENCE_SIGMA, Bump, Hunt
from offaxis.search.naming import Catalogue
from offaxis.search.neighbourhood import Neighbourhood, gather
from offaxis.search.reflections import interpret
from offaxis.search.samples import Reader
from offaxis.search.settings import Names
from offaxis.search.slices import Slicer
from offaxis.search.spectra import Filler, axes_to_fit, fill_spectra, without_repeats
from offaxis.search.subtraction import without_edges_of_images
from offaxis.stats.spectra.spectrum import Spectrum

MIN_DATASET_EVENTS = 200


@dataclass(frozen=True)
class Scan:
    hunt: Hunt
    events: int
    neighbourhoods: list[Neighbourhood]  # of the hunt's bumps
    entries_of: Filler  # the entries of the spectra that hold them


def fit_all(read: Reader, tags: Tags) -> tuple[Hunt, Slicer, int]:
    """Every spectrum and slice, and the number of events."""
    combiner = Combiner.for_events(read(), tags)
    choose = axes_to_fit if combiner.events >= MIN_DATASET_EVENTS else lambda spectra: []
    hunt = Hunt.of(without_repeats(fill_spectra(read(), combiner.entries, choose)))
    slicer = Slicer.train(read, combiner, hunt)
    return slicer.add_to(hunt, read), slicer, combiner.events


def scan_events(read: Reader, tags: Tags, names: Names) -> Scan:
    hunt, slicer, events = fit_all(read, tags)
    catalogue = Catalogue(names)
    bumps = _named(hunt, catalogue)
    axes = {bump.axis for bump in bumps}

    def entries_of(batch: Events) -> Iterator[Entries]:
        yield from slicer.combiner.entries(batch, all(x.family == WHOLE for x in axes))
        if any(axis.slice for axis in axes):
            yield from slicer.entries(batch)

    neighbourhoods = []
    for bump, nearby in zip(bumps, gather(bumps, read(), entries_of), strict=True):
        near = Neighbourhood.of(bump, nearby, entries_of, axes)
        factor = near.entries_per_event
        counted_once = replace(
            bump,
            local_sigma=bump.local_sigma / factor**0.5,
            global_sigma=hunt.global_sigma(bump.peak, factor),
            entries_per_event=factor,
        )
        neighbourhoods.append(replace(near, bump=counted_once))
    of_peak = {near.bump.peak: near for near in neighbourhoods}

    def around(bumps: Sequence[Bump]) -> list[Neighbourhood]:
        return [replace(of_peak[bump.peak], bump=bump) for bump in bumps]

    bumps = interpret(neighbourhoods, catalogue)
    hunt = hunt.listing(without_edges_of_images(around(bumps), read, entries_of))
    return Scan(hunt, events, around(hunt.bumps), entries_of)


def scan_histogram(spectrum: Spectrum, final_state: str | None, names: Names) -> Hunt:
    """`final_state` is a topology, such as `2mu 1p Q=1`. It serves only to name the peaks."""
    axis = Axis(topo.of_name(final_state) if final_state else None)
    hunt = Hunt.of({axis: spectrum})
    return hunt.listing(_named(hunt, Catalogue(names)))


def _named(hunt: Hunt, catalogue: Catalogue) -> list[Bump]:
    """Chance peaks are many, so one without evidence gets only a name that was to be expected."""
    named = []
    for bump in hunt.candidates():
        states = catalogue.identify(bump.axis, bump.peak)
        if bump.kind == "peak" and bump.global_sigma < EVIDENCE_SIGMA:
            states = tuple(x for x in states if catalogue.is_expected(x, bump.axis))
        named.append(replace(bump, states=states))
    return named
