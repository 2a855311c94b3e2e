"""Effective SM events a CPU-second, (sum w)^2 / sum w^2, with the dependence on four operators.

The baseline is MadEvent with reweighting, as `madgraph.scan: reweight` runs it, with the same
model and cuts. Both sides leave out building the process. Ours counts the pilot run, as MadEvent's
counts its survey. The rows `_delphes` add Delphes and reading its output to both sides.
They are left out unless both programs are installed, as they are after `make test-external`.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measure import ROOT, Row
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.table import NAMED_WEIGHT_PREFIX, concatenate
from offaxis.simulate.amplitudes.build import Coefficient, build_process
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.generator import Generator
from offaxis.simulate.amplitudes.pilot import effective_events
from offaxis.simulate.beams import Beams
from offaxis.simulate.generator_cuts import GeneratorCuts
from offaxis.simulate.madgraph.cards import weight_id
from offaxis.simulate.madgraph.delphes import Delphes, read_delphes, run_delphes
from offaxis.simulate.madgraph.madevent import Run, compile_process, generate_events
from offaxis.simulate.madgraph.programs import Program, installed_program
from offaxis.simulate.triphoton.generator import SIGNAL_EMPHASIS

MODEL = ROOT / "workflow/resources/neutral_quartic_ufo"
CARD = ROOT / "workflow/resources/delphes_card.tcl"
PER_GEV4 = 1e-12
EVENTS = {"builtin": 500_000, "delphes": 200_000, "madevent": 10_000}


@dataclass(frozen=True)
class Case:
    line: str
    sqrt_s_gev: float
    min_pt_gev: float
    scan_ends: dict[str, float]  # in TeV^-4, near the limits

    @property
    def cuts(self) -> dict[str, float]:
        return {"pta": self.min_pt_gev, "etaa": 2.5, "draa": 0.4}


CASES = {
    "nunu_diphoton": Case(
        "mu+ mu- > vm vm~ a a", 10_000, 500, {"FT0": 1e-3, "FT2": 2e-3, "FT5": 5e-4, "FT7": 1e-3}
    ),
    "triphoton": Case(
        "mu+ mu- > a a a", 3000, 150, {"FT0": 0.3, "FT2": 0.5, "FT8": 0.01, "FT9": 0.016}
    ),
}


def run(scratch: Path) -> Iterator[Row]:
    madgraph, delphes = (
        installed_program(name, ROOT / "envs" / f"{name}.yaml") for name in ("madgraph", "delphes")
    )
    if not madgraph or not delphes:
        return
    for name, case in CASES.items():
        ours, theirs = _ours(case, madgraph, delphes), _madevent(case, madgraph, delphes, scratch)
        for detector, suffix in (("builtin", ""), ("delphes", "_delphes")):
            yield Row(
                f"amplitudes_{name}{suffix}",
                EVENTS[detector],
                "effective events/CPU-s",
                ours[detector],
                theirs[detector],
                "MadEvent with reweighting" + (" and Delphes" if suffix else ""),
            )


def _cpu_s() -> float:
    return sum(os.times()[:4])


def _ours(case: Case, madgraph: Program, delphes: Program) -> dict[str, float]:
    coefficients = {name: Coefficient(name, PER_GEV4) for name in case.scan_ends}
    compiled = build_process(madgraph, MODEL, None, [case.line], coefficients, {})
    beams, cuts, rates = Beams(case.sqrt_s_gev), GeneratorCuts([], case.cuts), {}
    plain = Focus(SIGNAL_EMPHASIS["scan"])
    for detector, focus in (("builtin", plain), ("delphes", plain.ahead_of_delphes())):
        start, rng, weights = _cpu_s(), np.random.default_rng(1), []
        generator = Generator.from_pilot(*compiled, beams, cuts, focus)
        for events in generator.generate(EVENTS[detector], rng):
            if detector == "delphes":
                events = Delphes(delphes, CARD, ["photon"]).reconstruct(events, rng)
            weights.append(events.columns["weight"])
        rates[detector] = effective_events(np.concatenate(weights)) / (_cpu_s() - start)
    return rates


def _madevent(case: Case, madgraph: Program, delphes: Program, scratch: Path) -> dict[str, float]:
    """The SM and both ends of each operator's range, which is the least that gives parabolas."""
    beam_gev = case.sqrt_s_gev / 2
    run_card = {"ebeam1": beam_gev, "ebeam2": beam_gev, "use_syst": False, **case.cuts}
    tops = {name: PER_GEV4 * end for name, end in case.scan_ends.items()}
    sm = dict.fromkeys(tops, 0.0)
    points = [sm, *(sm | {name: sign * top} for name, top in tops.items() for sign in (-1, 1))]
    archive, lhe, root = (scratch / x for x in ("process.tar.gz", "events.lhe.gz", "events.root"))
    compile_process(
        madgraph, MODEL, None, [case.line], Run(10, 1, run_card, {}, tops, [sm]), archive
    )

    start = _cpu_s()
    generate_events(madgraph, archive, Run(EVENTS["madevent"], 1, run_card, {}, tops, points), lhe)
    generated_s = _cpu_s() - start
    events = concatenate(list(read_file(Source(lhe))))
    effective = effective_events(events.columns[NAMED_WEIGHT_PREFIX + weight_id(0)])
    start = _cpu_s()
    run_delphes(delphes, CARD, lhe, 1, root)
    read_delphes(Source(root), len(events))
    detected_s = generated_s + _cpu_s() - start
    return {"builtin": effective / generated_s, "delphes": effective / detected_s}
