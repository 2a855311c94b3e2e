"""Keys of a limit study that must fit each other and the sheet, checked before any job runs."""

from collections.abc import Collection
from itertools import pairwise

from offaxis.config.section import refuse
from offaxis.config.study import KINDS, operator_name
from offaxis.config.validation import suggestion
from offaxis.errors import InputError
from offaxis.events.cuts import object_names, parse, parse_cut
from offaxis.limits.checks.coefficients import require_coefficients_in_tev
from offaxis.limits.plan import Plan
from offaxis.limits.scans import scan_groups
from offaxis.limits.selection import feature_names
from offaxis.simulate.triphoton.couplings import OPERATORS


def check_plan(plan: Plan) -> None:
    _check_beams(plan)
    _check_channels(plan)
    if not plan.energies_tev:
        refuse(f"{plan.key}.energies_tev", "give the collision energies, as in [3].")
    for key in (
        "stochastic_term",
        "efficiency",
        "towers",
        "electron_efficiency",
        "muon_efficiency",
    ):
        if any(
            inner[0] >= outer[0] for inner, outer in pairwise(getattr(plan.study.detector, key))
        ):
            refuse(f"{plan.key}.detector.{key}", "list the bands by rising |eta|.")
    for sqrt_s_tev in plan.energies_tev:
        _check_samples(plan, sqrt_s_tev)
        _check_operators(plan, sqrt_s_tev)
        require_coefficients_in_tev(plan, sqrt_s_tev)
        _check_methods(plan, sqrt_s_tev)
        if plan.generates_three_photons:
            _check_photon_cuts(plan, sqrt_s_tev)


def _check_beams(plan: Plan) -> None:
    study = plan.study
    is_polarised = any(any(pair) for pair in study.polarisations)
    for key, is_set in {"isr": study.isr, "polarisations": is_polarised}.items():
        if is_set and not (study.generator and plan.has_lepton_beams):
            refuse(f"{plan.key}.{key}", "it acts only on generated lepton collisions. Take it out.")
    if plan.sheet and len(study.polarisations) > 1:
        refuse(f"{plan.key}.polarisations", "a sheet holds one setting. Make a study for each.")
    if plan.generates_three_photons:
        if set(study.beams or ()) not in ({"mu+", "mu-"}, {"e+", "e-"}):
            refuse(
                f"{plan.key}.beams",
                "without a madgraph.process, only [mu+, mu-] and [e+, e-] can be generated. Give "
                "one of these, a process, or `generator: null` with a sample sheet.",
            )
        if not all(selection.is_three_photons for selection in plan.channels.values()):
            refuse(
                f"{plan.key}.selection.objects",
                "only three photons can be generated without your own MadGraph process. Give "
                "`generator: madgraph` and a madgraph.process, or scan rows in a sample sheet.",
            )


def _check_channels(plan: Plan) -> None:
    for name, selection in plan.channels.items():
        key = (
            f"{plan.key}.channels.{name}" if "channels" in plan.stated else f"{plan.key}.selection"
        )
        kinds = [kind.rstrip("+-") for kind in selection.objects]
        if set(kinds) == {"missing"} or kinds.count("missing") > 1:
            refuse(
                f"{key}.objects", "give at least one visible object, and `missing` at most once."
            )
        for wide in set(selection.objects):
            flavours = ("electron", "muon") if wide.startswith("lepton") else ()
            for other in set(selection.objects) - {wide}:
                has_kind = other.rstrip("+-") in (wide, *flavours)
                if has_kind and {wide[-1], other[-1]} != {"+", "-"}:
                    refuse(f"{key}.objects", f"one particle could be both {wide} and {other}.")
        try:
            for expression in [*map(parse_cut, selection.cuts), *map(parse, selection.features)]:
                expression.require_names(object_names(selection.objects), KINDS)
                if "recoil_mass" in expression.functions and not plan.has_lepton_beams:
                    raise InputError(f"recoil_mass needs lepton beams. Set {plan.key}.beams.")
        except InputError as error:
            refuse(key, str(error))


