"""Teach MadGraph's reweighting library the polarisation of the beams.

Reweighting multiplies an event's weight by a ratio of squared amplitudes summed over helicities.
MadGraph sums them as if the beams were unpolarised, so each term is given its factor
(1 + P1 h1)(1 + P2 h2) here, and the library is compiled again.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from offaxis.errors import InputError
from offaxis.simulate.madgraph.programs import Program, failure

ONE_HELICITY = re.compile(r"^.*MATRIX\(P ?,NHEL\(1,IHEL\),JC\(1\).*\n(?: {6}T=T\*.*\n)*", re.M)


def beam_polarisations(run_card: Mapping[str, object]) -> tuple[float, float]:
    """From -1 to 1; a run card has them in per cent."""
    lowered = {name.lower(): value for name, value in run_card.items()}
    first, second = (float(str(lowered.get(f"polbeam{beam}", 0))) / 100 for beam in (1, 2))
    return first, second


def with_polarisation(fortran: str, polarisations: tuple[float, float]) -> str:
    """A matrix.f whose sum over helicities has these factors, in place of any that it had."""
    factors = "".join(
        f"      T=T*(1D0+({value:.9f}D0)*NHEL({beam},IHEL))\n"
        for beam, value in enumerate(polarisations, start=1)
        if value
    )
    edited, found = ONE_HELICITY.subn(
        lambda lines: lines[0].splitlines(keepends=True)[0] + factors, fortran
    )
    if factors and found != 1:
        raise InputError(
            "This version of MadGraph cannot reweight with polarised beams. Set madgraph.scan to "
            "amplitudes or separate."
        )
    return edited


def polarise_reweighting(
    madgraph: Program, process: Path, polarisations: tuple[float, float]
) -> None:
    """Compile the process's reweighting library again, unless it has these polarisations."""
    folder = process / "rw_me" / "SubProcesses"
    changed = False
    for source in folder.glob("P*/matrix.f"):
        fortran = source.read_text()
        if (edited := with_polarisation(fortran, polarisations)) != fortran:
            source.write_text(edited)
            changed = True
    if not changed:
        return
    for copy in (2, 3):  # one for the original coefficients, one for the new
        status, output = madgraph.run(["make", f"MENUM={copy}", f"allmatrix{copy}py.so"], folder)
        if status:
            raise failure("MadGraph's reweighting did not compile for polarised beams", output)
