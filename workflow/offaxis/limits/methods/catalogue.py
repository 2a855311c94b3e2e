"""All methods, with a study's options: one for each file here, and two for each score."""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache
from pathlib import Path

from offaxis.config.validation import Tree, subtree, validate
from offaxis.limits.methods import scored
from offaxis.limits.methods.interface import Method
from offaxis.scores.interface import ScoreChoice, model_class, score_names, settings_class

CUT_KEYS = ("cut_step", "cuts")


@cache
def _declared() -> list[Method]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [importlib.import_module(f"offaxis.limits.methods.{name}") for name in names]
    return [module.METHOD for module in modules if hasattr(module, "METHOD")]


def option_keys() -> list[str]:
    return [*(method.info.name for method in _declared() if method.options_type), *score_names()]


def choose_score(name: str, tree: Tree, place: str) -> ScoreChoice:
    settings: object = validate(settings_class(name), tree, place, others=CUT_KEYS)
    return ScoreChoice(model_class(name), vars(settings))


def all_methods(options: Tree, place: str, sqrt_s_tev: float) -> dict[str, Method]:
    """`options` holds the study's keys that `option_keys` lists."""
    methods = []
    for method in _declared():
        name = method.info.name
        if method.options_type:
            checked: object = validate(
                method.options_type, options.get(name, {}), f"{place}.{name}"
            )
            method = replace(method, options=checked)
        methods.append(method)
    for name in score_names():
        tree = subtree(options, name)
        own = {key: tree.pop(key) for key in CUT_KEYS if key in tree}
        cuts = validate(scored.Cuts, own, f"{place}.{name}")
        score = choose_score(name, tree, f"{place}.{name}")
        methods += scored.methods_of(
            scored.Options(score, cuts.cut_step, cuts.cuts.get(sqrt_s_tev))
        )
    return {method.info.name: method for method in methods}