def _check_samples(plan: Plan, sqrt_s_tev: float) -> None:
    sheet, scan = plan.study.samples, plan.rows(sqrt_s_tev, "scan")
    if not scan and not plan.study.generator:
        raise InputError(
            f"There is no scan sample at {sqrt_s_tev:g} TeV, and only three photons can be "
            f"generated without your own MadGraph process. Add scan rows to "
            f"{sheet or f'a sample sheet ({plan.key}.samples)'}, or set {plan.key}.generator."
        )
    if scan and not plan.scanned_in_sheet(sqrt_s_tev):
        raise InputError(f"{scan[0].place}: no scan row at its energy names an operator. Add some.")
    for group in scan_groups(scan):
        for operator in (name for name in group.operators if not group.fixes(name)):
            count = len({point.get(operator, 0) for point in group.points})
            raise InputError(
                f"{sheet}: {operator} at {sqrt_s_tev:g} TeV has {count} distinct coefficients, "
                "and a parabola needs at least three with the others at zero. Add scan rows."
            )
    if plan.rows(sqrt_s_tev, "observed") and len(plan.luminosities_per_ab(sqrt_s_tev)) > 1:
        refuse(
            f"{plan.key}.luminosities_per_ab",
            f"there is an observed sample at {sqrt_s_tev:g} TeV. Give its one luminosity.",
        )


def _check_operators(plan: Plan, sqrt_s_tev: float) -> None:
    def require(key: str, name: str | None, known: Collection[str]) -> None:
        if name and operator_name(name) not in known:
            refuse(
                f"{plan.key}.{key}",
                f"unknown operator '{name}' at {sqrt_s_tev:g} TeV. There are {', '.join(known)}; "
                "any other needs scan rows in a sample sheet.",
            )

    if not (operators := plan.operators(sqrt_s_tev)):
        refuse(f"{plan.key}.operators", "name the operators whose coefficients are to be bounded.")
    if not plan.has_own_process:
        generated = OPERATORS if plan.study.generator else ()
        for name in operators:
            require("operators", name, [*generated, *plan.scanned_in_sheet(sqrt_s_tev)])
    named = [*OPERATORS, *plan.all_operators, *(x for row in plan.sheet for x in row.coefficients)]
    for name in (name for pair in plan.study.pairs or () for name in pair):
        require("pairs", name, dict.fromkeys(named))
    require("scan.cut_operator", plan.study.scan.cut_operator, dict.fromkeys(named))
    require("workspace.operator", plan.study.workspace.operator, operators)


def _check_methods(plan: Plan, sqrt_s_tev: float) -> None:
    study, catalogue = plan.study, plan.catalogue(sqrt_s_tev)
    known = [name for name, method in catalogue.items() if not method.comes_with]
    for key, name in [*(("methods", name) for name in study.methods), ("baseline", study.baseline)]:
        if name and name not in known:
            refuse(f"{plan.key}.{key}", f"unknown method '{name}'. {suggestion(name, known)}")
    served = set()
    for channel, selection in plan.channels.items():
        if not (methods := plan.methods(sqrt_s_tev, channel)):
            refuse(
                f"{plan.key}.methods",
                f"{study.methods[0]} does not serve the channel {channel}. Add another method.",
            )
        served |= {method.info.name for method in methods}
        if channel == plan.first_channel:
            methods.append(baseline := plan.baseline(sqrt_s_tev))
            if not baseline.serves(selection, plan.process(sqrt_s_tev, channel)):
                refuse(f"{plan.key}.baseline", "it does not serve the first channel. Name another.")
    if study.workspace.method not in (None, *served):
        refuse(f"{plan.key}.workspace.method", f"it must be one of {', '.join(sorted(served))}.")
    given = plan.options.get("pca")
    features = max(len(feature_names(selection)) for selection in plan.channels.values())
    if "pca" in plan.stated and isinstance(given, dict) and given["components"] > max(features, 4):
        refuse(f"{plan.key}.pca.components", f"there are only {features} features. Ask for fewer.")


def _check_photon_cuts(plan: Plan, sqrt_s_tev: float) -> None:
    generated = {}
    if not plan.rows(sqrt_s_tev, "training"):
        cuts = plan.study.training_cuts
        generated["training_cuts"] = cuts.min_pt_gev, cuts.min_delta_r
    if plan.generated_operators(sqrt_s_tev):
        pt_gev = min(x.region_min_pt_gev(sqrt_s_tev) for x in plan.channels.values())
        generated["selection"] = pt_gev, plan.photon_cuts(sqrt_s_tev, "scan").min_delta_r
    for name, (pt_gev, delta_r) in generated.items():
        key = f"{plan.key}.{name}"
        if pt_gev >= 1000 * sqrt_s_tev / 3:
            refuse(
                key,
                f"the pT cut of {pt_gev:g} GeV leaves no events: at {sqrt_s_tev:g} TeV three "
                "photons cannot all have more than a third of that energy. Lower the cut.",
            )
        if pt_gev < 1:
            refuse(key, "the cross section diverges as the pT cut goes to 0. Use 1 GeV or more.")
        if delta_r < plan.study.detector.isolation_delta_r:
            refuse(
                f"{key}.min_delta_r",
                "generated photons must stay outside each other's isolation cone. Raise it.",
            )
