"""What a planning program's text shows: which variables hold results, and where γ is not passed on."""

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from tdlab.watching.diagnoses.source import Source, assigned_names, called_name, in_order, name_of
from tdlab.watching.recording.names import parameter_named
from tdlab.watching.run import SourceLine

SMALLEST_GAMMA = 0.5  # A smaller constant is more likely a probability or a threshold.


class Text(NamedTuple):
    returned: list[set[str]]  # Each set has the variables that receive the results of one call.
    returned_globals: set[str]  # These are the ones that are global.
    global_gammas: list[float]  # A variable holds only the last of these.
    chosen_numbers: set[float]  # The program chooses these as settings, so any of them may be a γ.
    global_defaults: set[float]  # Global code leaves these in place, perhaps on purpose.
    stray_gammas: dict[float, SourceLine]  # Each of these may be used in place of the declared γ.


def is_gamma(name: str | None) -> bool:
    return name not in (None, "y") and parameter_named(name) == "gamma"


def read_text(source: Source) -> Text:
    functions = {function.name: function for function in source.nodes(ast.FunctionDef)}
    top_level = [
        statement
        for tree in source.trees.values()
        for statement in tree.body
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef)
    ]
    global_results = _returned_in(top_level, functions)
    returned = [{"result"}, *global_results]
    for function in functions.values():
        returned += _returned_in(function.body, functions)

    stray: dict[float, SourceLine] = {}
    meant: set[float] = set()
    global_defaults = set()
    for caller, call in _calls_that_know_gamma(source):
        callee = functions.get(called_name(call) or "")
        if callee and (gammas := list(_own_gammas(callee, call))):
            stray |= dict.fromkeys(gammas, source.line_of(call))
            if caller:
                meant.update(_own_gammas(caller))
            else:
                global_defaults.update(gammas)
    for product in source.nodes(ast.BinOp):
        if isinstance(product.op, ast.Mult):
            stray |= dict.fromkeys(_numbers(product.left, product.right), source.line_of(product))
    global_gammas = [gamma for tree in source.trees.values() for gamma in _assigned_gammas(tree.body)]
    meant |= {*global_gammas, *_chosen_numbers(source)}
    stray = {gamma: line for gamma, line in stray.items() if gamma not in meant}
    return Text(returned, set().union(*global_results), global_gammas, meant, global_defaults, stray)


def _returned_in(statements: list[ast.stmt], functions: Container[str | None]) -> list[set[str]]:
    """Return the variables that receive the results of each call, less any that are assigned again."""
    groups: list[set[str]] = []
    for statement in statements:
        for node in in_order(statement):
            if isinstance(node, ast.Assign):
                names = set(assigned_names(node))
                groups = [group - names for group in groups]
                if called_name(node.value) in functions:
                    groups.append(names)
    return groups


def _numbers(*nodes: ast.AST | None) -> Iterator[float]:
    """Yield the value of each of these nodes that is a constant and could be γ."""
    for node in nodes:
        match node:
            case ast.Constant(int(value) | float(value)) if SMALLEST_GAMMA <= value <= 1:
                yield float(value)


def _assigned_gammas(statements: list[ast.stmt]) -> Iterator[float]:
    for statement in statements:
        if isinstance(statement, ast.Assign) and any(map(is_gamma, assigned_names(statement))):
            value = statement.value
            yield from _numbers(*(value.elts if isinstance(value, ast.Tuple) else [value]))


def _calls_that_know_gamma(source: Source) -> Iterator[tuple[ast.FunctionDef | None, ast.Call]]:
    """Yield each call that has a γ which it could pass on, after the function that makes it, if any does."""
    is_global = False
    for tree in source.trees.values():
        for statement in tree.body:
            if isinstance(statement, ast.Assign) and any(map(is_gamma, assigned_names(statement))):
                is_global = True
            elif is_global and not isinstance(statement, ast.FunctionDef | ast.ClassDef):
                yield from ((None, node) for node in ast.walk(statement) if isinstance(node, ast.Call))
    for function in source.nodes(ast.FunctionDef):
        if any(is_gamma(name_of(node)) for node in ast.walk(function)):
            yield from ((function, node) for node in ast.walk(function) if isinstance(node, ast.Call))


def _own_gammas(function: ast.FunctionDef, call: ast.Call | None = None) -> Iterator[float]:
    """Yield any γ that a function assigns for itself, or has as a default that the call leaves in place."""
    yield from _assigned_gammas(function.body)
    names = [argument.arg for argument in function.args.args if argument.arg != "self"]
    given = [*names[: len(call.args)], *(keyword.arg for keyword in call.keywords)] if call else []
    if call and (None in given or any(isinstance(argument, ast.Starred) for argument in call.args)):
        return
    for name, default in zip(reversed(names), reversed(function.args.defaults), strict=False):
        if is_gamma(name) and name not in given:
            yield from _numbers(default)


def _chosen_numbers(source: Source) -> Iterator[float]:
    """Yield the numbers that the program passes as arguments, or lists as settings to try."""
    own_functions = {function.name for function in source.nodes(ast.FunctionDef)}
    for call in source.nodes(ast.Call):
        yield from _numbers(*(keyword.value for keyword in call.keywords if is_gamma(keyword.arg)))
        if called_name(call) in own_functions:
            yield from _numbers(*call.args)
    sequences: list[ast.List | ast.Tuple] = [*source.nodes(ast.List), *source.nodes(ast.Tuple)]
    for sequence in sequences:
        numbers = list(_numbers(*sequence.elts))
        if len(set(numbers)) > 1:
            yield from numbers
