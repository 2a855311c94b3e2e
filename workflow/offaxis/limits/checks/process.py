"""The samples of a study must be of one process, with the same beams."""

from collections.abc import Sequence

import numpy as np

from offaxis.config.study import BEAM_CODES
from offaxis.errors import InputError
from offaxis.limits.checks.points import Measured
from offaxis.limits.layout import FB_PER_PB, Part
from offaxis.limits.settings import Selecting
from offaxis.limits.templates import Template
from offaxis.simulate.triphoton.couplings import OPERATORS
from offaxis.simulate.triphoton.generator import Generator
from offaxis.simulate.triphoton.phase_space import Cuts

# Other parameters and detectors move a cross section by less than this factor.
SAME_PROCESS = 1.5
OTHER_UNIT = 100
ROUGH_EVENTS, LEAST_DELTA_R = 5000, 0.1


def require_beams(parts: Sequence[Part], job: Selecting) -> None:
    """Where the config and the files name the beams, they must agree."""
    names = {code: name for name, code in BEAM_CODES.items()}
    known, origin = list(job.beams or []), f"{job.study_key}.beams"
    for part in parts:
        if not part.beams or part.first.has_terms:
            continue
        beams = [names.get(code, f"PDG {code}") for code in part.beams]
        if not known:
            known, origin = beams, part.first.described
        if beams != known and not (job.is_symmetric and beams[::-1] == known):
            raise InputError(
                f"{part.first.described}: its beams are [{', '.join(beams)}], but those of "
                f"{origin} are [{', '.join(known)}]. Set {job.study_key}.beams to the beams of "
                "the files, which must all be the same."
            )


def require_one_process(in_region: Template, job: Selecting) -> None:
    """Operators from the sheet and from a generator must not be of two processes."""
    scanned = {name for point in in_region.layout.points for name in point}
    generated = [name for name in job.operators if name not in scanned]
    if not generated:
        return
    ours = in_region.yields(generated[:1]).terms_fb[0, 0, 0]
    for operator in sorted(scanned & set(job.operators)):
        yields = in_region.yields([operator])
        theirs, error = yields.terms_fb[0, 0, 0], np.sqrt(yields.covariance[0, 0, 0, 0])
        if not ours / SAME_PROCESS - 4 * error < theirs < ours * SAME_PROCESS + 4 * error:
            raise InputError(
                f"At {job.sqrt_s_tev:g} TeV the sheet's scan of {operator} has {theirs:.3g} fb of "
                f"SM events in the fit region, and the generator that serves {generated[0]} has "
                f"{ours:.3g} fb: they are not one process. Check the sheet's cross sections and "
                f"their unit, or set {job.study_key}.generator to null, to use the sheet alone."
            )


def require_three_photon_rate(measured: Sequence[Measured], job: Selecting) -> None:
    """Where the SM is known, it shows the unit of cross sections that no file states."""
    selection, pt_gev = job.selection, job.selection.region_min_pt_gev(job.sqrt_s_tev)
    is_known = (
        job.has_lepton_beams and selection.is_three_photons and 1 <= pt_gev < 300 * job.sqrt_s_tev
    )
    checked = [x for x in measured if x.row.is_sm and "cross_section" not in x.row.unchecked]
    if not (is_known and checked and set(job.operators) <= set(OPERATORS)):
        return
    cuts = Cuts(pt_gev, selection.max_abs_eta, max(selection.min_delta_r, LEAST_DELTA_R))
    batches = Generator(job.sqrt_s_tev, cuts, job.detector, 0).generate(ROUGH_EVENTS, job.seed, {})
    ours_fb = FB_PER_PB * sum(batch.columns["weight"].sum() for batch in batches)
    if checked[0].fb > OTHER_UNIT * ours_fb:
        raise InputError(
            f"The sheet gives {checked[0]} in the fit region, where three photons at "
            f"{job.sqrt_s_tev:g} TeV have at most {ours_fb:.2g} fb. Give cross_section_pb in pb "
            f"(1 fb is 0.001 pb), or set {job.study_key}.beams if they are no leptons."
        )
