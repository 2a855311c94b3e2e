"""The samples of a study must be of one process, with the same beams."""

from collections.abc import Sequence

import numpy as np

from offaxis.config.study import BEAM_CODES
from offaxis.errors import InputError
from offaxis.limits.layout import Part
from offaxis.limits.settings import Selecting
from offaxis.limits.templates import Template

# Other parameters and detectors move a cross section by less than this factor.
SAME_PROCESS = 1.5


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
