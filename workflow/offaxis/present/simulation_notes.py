"""Sentences on what a study simulates and what it leaves out, for captions and summaries."""

from offaxis.config.madgraph import as_list
from offaxis.limits.plan import Plan
from offaxis.simulate.generator_cuts import SPARE_PT_GEV


def simulation_notes(plan: Plan) -> list[str]:
    study, notes = plan.study, []
    is_generated = any(map(plan.generated_operators, plan.energies_tev))
    if is_generated:
        process = f"{' '.join(study.beams or ())} > a a a"
        if plan.has_own_process:
            process = "; ".join(as_list(plan.madgraph.process))
        radiation = "with" if study.isr else "without"
        detail = f", {radiation} initial-state radiation" if plan.has_lepton_beams else ""
        notes.append(f"The process {process} is simulated at tree level{detail}.")
    if plan.has_own_process or plan.generated_backgrounds:
        notes.append(
            "A photon or charged lepton that the selection can do without, and that comes from no "
            f"decay chain, is generated down to pT = {SPARE_PT_GEV['a']:g} GeV and a parton down "
            f"to {SPARE_PT_GEV['j']:g} GeV, unless the selection or the run card goes lower."
        )
    if any(any(pair) for pair in study.polarisations):
        runs = " and ".join(f"({first:g}, {second:g})" for first, second in study.polarisations)
        notes.append(f"The beams' polarisations are {runs}.")
    used = [row for row in plan.sheet if row.sqrt_s_tev in plan.energies_tev]
    if any(row.role == "scan" for row in used):
        notes.append(f"Scan samples come from the sheet {study.samples}.")
    backgrounds = {row.process_name: None for row in used if row.role == "background"}
    for name, lines in plan.generated_backgrounds.items():
        backgrounds[f"{name} ({'; '.join(lines)})"] = None
    if backgrounds:
        notes.append(f"Added backgrounds: {', '.join(backgrounds)}.")
    else:
        notes.append("No background is added to the SM part of the process.")
    return notes


def sheet_warnings(plan: Plan) -> list[str]:
    unused = [row for row in plan.sheet if row.sqrt_s_tev not in plan.energies_tev]
    warnings = [
        f"Not used, as energies_tev lacks its energy: {row.place}, and any like it."
        for row in unused[:1]
    ]
    if checks := sorted({name for row in plan.sheet for name in row.unchecked}):
        warnings.append(f"The sheet switches off the checks of: {', '.join(checks)}.")
    return warnings
