"""The language of cuts and features, such as `mass(muon1, muon2) > 200`. GeV and radians.

The text is parsed into a tree, of which only the nodes listed here are accepted. It is never run.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import pairwise
from typing import NoReturn

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.kinematics import (
    delta_r_squared,
    invariant_mass,
    rapidity,
    to_collider,
    wrap_angle,
)

LONGEST_TEXT = 300
ALL = "all"
PROPERTIES = ("pt", "eta", "phi", "e", "px", "py", "pz", "charge")
OF_A_SUM = ("mass", "pt", "rapidity", "recoil_mass")
OF_TWO = ("delta_r", "delta_phi")
FUNCTIONS = (*OF_A_SUM, *OF_TWO, "count", "abs")
OPERATORS: dict[type, Callable[[Array, Array], Array]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: lambda a, b: (a < b) | (a > b),  # like the others, it fails on an undefined value
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}


@dataclass(frozen=True)
class Particle:
    """One object of each event, or a sum of several."""

    momentum_gev: Array  # (E px py pz, events)
    charge: Array

    def __add__(self, other: Particle) -> Particle:
        return Particle(self.momentum_gev + other.momentum_gev, self.charge + other.charge)

    def get(self, name: str) -> Array:
        if name == "charge":
            return self.charge
        if name in ("pt", "eta", "phi"):
            return to_collider(self.momentum_gev[1:].T)[("pt", "eta", "phi").index(name)]
        return self.momentum_gev[("e", "px", "py", "pz").index(name)]


@dataclass(frozen=True)
class Scope:
    """What the names in an expression stand for. `all` sums the objects but for `missing`."""

    objects: Mapping[str, Particle]
    counts: Mapping[str, Array] = field(default_factory=dict)  # by kind: photon, muon, muon-
    columns: Mapping[str, Array] = field(default_factory=dict)
    sqrt_s_gev: float | None = None

    def particle(self, name: str) -> Particle:
        if name == ALL and ALL not in self.objects:
            seen = [x for key, x in self.objects.items() if not key.startswith("missing")]
            return reduce(operator.add, seen)
        return self.objects["missing1" if name == "missing" else name]


def object_names(kinds: Sequence[str]) -> list[str]:
    """Objects are numbered by kind, whatever their charge.

    >>> object_names(["muon-", "photon", "muon+"])
    ['muon1', 'photon1', 'muon2']
    """
    plain = [kind.rstrip("+-") for kind in kinds]
    return [f"{kind}{plain[: index + 1].count(kind)}" for index, kind in enumerate(plain)]


@dataclass(frozen=True)
class Expression:
    """Made by `parse`. It says which names it uses, so that they can be checked before any job."""

    text: str
    tree: ast.expr
    objects: set[str] = field(default_factory=set)
    counted: set[str] = field(default_factory=set)
    columns: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)

    @property
    def is_cut(self) -> bool:
        return _is_condition(self.tree)

    def require_names(self, objects: Collection[str], kinds: Collection[str]) -> None:
        known = [*objects, ALL]
        if "missing1" in objects:
            known.append("missing")
        if unknown := sorted(self.objects - set(known)):
            _refuse(self.text, f"there is no object {unknown[0]}. There are {', '.join(known)}")
        if unknown := sorted(self.counted - set(kinds)):
            _refuse(self.text, f"{unknown[0]} cannot be counted. The kinds are {', '.join(kinds)}")

    def evaluate(self, scope: Scope) -> Array:
        """A value for each event. A comparison with an undefined value, such as 0 / 0, fails.

        >>> muon = Particle(np.array([[50.0], [30], [40], [0]]), np.array([-1]))
        >>> parse("muon1.pt > 20 and muon1.charge < 0").evaluate(Scope({"muon1": muon}))
        array([ True])
        """
        if lacking := sorted(self.columns - set(scope.columns)):
            _refuse(self.text, f"the events have no column {lacking[0]}. Check its spelling")
        if "recoil_mass" in self.functions and scope.sqrt_s_gev is None:
            _refuse(self.text, "recoil_mass needs lepton beams of a known energy")
        with np.errstate(all="ignore"):
            return _evaluate(self.tree, scope)


@cache
def parse(text: str) -> Expression:
    if len(text) > LONGEST_TEXT:
        _refuse(text[:40] + "...", f"it is longer than {LONGEST_TEXT} characters. Split it")
    # Python's parser would stumble over the sign in count(muon-).
    quoted = re.sub(r"\bcount\(\s*(\w+[+-]?)\s*\)", r'count("\1")', text.strip())
    try:
        tree = ast.parse(quoted.replace("&&", " and ").replace("||", " or "), mode="eval").body
    except SyntaxError, ValueError:
        _refuse(text, "it cannot be read. Write it like muon1.pt > 20, with no unit")
    expression = Expression(text, tree)
    _check(tree, expression)
    if not (expression.objects or expression.counted or expression.columns):
        _refuse(text, "it does not depend on the event. Name an object or a column")
    return expression


def parse_cut(text: str) -> Expression:
    expression = parse(text)
    if not expression.is_cut:
        _refuse(text, "a cut must compare something, as in muon1.pt > 20")
    return expression


def _refuse(text: str, problem: str) -> NoReturn:
    raise InputError(f"in '{text}', {problem}.")


def _is_condition(node: ast.expr) -> bool:
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return is_negation or isinstance(node, ast.Compare | ast.BoolOp)


def _check(node: ast.expr, found: Expression) -> None:
    """Refuse what the language lacks, and note the names that are used."""
    children: Sequence[ast.expr] = []
    match node:
        case ast.Constant(value=int() | float()):
            pass
        case ast.Name(id=column):
            found.columns.add(column)
        case ast.Attribute(value=ast.Name(id=name), attr=attribute):
            if attribute not in PROPERTIES:
                _refuse(found.text, f"objects have {', '.join(PROPERTIES)}, but no {attribute}")
            found.objects.add(name)
        case ast.Call(func=ast.Name(id="count"), args=[ast.Constant(value=str(kind))]):
            found.counted.add(kind)
        case ast.Call(func=ast.Name(id="abs"), args=[_] as children, keywords=[]):
            pass
        case ast.Call(func=ast.Name(id=function), args=arguments, keywords=[]):
            if function not in FUNCTIONS:
                _refuse(found.text, f"{function} is none of the functions {', '.join(FUNCTIONS)}")
            names = [argument.id for argument in arguments if isinstance(argument, ast.Name)]
            takes_them = function in OF_A_SUM or (function in OF_TWO and len(names) == 2)
            if not (names and takes_them and len(set(names)) == len(arguments)):
                example = "mass(muon1, muon2), delta_r(muon1, photon1) or count(photon)"
                _refuse(found.text, f"{function} has the wrong arguments. Write it like {example}")
            found.objects.update(names)
            found.functions.add(function)
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd(), operand=operand):
            children = [operand]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            children = [left, right]
        case ast.Compare(left=left, ops=ops) if all(type(op) in OPERATORS for op in ops):
            children = [left, *node.comparators]
        case ast.BoolOp(values=children):
            pass
        case _:
            allowed = "numbers, names, + - * / **, comparisons, and, or, not"
            _refuse(found.text, f"'{ast.unparse(node)}' is not allowed. Use {allowed}")
    for child in children:
        _check(child, found)


def _evaluate(node: ast.expr, scope: Scope) -> Array:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return np.array(float(number))
        case ast.Name(id=column):
            return scope.columns[column].astype(np.float64)
        case ast.Attribute(value=ast.Name(id=name), attr=attribute):
            return scope.particle(name).get(attribute).astype(np.float64)
        case ast.Call(func=ast.Name(id="count"), args=[ast.Constant(value=str(kind))]):
            return scope.counts[kind].astype(np.float64)
        case ast.Call(func=ast.Name(id="abs"), args=[argument]):
            return np.abs(_evaluate(argument, scope))
        case ast.Call(func=ast.Name(id=function), args=arguments):
            particles = [scope.particle(ast.unparse(argument)) for argument in arguments]
            return _call(function, particles, scope)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return np.logical_not(_evaluate(operand, scope))
        case ast.UnaryOp(op=op, operand=operand):
            return (-1.0 if isinstance(op, ast.USub) else 1.0) * _evaluate(operand, scope)
        case ast.BinOp(left=left, op=op, right=right):
            return OPERATORS[type(op)](1.0 * _evaluate(left, scope), 1.0 * _evaluate(right, scope))
        case ast.BoolOp(op=op, values=values):
            return reduce(OPERATORS[type(op)], [_evaluate(value, scope) for value in values])
    assert isinstance(node, ast.Compare)
    sides = pairwise(_evaluate(side, scope) for side in [node.left, *node.comparators])
    results = [OPERATORS[type(op)](*pair) for op, pair in zip(node.ops, sides, strict=True)]
    return reduce(np.logical_and, results)


def _call(function: str, particles: Sequence[Particle], scope: Scope) -> Array:
    if function in OF_TWO:
        first, second = particles
        delta_phi = wrap_angle(first.get("phi") - second.get("phi"))
        if function == "delta_phi":  # signed, so that CP-odd effects can be seen
            return delta_phi
        return np.sqrt(delta_r_squared(first.get("eta") - second.get("eta"), delta_phi))
    total = reduce(operator.add, particles)
    momentum = total.momentum_gev.astype(np.float64)
    if function == "pt":
        return total.get("pt")
    if function == "rapidity":
        return rapidity(momentum)
    if function == "recoil_mass":
        return invariant_mass(np.array([scope.sqrt_s_gev, 0, 0, 0])[:, None] - momentum)
    return invariant_mass(momentum)
