"""Cross sections from the amplitudes generator beside MadEvent's, with the same model and cuts.

    python -m benchmarks.validate_amplitudes [CASE ...]

It prints the table in docs/generator.md, and installs MadGraph if need be.
"""

import gzip
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.measure import ROOT
from offaxis.events.table import NAMED_WEIGHT_PREFIX
from offaxis.simulate.amplitudes.build import Coefficient, build_process
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.amplitudes.generator import Generator
from offaxis.simulate.beams import Beams
from offaxis.simulate.generator_cuts import GeneratorCuts
from offaxis.simulate.madgraph.cards import lepton_beam_entries
from offaxis.simulate.madgraph.madevent import Run, compile_process, generate_events
from offaxis.simulate.madgraph.programs import install_program, scratch_folder

MUONS, ELECTRONS = (-13, 13), (-11, 11)
CUTS = {
    **{"pta": 10, "ptl": 10, "ptj": 20, "etaa": 2.5, "etal": 2.5, "etaj": 5},
    **{f"dr{pair}": 0.4 for pair in ("aa", "ll", "jj", "al", "aj", "jl")},
}
OUR_EVENTS = 1_000_000


@dataclass(frozen=True)
class Case:
    line: str
    beams: Beams
    coefficients: Mapping[str, float] = field(default_factory=dict)  # in `unit`
    run_card: Mapping[str, object] = field(default_factory=dict)
    events: int = 10_000
    model: Path = ROOT / "workflow/resources/neutral_quartic_ufo"
    restriction: str | None = None
    unit: float = 1e-12


CASES = {
    "resonance": Case("e+ e- > mu+ mu- a", Beams(240, ELECTRONS)),
    "fusion": Case("mu+ mu- > vm vm~ h", Beams(3000)),
    "two_coefficients": Case(
        "mu+ mu- > vl vl~ a a", Beams(3000), {"FT1": 2, "FT7": -1}, {"pta": 150}, 5000
    ),
    "decay_chain": Case(
        "mu+ mu- > a a z, z > mu+ mu-", Beams(3000), {"FT0": 0.5, "FT8": 0.02}, {"pta": 30}
    ),
    "colour": Case("e+ e- > u u~ g g", Beams(500, ELECTRONS)),
    "polarised": Case("e+ e- > w+ w- a", Beams(1000, ELECTRONS, (0.3, -0.8)), {"FT0": 10}),
    "radiation": Case("e+ e- > mu+ mu-", Beams(240, ELECTRONS, isr=True)),
    "w_pairs": Case("mu+ mu- > vm vm~ w+ w-", Beams(3000), events=5000),
    "three_bosons": Case("mu+ mu- > w+ w- z", Beams(3000)),
    "muons_and_photons": Case("mu+ mu- > mu+ mu- a a", Beams(3000), events=2000),
}


def ours_fb(case: Case, seed: int = 1) -> tuple[float, float]:
    madgraph = install_program("madgraph", ROOT / "envs/madgraph.yaml")
    coefficients = {name: Coefficient(name, case.unit) for name in case.coefficients}
    compiled = build_process(madgraph, case.model, case.restriction, [case.line], coefficients, {})
    cuts = GeneratorCuts([], {**CUTS, **case.run_card})
    generator = Generator.from_pilot(*compiled, case.beams, cuts, Focus(0.8))
    total, variance = 0.0, 0.0
    for events in generator.generate(OUR_EVENTS, np.random.default_rng(seed)):
        weights = events.columns["weight"].astype(float)
        for monomial, factors in generator.basis.terms.items():
            size = np.prod([case.coefficients[name] for name in monomial.split("*")])
            for name, factor in factors.items():
                weights += size * factor * events.columns[NAMED_WEIGHT_PREFIX + name].astype(float)
        total, variance = total + weights.sum(), variance + weights @ weights
    return 1000 * total, 1000 * variance**0.5


def madevents_fb(case: Case, seeds: tuple[int, ...] = (1,)) -> list[tuple[float, float]]:
    madgraph, beams = install_program("madgraph", ROOT / "envs/madgraph.yaml"), case.beams
    run_card = {"ebeam1": beams.sqrt_s_gev / 2, "ebeam2": beams.sqrt_s_gev / 2, "use_syst": False}
    run_card |= {**lepton_beam_entries(beams), **CUTS, **case.run_card}
    values = {name: case.unit * value for name, value in case.coefficients.items()}
    results = []
    with scratch_folder() as folder:
        archive, lhe = folder / "process.tar.gz", folder / "events.lhe.gz"
        trial = Run(10, 1, run_card, {}, values)
        compile_process(madgraph, case.model, case.restriction, [case.line], trial, archive)
        for seed in seeds:
            generate_events(madgraph, archive, Run(case.events, seed, run_card, {}, values), lhe)
            text = gzip.decompress(lhe.read_bytes()).decode()
            (total, error) = re.findall(r"<init>\n.*\n\s*(\S+)\s+(\S+)", text)[0]
            results.append((1000 * float(total), 1000 * float(error)))
    return results


def compare(name: str, case: Case) -> None:
    (ours, our_error), ((theirs, their_error),) = ours_fb(case), madevents_fb(case)
    pull = (ours - theirs) / np.hypot(our_error, their_error)
    print(
        f"| {name} | `{case.line}` | {case.beams.sqrt_s_gev / 1000:g}"
        f" | {ours:.5g} ± {our_error:.2g} | {theirs:.5g} ± {their_error:.2g}"
        f" | {ours / theirs - 1:+.1%}, {abs(pull):.1f} σ |",
        flush=True,
    )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or CASES:
        compare(chosen, CASES[chosen])
