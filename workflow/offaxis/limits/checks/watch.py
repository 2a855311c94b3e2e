"""Watches the samples of one job stream past, and then makes every check."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.config.samples import Sample
from offaxis.events.parquet import read_metadata
from offaxis.events.table import Events
from offaxis.limits.checks import edges
from offaxis.limits.checks.edges import Shape
from offaxis.limits.checks.energies import EnergyCheck
from offaxis.limits.checks.helicities import HelicityCheck, warn_of_helicities
from offaxis.limits.checks.points import Measured, require_parabolas
from offaxis.limits.checks.process import require_three_photon_rate
from offaxis.limits.checks.spectra import Spectra
from offaxis.limits.layout import Part
from offaxis.limits.selection import Candidates, Selector
from offaxis.limits.settings import Selecting

EXAMINED_EVENTS = 200_000  # of a larger file, evenly spread, fill its spectra


@dataclass
class FileWatch:
    part: Part
    selector: Selector
    energies: EnergyCheck | None  # neither is needed for generated samples
    helicities: HelicityCheck | None
    one_in: int
    sums_fb: Array  # (3, rows): of the selected weights, their squares, and the forward ones
    spectra: list[Spectra] = field(default_factory=list)  # of all selected events, and of free ones

    @classmethod
    def of(cls, part: Part, job: Selecting) -> FileWatch:
        selector = Selector(job.selection, job.sqrt_s_tev, job.has_lepton_beams)
        row, helicities = part.first, None
        if (
            row.is_from_sheet
            and row.role == "scan"
            and part.rows[2:]
            and job.selection.is_three_photons
        ):
            is_vouched_for = any("weights" in other.unchecked for other in part.rows)
            helicities = None if is_vouched_for else HelicityCheck(part.rows)
        energies = EnergyCheck(row, selector) if row.is_from_sheet else None
        facts = read_metadata(Path(row.table))
        if not helicities and row.is_from_sheet:
            warn_of_helicities(part.rows, facts.get("reweighted_to", {}))
        one_in = 1 + facts["events"] // EXAMINED_EVENTS
        return cls(part, selector, energies, helicities, one_in, np.zeros((3, len(part.rows))))

    @property
    def column(self) -> int:
        """That of the row nearest to the SM."""
        return int(np.argmin([sum(map(abs, x.coefficients.values())) for x in self.part.rows]))

    def add_file(self, events: Events) -> None:
        if self.energies:
            self.energies.add(events)

    def add_selected(self, found: Candidates, is_selected: Array, weights_fb: Array) -> None:
        """`weights_fb` has a row for each event of the batch."""
        chosen = np.flatnonzero(is_selected)
        selected_fb = weights_fb[found.rows[chosen], : len(self.part.rows)]
        is_forward = found.momenta_gev[0, chosen, 3] > 0
        self.sums_fb += [
            x.sum(axis=0) for x in (selected_fb, selected_fb**2, selected_fb[is_forward])
        ]
        found, selected_fb = found.take(chosen[:: self.one_in]), selected_fb[:: self.one_in]
        if self.helicities:
            self.helicities.add(found, selected_fb)
        own_fb = self.one_in * selected_fb[:, self.column]
        new = [Spectra.of(found, own_fb, self.selector)]
        if self.part.first.is_from_sheet:
            free_fb = own_fb * edges.is_free_of_boundaries(found, self.selector)
            new.append(Spectra.of(found, free_fb, self.selector))
        self.spectra = [a + b for a, b in zip(self.spectra, new, strict=False)] or new

    def require(self) -> None:
        for check in (self.energies, self.helicities):
            if check:
                check.require()


def require_consistent_scan(watches: Sequence[FileWatch], job: Selecting) -> Spectra | None:
    """Returns the spectra that the SM and the backgrounds predict, unless cuts go unchecked."""
    samples: dict[str, list[FileWatch]] = {}
    for watch in watches:
        # The processes of a sample may be slices of its spectrum, and so may the backgrounds.
        key = [(row.role, row.has_terms, row.point) for row in watch.part.rows]
        samples.setdefault(str(key), []).append(watch)
    scans = [own for own in samples.values() if own[0].part.first.role == "scan"]
    backgrounds = [watch for watch in watches if watch.part.first.role == "background"]
    sm = next(filter(_is_sm, scans), scans[0])
    checked = [own for own in scans if _are_cuts_checked(own)]
    if not any(watch.part.first.is_from_sheet for own in scans for watch in own):
        checked = []
    # A wrong cross section cannot fake a step, but would pass for a lack of SM events.
    for own in checked if _are_cuts_checked(sm) else ():
        edges.require_same_edges(_shape(sm), _shape(own), job.key, holds_sm=False)
    measured = _measured(scans, sm)
    require_parabolas(measured)
    require_three_photon_rate(measured, job)
    for own in checked if _are_cuts_checked(sm) and _is_sm(sm) else ():
        edges.require_same_edges(_shape(sm), _shape(own), job.key, holds_sm=True)
    for own in [*checked, backgrounds]:
        if own and _are_cuts_checked(own) and all(watch.part.first.is_from_sheet for watch in own):
            free = sum((watch.spectra[1] for watch in own[1:]), own[0].spectra[1])
            edges.require_whole_region(
                _shape(own), free, own[0].selector.region_min_pt_gev, job.key
            )
    return _shape([*sm, *backgrounds]).spectra if _are_cuts_checked(watches) else None


def require_observed_like(
    prediction: Spectra, watches: Sequence[FileWatch], job: Selecting
) -> None:
    if _are_cuts_checked(watches):
        predicted = Shape("the simulation of the SM", prediction)
        edges.require_same_edges(predicted, _shape(watches), job.key, holds_sm=False)


def _is_sm(sample: Sequence[FileWatch]) -> bool:
    return sample[0].part.rows[sample[0].column].is_sm


def _are_cuts_checked(sample: Sequence[FileWatch]) -> bool:
    return not any("cuts" in row.unchecked for watch in sample for row in watch.part.rows)


def _shape(sample: Sequence[FileWatch]) -> Shape:
    row = sample[0].part.first
    spectra = sum((watch.spectra[0] for watch in sample[1:]), sample[0].spectra[0])
    return Shape(row.described if row.is_from_sheet else "the generated sample", spectra)


def _measured(scans: Sequence[Sequence[FileWatch]], sm: Sequence[FileWatch]) -> list[Measured]:
    sm_fb = np.cumsum(_shape(sm).spectra.fb[0])
    median = int(np.searchsorted(sm_fb, sm_fb[-1] / 2))
    sums: dict[object, Array] = {}
    firsts: dict[object, Sample] = {}
    for watch in (watch for sample in scans for watch in sample if watch.part.first.is_from_sheet):
        softest_fb = watch.spectra[0].fb[0]
        soft_share = softest_fb[: median + 1].sum() / max(softest_fb.sum(), 1e-300)
        for row, own in zip(watch.part.rows, watch.sums_fb.T, strict=True):
            firsts.setdefault(row.point, row)
            sums[row.point] = sums.get(row.point, 0) + np.append(own, soft_share * own[0])
    return [Measured(firsts[point], *own.tolist()) for point, own in sums.items()]
