"""Keys of `madgraph` that must fit each other and the study, checked before any job runs."""

from offaxis.config.madgraph import as_list, has_operators
from offaxis.config.section import refuse
from offaxis.config.validation import require_folder_name
from offaxis.limits.layout import MAIN_PROCESS
from offaxis.pipeline.madgraph_study import TRIPHOTON, MadGraphStudy
from offaxis.simulate.madgraph.cards import edit_run_card, require_process_line

FROM_THE_STUDY = {"ebeam1", "ebeam2", "event_norm", "nevents", "iseed", "python_seed"}


def check_madgraph(study: MadGraphStudy) -> None:
    config = study.plan.madgraph
    given = [key for key in ("model_path", *TRIPHOTON) if getattr(config, key)]
    if given and not config.process:
        refuse("madgraph", f"with {given[0]}, give `process` too.")
    for reaction in [*map(study.reaction, TRIPHOTON), *study.backgrounds]:
        for line in reaction.lines:
            require_process_line(line)
    if config.detector == "builtin" and config.delphes_card_path:
        refuse("madgraph.delphes_card_path", "`detector: builtin` does not use it. Set it to null.")
    scanned = {coefficient.parameter.lower() for coefficient in study.coefficients.values()}
    for name, value in config.parameter_values.items():
        if name in scanned and value is not None:
            refuse("madgraph.parameters", f"{name} is scanned, so it cannot be fixed too.")
    _check_run_card(study)
    _check_backgrounds(study)
    _check_scan(study)


def _check_run_card(study: MadGraphStudy) -> None:
    plan, fixed = study.plan, set(FROM_THE_STUDY)
    if any(map(any, plan.study.polarisations)):
        fixed |= {"polbeam1", "polbeam2"}
    if plan.study.isr:
        fixed |= {"lpp1", "lpp2", "pdlabel"}
    for name in sorted(fixed & set(plan.madgraph.run_card_entries)):
        refuse(
            "madgraph.run_card",
            f"{name} follows from the study's beams, energies, events and seed. Take it out.",
        )
    edit_run_card("", plan.madgraph.run_card_entries)  # refuses text that is no setting


def _check_backgrounds(study: MadGraphStudy) -> None:
    plan = study.plan
    taken = {MAIN_PROCESS, *((row.process or "").lower() for row in plan.sheet)}
    own = {" ".join(line.split()) for line in as_list(plan.madgraph.process)}
    for name, lines in plan.madgraph.background_lines.items():
        key = f"madgraph.backgrounds.{name}"
        require_folder_name(name, "madgraph.backgrounds")
        if name.lower() in taken:
            refuse(key, "another process has that name. Choose another.")
        taken.add(name.lower())
        for line in lines:
            if " ".join(line.split()) in own:
                refuse(key, f"'{line}' is given twice, and would count twice. Take one out.")
            own.add(" ".join(line.split()))
            if has_operators(line) and not plan.uses_amplitudes:
                refuse(
                    key,
                    "with MadEvent a background is the SM alone. Take out its coupling order, or "
                    "move the line to madgraph.process.",
                )


def _check_scan(study: MadGraphStudy) -> None:
    plan, config = study.plan, study.plan.madgraph
    if plan.uses_amplitudes and not plan.has_lepton_beams:
        refuse("madgraph.scan", "`amplitudes` needs beams of electrons or muons. Use reweight.")
    if plan.uses_amplitudes and config.needs_madevent:
        refuse(
            "madgraph.scan",
            f"`amplitudes` cannot honour {config.needs_madevent[0]}. Take that out, or use "
            "reweight. docs/madgraph.md lists the cuts that it takes.",
        )
    if plan.study.isr and len({beam.rstrip("+-") for beam in plan.study.beams or ()}) > 1:
        refuse(f"{plan.key}.isr", "it needs beams of one flavour. Take it out.")
    if plan.study.isr and not plan.uses_amplitudes and set(plan.study.beams or ()) - {"e+", "e-"}:
        refuse(f"{plan.key}.isr", "MadEvent lets only electrons radiate. Use `scan: amplitudes`.")
