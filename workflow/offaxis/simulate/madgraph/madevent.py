"""Compile a process with MadGraph, and generate events from copies of it.

All work is done in a temporary folder: it is local to the node, and MadGraph cannot work in a
path with spaces.
"""

import gzip
import logging
import re
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from offaxis.errors import InputError
from offaxis.simulate.generator_cuts import GeneratorCuts
from offaxis.simulate.madgraph import cards
from offaxis.simulate.madgraph.model import ModelCopy
from offaxis.simulate.madgraph.polarised import beam_polarisations, polarise_reweighting
from offaxis.simulate.madgraph.programs import Program, failure, scratch_folder

log = logging.getLogger("offaxis")

ONE_CORE = (
    "\nrun_mode = 0\nnb_core = 1\nautomatic_html_opening = False\nnotification_center = False\n"
)


@dataclass(frozen=True)
class Run:
    events: int
    seed: int
    run_card: Mapping[str, float | bool | str]  # over what follows from `cuts`
    parameters: Mapping[str, float | None]  # set once and for all by the trial run
    coefficients: Mapping[str, float]  # in the model's names and units
    reweight_to: Sequence[Mapping[str, float]] = field(default_factory=list)
    cuts: GeneratorCuts | None = None  # None leaves MadGraph's defaults


def compile_process(
    madgraph: Program,
    model: Path,
    restriction: str | None,
    processes: Sequence[str],
    trial: Run,
    archive: Path,
) -> None:
    """Build the process, and its library for reweighting, by a trial run of a few events."""
    with scratch_folder() as folder:
        copy = ModelCopy.make(madgraph, model, restriction, folder)
        fixed = copy.fixed_values(trial.coefficients, trial.parameters)
        (folder / "process.mg5").write_text(cards.process_card(copy.name, processes, "process"))
        _, output = madgraph.run([madgraph.executable, "process.mg5"], folder)
        process = folder / "process"
        if not (process / "SubProcesses" / "subproc.mg").exists() or "interrupted" in output:
            raise failure(f"MadGraph could not build {' and '.join(processes)}", output)
        with (process / "Cards" / "me5_configuration.txt").open("a") as configuration:
            configuration.write(ONE_CORE)
        default = process / "Cards" / "param_card_default.dat"
        card = cards.ParameterCard(default.read_text())
        default.write_text(card.text(fixed))

        _launch(madgraph, process, trial, "trial")
        polarise_reweighting(madgraph, process, beam_polarisations(trial.run_card))
        with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
            tar.add(process, "process", filter=_unless_left_over)


def generate_events(madgraph: Program, archive: Path, run: Run, lhe: Path) -> None:
    with scratch_folder() as folder:
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
        shutil.copyfile(_launch(madgraph, folder / "process", run, "events"), lhe)


def _launch(madgraph: Program, process: Path, run: Run, name: str) -> Path:
    """MadGraph exits with 0 after most failures, so a run is judged by its events."""
    folder = process / "Cards"
    parameters = cards.ParameterCard((folder / "param_card_default.dat").read_text())
    (folder / "param_card.dat").write_text(parameters.text(run.coefficients))
    seed = 1 + run.seed % (cards.LARGEST_SEED - 1000)
    cuts = run.cuts.entries(_final_states(process)) if run.cuts else {}
    settings = {**cuts, **run.run_card, "nevents": run.events, "iseed": seed, "python_seed": seed}
    default = (folder / "run_card_default.dat").read_text()
    (folder / "run_card.dat").write_text(cards.edit_run_card(default, settings))

    log.info("generating %d events", run.events)
    status, output = madgraph.run([process / "bin" / "generate_events", name, "-f"], process)
    if unknown := re.search(r'unexpected entry in run_card: "(\w+)"', output):
        raise InputError(f"config, madgraph.run_card: MadGraph knows no setting '{unknown[1]}'.")
    lhe = process / "Events" / name / "unweighted_events.lhe.gz"
    events = _count(lhe, b"</event>")
    if status or not events:
        raise failure("MadGraph made no events. Check the process and the cuts", output)
    if events < run.events:
        log.warning("MadGraph made only %d of %d events", events, run.events)

    if run.reweight_to:
        log.info("reweighting to %d points", len(run.reweight_to))
        polarise_reweighting(madgraph, process, beam_polarisations(run.run_card))
        card = folder / "reweight_card.dat"
        card.write_text(
            f"change rwgt_dir {process}\n{cards.reweight_card(parameters, run.reweight_to)}"
        )
        # With this option MadGraph keeps the library that it compiles, for later runs.
        arguments = ["reweight", name, "-from_cards", "--multicore=create"]
        status, output = madgraph.run([process / "bin" / "madevent", *arguments], process)
        card.unlink()
        if status or _count(lhe, b"<wgt id='point") != events * len(run.reweight_to):
            raise failure("MadGraph could not reweight the events", output)
    return lhe


def _final_states(process: Path) -> list[list[int]]:
    """The PDG codes of each subprocess."""
    states = []
    for file in process.glob("SubProcesses/P*/leshouche.inc"):
        fortran = re.sub(r"\n     \$|[ \t]", "", file.read_text())
        for codes in re.findall(r"IDUP\([^/]*/([-\d,]+)/", fortran):
            states.append([int(code) for code in codes.split(",")[2:]])
    return states


def _count(lhe: Path, start: bytes) -> int:
    if not lhe.is_file():
        return 0
    with gzip.open(lhe) as file:
        return sum(line.startswith(start) for line in file)


def _unless_left_over(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave out the trial's events and grids, and MadGraph's own archive of the folder."""
    left_over = r"process/(madevent.tar.gz|Events/trial|SubProcesses/P[^/]*/G[\d.a-z]+)"
    return None if re.fullmatch(left_over, member.name) else member
