"""The baseline for generation: one MadGraph run and its detector simulation, as in the paper.

100,000 unweighted SM events of mu+ mu- -> 3 photons at 3 TeV with pT > 150 GeV, on one core, then
Delphes. The CPU time is that of the two programs. It leaves out installing them, building the
process and converting the output.
"""

import os
from functools import cache

from benchmarks.measure import ROOT
from offaxis.simulate.madgraph.delphes import run_delphes
from offaxis.simulate.madgraph.madevent import Run, compile_process, generate_events
from offaxis.simulate.madgraph.programs import installed_program, scratch_folder

RUN_EVENTS = 100_000
RUN_CARD = {"ebeam1": 1500, "ebeam2": 1500, "pta": 150, "etaa": 2.5, "draa": 0.4}
RESOURCES = ROOT / "workflow" / "resources"


@cache
def one_run_cpu_s() -> float | None:
    """None unless both programs are installed, as they are after `make test-external`."""
    madgraph, delphes = (
        installed_program(name, ROOT / "envs" / f"{name}.yaml") for name in ("madgraph", "delphes")
    )
    if not madgraph or not delphes:
        return None
    with scratch_folder() as folder:
        process, lhe = folder / "process.tar.gz", folder / "events.lhe.gz"
        model, lines = RESOURCES / "neutral_quartic_ufo", ["mu+ mu- > a a a NP=0"]
        compile_process(madgraph, model, None, lines, Run(10, 1, RUN_CARD, {}, {}), process)
        start = _children_cpu_s()
        generate_events(madgraph, process, Run(RUN_EVENTS, 1, RUN_CARD, {}, {}), lhe)
        run_delphes(delphes, RESOURCES / "delphes_card.tcl", lhe, 1, folder / "events.root")
        return _children_cpu_s() - start


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system
