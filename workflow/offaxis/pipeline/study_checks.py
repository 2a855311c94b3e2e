"""What the schema cannot check: keys of the limit study that must fit each other and the sheet."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from offaxis.errors import InputError
from offaxis.pipeline.configuration import read_yaml, suggestion
from offaxis.pipeline.sample_sheet import operator_name
from offaxis.pipeline.study import Study
from offaxis.pipeline.study_jobs import Jobs
from offaxis.simulate.triphoton.couplings import OPERATORS


def load_study(root: Path, config: Mapping[str, Any]) -> Study | None:
    """The checked study, or None if it is switched off."""
    section = config["triphoton"]
    if not section or not section["energies_tev"]:
        return None
    own = section["generator"] == "madgraph" and bool(config["madgraph"]["process"])
    study = Study(section, config["seed"], own)
    _check_methods(study, read_yaml(root / "workflow/schemas/scores.schema.yaml")["enum"])
    _check_detector(section["detector"])
    for sqrt_s_tev in study.energies_tev:
        _check_samples(study, sqrt_s_tev)
        _check_operators(study, sqrt_s_tev)
        _check_cuts(study, sqrt_s_tev)
    return study


def _refuse(key: str, problem: str) -> NoReturn:
    raise InputError(f"config, triphoton.{key}: {problem}")


def _check_methods(study: Study, scores: list[str]) -> None:
    known = ["cut_based", "cells", "optimal", *scores, *(f"{score}_shape" for score in scores)]
    methods = study.config["methods"]
    for method in methods:
        if method not in known:
            _refuse("methods", f"unknown method '{method}'. {suggestion(method, known)}")
    if methods == ["cut_based"] and not study.is_triphoton:
        _refuse("methods", "cut_based serves the tri-photon process alone. Add another method.")
    if study.config["workspace"]["method"] not in (None, *Jobs(study, 0).methods):
        _refuse("workspace.method", f"it must be one of the methods: {', '.join(methods)}.")
    if study.config["pca"]["components"] > (features := 4 * len(study.objects)):
        _refuse("pca.components", f"there are only {features} features. Ask for fewer.")


def _check_detector(detector: Mapping[str, Any]) -> None:
    for key in ("stochastic_term", "efficiency", "towers"):
        if any(inner[0] >= outer[0] for inner, outer in pairwise(detector[key])):
            _refuse(f"detector.{key}", "list the bands by rising |eta|.")


def _check_samples(study: Study, sqrt_s_tev: float) -> None:
    sheet, scan = study.config["samples"], study.rows(sqrt_s_tev, "scan")
    for role in ("training", "scan"):
        if not study.can_generate and not study.rows(sqrt_s_tev, role):
            raise InputError(
                f"There is no {role} sample at {sqrt_s_tev:g} TeV, and only three photons can be "
                f"generated without your own MadGraph process. Add a {role} row to "
                f"{sheet or 'a sample sheet (triphoton.samples)'}."
            )
    if scan and not study.scanned_in_sheet(sqrt_s_tev):
        raise InputError(f"{scan[0].place}: no scan row at its energy names an operator. Add some.")
    for operator in study.scanned_in_sheet(sqrt_s_tev):
        coefficients = {row.coefficient for row in scan if row.operator in (operator, None)}
        if len(coefficients) < 3:
            raise InputError(
                f"{sheet}: {operator} at {sqrt_s_tev:g} TeV has {len(coefficients)} distinct "
                "coefficients, and a parabola needs at least three. Add scan rows."
            )
    if study.rows(sqrt_s_tev, "observed") and len(study.luminosities_per_ab(sqrt_s_tev)) > 1:
        _refuse(
            "luminosities_per_ab",
            f"there is an observed sample at {sqrt_s_tev:g} TeV. Give its one luminosity.",
        )


def _check_operators(study: Study, sqrt_s_tev: float) -> None:
    known = [*OPERATORS] * study.is_triphoton + study.scanned_in_sheet(sqrt_s_tev)
    if not study.has_own_process:
        for operator in study.operators(sqrt_s_tev):
            if operator not in known:
                _refuse(
                    "operators",
                    f"unknown operator '{operator}' at {sqrt_s_tev:g} TeV. There are "
                    f"{', '.join(known)}; any other needs scan rows in a sample sheet.",
                )
        named = [(name, "pairs") for pair in study.config["pairs"] for name in pair]
        named.append((study.config["scan"]["cut_operator"], "scan.cut_operator"))
        for name, key in named:
            if operator_name(name) not in [*OPERATORS, *(row.operator for row in study.sheet)]:
                _refuse(key, f"unknown operator '{name}'. There are {', '.join(known)}.")
    operators = study.operators(sqrt_s_tev)
    if operator_name(study.config["workspace"]["operator"] or operators[0]) not in operators:
        _refuse("workspace.operator", f"it must be one of the operators: {', '.join(operators)}.")


def _check_cuts(study: Study, sqrt_s_tev: float) -> None:
    if not study.is_triphoton:
        return
    generated = {"training_cuts": "training"} if not study.rows(sqrt_s_tev, "training") else {}
    if study.generated_operators(sqrt_s_tev):
        generated["selection"] = "scan"
    region_pt_gev = study.selection(sqrt_s_tev)["region_min_pt_gev"]
    for key, role in generated.items():
        cuts = study.generator_cuts(sqrt_s_tev, role)
        pt_gev = region_pt_gev if role == "scan" else cuts["min_pt_gev"]
        if pt_gev >= 1000 * sqrt_s_tev / 3:
            _refuse(
                key,
                f"the pT cut of {pt_gev:g} GeV leaves no events: at {sqrt_s_tev:g} TeV three "
                "photons cannot all have more than a third of that energy. Lower the cut.",
            )
        if pt_gev < 1:
            _refuse(key, "the cross section diverges as the pT cut goes to 0. Use 1 GeV or more.")
        if cuts["min_delta_r"] < study.config["detector"]["isolation_delta_r"]:
            _refuse(
                f"{key}.min_delta_r",
                "generated photons must stay outside each other's isolation cone. Raise it.",
            )
