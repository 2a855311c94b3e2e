"""From a study's keys in the config to its plan. What the user wrote must be used, or refused."""

import typing
from collections.abc import Collection, Sequence
from dataclasses import replace

from offaxis.config.madgraph import MadGraph, as_list, physics_keys
from offaxis.config.sample_sheet import read_sample_sheet
from offaxis.config.samples import Sample
from offaxis.config.section import refuse, typed_path
from offaxis.config.study import BEAM_CODES, Beam, Selection, Study, operator_name
from offaxis.config.validation import Tree, merge, require_folder_name, subtree, validate
from offaxis.limits.energy import COMBINED
from offaxis.limits.methods.catalogue import option_keys
from offaxis.limits.plan import Plan
from offaxis.limits.plan_checks import check_plan
from offaxis.simulate.triphoton.couplings import OPERATORS

ONLY_CHANNEL = "main"


def load_plan(path: Sequence[str], tree: Tree, user: Tree, seed: int) -> Plan:
    """`path` leads to the study, both in the whole `tree` and in the `user`'s part of it."""
    key = ".".join(path)
    section = merge(tree["study_defaults"], subtree(tree, *path))
    own = merge(user.get("study_defaults"), subtree(user, *path))
    beside = ["selection", "channels", "madgraph", *option_keys()]
    study = validate(Study, {k: v for k, v in section.items() if k not in beside}, key, beside)
    for name in beside:
        if not isinstance(section.get(name, {}), dict | None):
            refuse(f"{key}.{name}", "it must be a mapping of keys to values.")
    madgraph_tree = merge(tree["madgraph"], subtree(section, "madgraph"))
    madgraph = validate(MadGraph, madgraph_tree, f"{key}.madgraph")
    channels = _channels(section, key)
    sheet = read_sample_sheet(typed_path(study.samples)) if study.samples else []

    if study.generator != "madgraph":
        for name in physics_keys(subtree(own, "madgraph")):
            refuse(f"{key}.madgraph.{name}", "it needs `generator: madgraph`. Set that.")
    if study.generator == "madgraph" and madgraph.process:
        study = replace(study, beams=_beams_of_process(study, madgraph, "beams" in own, key))
    elif study.generator == "builtin" and _holds_another_process(sheet, study, channels, own):
        study = replace(study, generator=None, beams=study.beams if "beams" in own else None)
    elif study.generator is None and "beams" not in own:
        study = replace(study, beams=None)

    options: Tree = {name: subtree(section, name) for name in option_keys()}
    plan = Plan(path[-1], key, seed, study, channels, madgraph, options, sheet, frozenset(own))
    check_plan(plan)
    _refuse_unused_keys(plan, own)
    return plan


def _channels(section: Tree, key: str) -> dict[str, Selection]:
    shared, channels = subtree(section, "selection"), {}
    for name, changes in subtree(section, "channels").items():
        require_folder_name(name, f"{key}.channels")
        if name == COMBINED:
            refuse(f"{key}.channels.{name}", "that name stands for all channels. Choose another.")
        if changes is not None:
            tree = changes
            if isinstance(changes, dict):
                beside = {k: value for k, value in changes.items() if k != "selection"}
                tree = merge(merge(shared, subtree(changes, "selection")), beside)
            channels[name] = validate(Selection, tree, f"{key}.channels.{name}")
    return channels or {ONLY_CHANNEL: validate(Selection, shared, f"{key}.selection")}


def _holds_another_process(
    sheet: list[Sample], study: Study, channels: dict[str, Selection], own: Tree
) -> bool:
    """Whether the sheet is the whole study, since the built-in generator is not to add to it."""
    scanned = {name for row in sheet if row.role == "scan" for name in row.coefficients}
    asks_for_more = "operators" in own and not set(map(operator_name, study.operators)) <= scanned
    is_three_photons = all(selection.is_three_photons for selection in channels.values())
    could_add = is_three_photons and "p" not in (study.beams or ())
    return bool(sheet) and not (could_add and (scanned <= set(OPERATORS) or asks_for_more))


def _beams_of_process(
    study: Study, madgraph: MadGraph, is_stated: bool, key: str
) -> tuple[Beam, Beam] | None:
    """A process line names its beams, unless it uses labels of its own."""
    beams = study.beams if is_stated else None
    backgrounds = [line for lines in madgraph.background_lines.values() for line in lines]
    for line in [*as_list(madgraph.process), *as_list(madgraph.sm_process), *backgrounds]:
        named = tuple(line.partition(">")[0].lower().split())
        if len(named) == 2 and set(named) <= set(BEAM_CODES):
            if beams and named != beams:
                refuse(
                    f"{key}.beams",
                    f"they are [{', '.join(beams)}], but the process '{line}' starts from "
                    f"[{', '.join(named)}]. Make them agree, in the same order.",
                )
            beams = typing.cast(tuple[Beam, Beam], named)
    return beams


def _refuse_unused_keys(plan: Plan, own: Tree) -> None:
    """Spare entries are harmless beside one that is used. Alone, they are a slip."""

    def require_used(key: str, given: Collection[object], used: Collection[object]) -> None:
        if given and not set(given) & set(used):
            listed = [", ".join(map(str, x)) for x in (given, used)]
            refuse(f"{plan.key}.{key}", f"it lists {listed[0]}, but the study has {listed[1]}.")

    def entries(tree: Tree, *keys: str) -> list[str]:
        return [name for name, value in subtree(tree, *keys).items() if value is not None]

    energies = [f"{energy:g}" for energy in plan.energies_tev]
    by_energy = [("luminosities_per_ab",), ("scan", "half_widths")]
    for keys in [*by_energy, *((name, "cuts") for name in option_keys())]:
        given = entries(own, *keys)
        require_used(".".join(keys), given, energies)
        for energy in plan.energies_tev:
            if f"{1000 * energy:g}" in set(given) - set(energies) and f"{energy:g}" not in given:
                refuse(f"{plan.key}.{'.'.join(keys)}", f"energies are in TeV. Write {energy:g}.")
    operators = list(dict.fromkeys(x for e in plan.energies_tev for x in plan.fitted_operators(e)))
    widths = [name for e in energies for name in entries(own, "scan", "half_widths", e)]
    by_operator = {"coefficients": entries(own, "coefficients")}
    if plan.study.generator == "madgraph":
        by_operator["madgraph.coefficients"] = entries(subtree(own, "madgraph"), "coefficients")
    for key, names in by_operator.items():
        require_used(key, list(map(operator_name, names)), operators)
    require_used("scan.half_widths", list(map(operator_name, widths)), [*operators, *OPERATORS])
    for energy in plan.energies_tev if plan.name != "triphoton" else ():
        if not plan.study.luminosities_per_ab.get(energy):
            refuse(f"{plan.key}.luminosities_per_ab", f"give one, as in {{{energy:g}: [1]}}.")
