"""From process lines to a compiled process, which serves every energy, beam and cut."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offaxis.errors import InputError
from offaxis.simulate.amplitudes.diagrams import Parameters, Process, Subprocess, Vertex
from offaxis.simulate.amplitudes.kernel import Kernel
from offaxis.simulate.madgraph.model import ModelCopy
from offaxis.simulate.madgraph.programs import Program, scratch_folder

MOST_FINAL_PARTICLES = 6
LINEAR_WITHIN = 1e-6
ONE_INSERTION = "Allow one insertion of the operators in the process line, for example with NP<=1."


@dataclass(frozen=True)
class Coefficient:
    """The model's `parameter` is `unit` times the operator's coefficient."""

    parameter: str
    unit: float = 1.0


def build_process(
    madgraph: Program,
    model: Path,
    restriction: str | None,
    lines: Sequence[str],
    coefficients: Mapping[str, Coefficient],
    fixed: Mapping[str, float | None],
) -> tuple[Process, Kernel]:
    # The SM, each coefficient alone, and all at once with values that no symmetry favours.
    generic = np.sqrt(np.arange(2.0, 2 + len(coefficients))).round(3) - 0.7
    points = np.vstack([np.zeros(len(coefficients)), np.eye(len(coefficients)), generic])
    with scratch_folder() as folder:
        copy = ModelCopy.make(madgraph, model, restriction, folder)
        card = copy.default_card
        base = copy.fixed_values([x.parameter for x in coefficients.values()], fixed)
        settings = [
            base
            | {
                x.parameter.lower(): x.unit * c
                for x, c in zip(coefficients.values(), point, strict=True)
            }
            for point in points
        ]
        alpha_s = base.get("as", card.value("aS"))
        settings.append(settings[-1] | {"as": 2 * alpha_s})
        diagrams, source = copy.export(lines, [card.text(values) for values in settings])
    exported = json.loads(diagrams)
    values = {
        name: np.array([complex(*card[name]) for card in exported["values"]])
        for name in sorted(exported["values"][0])
    }
    subprocesses = [Subprocess.from_export(fields) for fields in exported["subprocesses"]]
    process = Process(lines, list(coefficients), subprocesses, _linear(values, generic, alpha_s))
    for subprocess in subprocesses:
        _require_supported(process, subprocess)
    return process, Kernel.compile(madgraph, source)


def _linear(values: Mapping[str, np.ndarray], generic: np.ndarray, alpha_s: float) -> Parameters:
    linear, powers = {}, {}
    for name, (sm, *alone, together, doubled) in values.items():
        slopes = np.array(alone) - sm
        allowed = LINEAR_WITHIN * np.abs(slopes).sum() + 1e-13 * abs(sm)
        if abs(sm + slopes @ generic - together) > allowed:
            raise InputError(
                f"The model's {name} is not linear in the coefficients, so the cross section is "
                f"not a parabola. {ONE_INSERTION}"
            )
        linear[name] = np.array([sm, *slopes])
        powers[name] = round(math.log2(abs(doubled / together)), 6) if together else 0.0
    return Parameters(linear, powers, alpha_s)


def _require_supported(process: Process, subprocess: Subprocess) -> None:
    lines = " and ".join(process.lines)
    if not 2 <= len(subprocess.flavours[0]) - 2 <= MOST_FINAL_PARTICLES:
        raise InputError(
            f"{lines}: madgraph.scan: amplitudes makes 2 to {MOST_FINAL_PARTICLES} final "
            "particles. Change the process, or set madgraph.scan to reweight."
        )
    insertions: list[int] = []
    for call in subprocess.calls:
        widths = [call.width] if isinstance(call, Vertex) else []
        for name in filter(None, [call.mass, *widths]):
            if process.parameters.varies(name):
                raise InputError(
                    f"In {lines}, {name} depends on a coefficient, so the cross section is not a "
                    "parabola. Use a model or an input scheme in which masses and widths are fixed."
                )
        if isinstance(call, Vertex):
            own = any(map(process.parameters.varies, call.couplings))
            insertions.append(own + sum(insertions[index] for index in call.inputs))
        else:
            insertions.append(0)
    if max(insertions) > 1:
        raise InputError(
            f"{lines} has diagrams with two operators, so the cross section is not a parabola. "
            + ONE_INSERTION
        )
