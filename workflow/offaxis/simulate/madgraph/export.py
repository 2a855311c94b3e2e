"""Ask MadGraph for a process's diagrams, couplings and vertex routines.

This file runs as a script under MadGraph's own Python, in a folder that holds `request.json`. So
it imports nothing of offaxis. Given no parameter cards, it describes the model in
`default_card.dat` and `parameters.json`. Given some, it writes `diagrams.json` and `routines.cc`.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

EXTERNAL_ROUTINES = ("ixxxxx", "oxxxxx", "vxxxxx", "sxxxxx", "txxxxx")
SM_BLOCKS = ("sminputs", "mass", "decay", "yukawa", "ckmblock", "wolfenstein", "loop")


def main() -> None:
    request = json.loads(Path("request.json").read_text())
    sys.path[0] = request["madgraph_folder"]
    from madgraph.core.helas_objects import HelasMultiProcess
    from madgraph.interface.master_interface import MasterCmd
    from models.write_param_card import ParamCardWriter

    session = MasterCmd()
    session.no_notification()
    for command in request["setup"]:
        session.exec_cmd(command, precmd=True)
    model = session._curr_model
    if not request["cards"]:
        ParamCardWriter(model, "default_card.dat")
        Path("parameters.json").write_text(json.dumps(new_parameters(model)))
        return

    values = [evaluate(model, card) for card in request["cards"]]
    drop_unused_couplings(model, values)
    for command in request["generate"]:
        session.exec_cmd(command, precmd=True)
    routines: set[tuple[Any, ...]] = set()
    elements = HelasMultiProcess(session._curr_amps).get("matrix_elements")
    subprocesses = [describe(element, model, routines) for element in elements]
    Path("routines.cc").write_text(source(model, routines, Path(request["madgraph_folder"])))
    used = set(re.findall(r"\w+", json.dumps(subprocesses)))
    pairs = [{name: [x[name].real, x[name].imag] for name in used & set(x)} for x in values]
    Path("diagrams.json").write_text(json.dumps({"subprocesses": subprocesses, "values": pairs}))


def new_parameters(model: Any) -> dict[str, list[str]]:
    """The free parameters that no SM vertex or mass holds: scales, which divide, and the rest."""
    defined = [x for kind in ("parameters", "couplings") for xs in model[kind].values() for x in xs]
    formulas = {x.name: getattr(x, "expr", "") for x in defined}
    waiting = [particle[key] for particle in model["particles"] for key in ("mass", "width")]
    for vertex in model["interactions"]:
        if {order for order, power in vertex["orders"].items() if power} <= {"QCD", "QED"}:
            waiting += [name.lstrip("-") for name in vertex["couplings"].values()]
    in_sm = set()
    while waiting:
        name = waiting.pop()
        if name not in in_sm:
            in_sm.add(name)
            waiting += re.findall(r"\w+", formulas.get(name, ""))
    new = [
        parameter
        for parameter in model["parameters"][("external",)]
        if parameter.name not in in_sm and parameter.lhablock.lower() not in SM_BLOCKS
    ]
    scales = divisors(model, [parameter for parameter in new if parameter.value])
    names = {parameter.name: re.sub("^mdl_", "", parameter.name) for parameter in new}
    return {
        "scales": [names[parameter.name] for parameter in scales],
        "coefficients": [names[parameter.name] for parameter in new if parameter not in scales],
    }


def divisors(model: Any, parameters: list[Any]) -> list[Any]:
    """Those that cannot be zero, found by halving the list."""
    defaults = [parameter.value for parameter in parameters]
    try:
        for parameter in parameters:
            parameter.value = 0.0
        evaluate(model, None)
        return []
    except Exception:  # MadGraph wraps the ZeroDivisionError in one of several of its own
        pass
    finally:
        for index, parameter in enumerate(parameters):
            parameter.value = defaults[index]
    if len(parameters) <= 1:
        return parameters
    middle = len(parameters) // 2
    return divisors(model, parameters[:middle]) + divisors(model, parameters[middle:])


def evaluate(model: Any, card: str | None) -> dict[str, complex]:
    """All couplings, masses and widths for one parameter card."""
    from models.model_reader import ModelReader

    reader = ModelReader(model)
    reader.set_parameters_and_couplings(card)
    values = {"ZERO": 0, **reader["parameter_dict"], **reader["coupling_dict"]}
    return {name: complex(value) for name, value in values.items()}


def drop_unused_couplings(model: Any, values: list[dict[str, complex]]) -> None:
    """Most vertices of a general model belong to coefficients that stay at zero."""
    model.get("coupling_orders")  # remembered, so that a process line may still name any of them
    for vertex in model["interactions"]:
        vertex["couplings"] = {
            key: name
            for key, name in vertex["couplings"].items()
            if any(card[name.lstrip("-")] for card in values)
        }
    model["interactions"][:] = [vertex for vertex in model["interactions"] if vertex["couplings"]]
    model.reset_dictionaries()


def describe(element: Any, model: Any, routines: set[tuple[Any, ...]]) -> dict[str, Any]:
    """One subprocess, as `diagrams.Subprocess` reads it."""
    from madgraph.iolibs.helas_call_writers import FortranUFOHelasCallWriter

    writer = FortranUFOHelasCallWriter(model, options={"zerowidth_tchannel": True})
    writer.get_matrix_element_calls(element)  # gives each wavefunction its place
    calls: list[dict[str, Any]] = []
    made_by: dict[str, int] = {}  # MadGraph reuses the places; calls keep their numbers
    for diagram in element["diagrams"]:
        steps = [(x, writer.get_wavefunction_call(x)) for x in diagram["wavefunctions"]]
        steps += [(x, writer.get_amplitude_call(x)) for x in diagram["amplitudes"]]
        for step, fortran in steps:
            *inputs, output = re.findall(r"W\(1, *\d+\)|AMP\(\d+\)", fortran)
            if inputs:
                call = describe_vertex(step, fortran, routines)
                calls.append({**call, "inputs": [made_by[name] for name in inputs]})
            else:
                calls.append(describe_leg(step, fortran))
            made_by[output] = len(calls) - 1

    flows = [
        [
            [made_by[f"AMP({number})"], float(sign * fraction * 3**power), is_imaginary]
            for (sign, fraction, is_imaginary, power), number in flow
        ]
        for flow in element.get_color_amplitudes()
    ]
    colour = element["color_matrix"]
    rows = range(len(flows))
    legs = [process.get_legs_with_decays() for process in element["processes"]]
    return {
        "flavours": [[leg["id"] for leg in process] for process in legs],
        "charges": [[model.get_particle(leg["id"]).get_charge() for leg in x] for x in legs],
        "helicities": list(element.get_helicity_matrix()),
        "calls": calls,
        "colour_flows": flows,
        "colour_matrix": [
            [float(colour.col_matrix_fixed_Nc[i, j][0]) if colour else 1.0 for j in rows]
            for i in rows
        ],
        "denominator": element.get_denominator_factor(),
    }


def describe_leg(wavefunction: Any, fortran: str) -> dict[str, Any]:
    return {
        "routine": fortran.split()[1].split("(")[0].lower(),
        "leg": wavefunction["number_external"] - 1,
        "mass": wavefunction.get("mass"),
        "direction": int(re.findall(r"([+-]1) *\*IC", fortran)[0]),
    }


def describe_vertex(step: Any, fortran: str, routines: set[tuple[Any, ...]]) -> dict[str, Any]:
    structures, tags, outgoing = step.get_aloha_info()
    routines.update(((name,), tags, outgoing) for name in structures)
    call = {
        "routines": [f"{name}{''.join(tags)}_{outgoing}" for name in structures],
        "couplings": list(step["coupling"]),
    }
    if not outgoing:
        return call
    mass, width = re.findall(r"(\w+), *(\w+), *W\(1, *\d+\)\)$", fortran)[0]
    return {**call, "mass": mass, "width": width, "is_decay": bool(step["onshell"])}


def source(model: Any, routines: set[tuple[Any, ...]], madgraph_folder: Path) -> str:
    """C++ for the external legs and, after a marker, for the vertices."""
    from aloha.create_aloha import AbstractALOHAModel

    templates = madgraph_folder / "aloha" / "template_files"
    legs = [
        (templates / f"{x}.cc").read_text() for x in ("aloha_aux_functions", *EXTERNAL_ROUTINES)
    ]
    builder = AbstractALOHAModel(model.get("modelpath"))
    builder.add_Lorentz_object(model.get("lorentz"))
    builder.compute_subset(sorted(routines))
    vertices = [
        routine.write(output_dir=None, language="CPP", mode="no_include")[1]
        for _, routine in sorted(dict(builder).items())
    ]
    return "\n".join([*legs, "// VERTICES", *vertices])


if __name__ == "__main__":
    try:
        main()
    except Exception as error:  # the first line is quoted to the user
        print(f"Error: {error}".strip(), flush=True)
        raise
