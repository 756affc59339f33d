"""Searching a program's text, mainly for the line to show with a finding."""

import ast
import linecache
import re
from collections.abc import Iterable, Iterator

from tdlab.watching.recording.names import suggests_estimates
from tdlab.watching.recording.source import tree_of
from tdlab.watching.run import SourceLine

_RANDOM_NUMBERS = {"random", "rand", "randn", "uniform", "random_sample", "binomial"}
_TABLE_MAKERS = {"zeros", "ones", "full", "defaultdict", "dict"}
_ACTION_CHOICES = {"sample", "randint", "integers", "choice", "randrange", "argmax", "argmin", "max", "min"}


class Source:
    """The syntax trees of a program's files or cells. Each search gives None if it finds nothing."""

    def __init__(self, files: Iterable[str]) -> None:
        self.trees = {file: tree_of(file) for file in files}
        self._file_of = {node: file for file, tree in self.trees.items() for node in in_order(tree)}

    def nodes[T](self, kind: type[T]) -> list[T]:
        """Return the nodes of one kind, in the order of the text."""
        return [node for node in self._file_of if isinstance(node, kind)]

    def line_of(self, node: ast.expr | ast.stmt) -> SourceLine:
        """Return the line that holds a node. If it runs over several, they are joined."""
        file = self._file_of[node]
        lines = linecache.getlines(file)[node.lineno - 1 : node.end_lineno]
        return SourceLine(file, node.lineno, " ".join(line.strip().removesuffix("\\") for line in lines))

    def name_like(self, pattern: str) -> str | None:
        """Return the first variable or attribute whose name, in lower case, matches this pattern."""
        names = map(name_of, self.nodes(ast.expr))
        return next((name for name in names if name and re.fullmatch(pattern, name.lower())), None)

    def assignments_to(self, variable: str) -> list[ast.Assign | ast.AnnAssign | ast.AugAssign]:
        """Return the statements that assign to a variable. `self.Q` and `agent.Q` are taken to be one."""
        name = variable.rpartition(".")[2]
        return [
            node
            for node in self._file_of
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and name in assigned_names(node)
        ]

    def line_that_makes(self, table: str, update: SourceLine | None) -> SourceLine | None:
        """Return where a table is made: the last such line before its update, or else the first of all."""
        statements = [
            node
            for node in self.assignments_to(table)
            if not isinstance(node, ast.AugAssign) and not isinstance(node.value, ast.Name | ast.Constant)
        ]
        if not statements:
            return None
        earlier = [
            node
            for node in statements
            if update and self._file_of[node] == update.file and node.lineno < update.number
        ]
        statement = earlier[-1] if earlier else statements[0]
        for function in self.nodes(ast.FunctionDef):
            last = function.body[-1]
            is_made_there = isinstance(last, ast.Return) and not isinstance(last.value, ast.Name | ast.Tuple)
            if function.name == called_name(statement.value) and is_made_there:
                return self.line_of(last)
        return self.line_of(statement)

    def table_made_with_each_reset(self) -> tuple[str, SourceLine] | None:
        """Return the name and the line of estimates that the loop over episodes both makes and uses."""
        loops: list[ast.For | ast.While] = [*self.nodes(ast.For), *self.nodes(ast.While)]
        for loop in loops:
            inside = list(ast.walk(loop))
            reset_count = sum(called_name(node) == "reset" for node in inside)
            statements = [statement for statement in loop.body if isinstance(statement, ast.Assign)]
            resets_here = any(called_name(node) == "reset" for each in statements for node in ast.walk(each))
            if reset_count != 1 or not resets_here:
                continue
            indexed = {name_of(node.value) for node in inside if isinstance(node, ast.Subscript)}
            for statement in statements:
                is_new = called_name(statement.value) in _TABLE_MAKERS or isinstance(
                    statement.value, ast.Dict
                )
                for name in assigned_names(statement):
                    if is_new and name in indexed and suggests_estimates(name):
                        return name, self.line_of(statement)
        return None

    def line_that_sets(self, parameter: str) -> SourceLine | None:
        """Return the last line that works out a parameter's value, or else the first that assigns it."""
        statements = self.assignments_to(parameter)
        formulas = [
            node
            for node in statements
            if isinstance(node, ast.AugAssign) or isinstance(node.value, ast.BinOp | ast.Call | ast.IfExp)
        ]
        best = formulas[-1:] or statements
        return self.line_of(best[0]) if best else None

    def line_that_calls(self, *functions: str) -> SourceLine | None:
        calls = [call for call in self.nodes(ast.Call) if called_name(call) in functions]
        return self.line_of(calls[0]) if calls else None

    def line_that_explores(self) -> SourceLine | None:
        """Return the test of an ε-greedy policy, such as `if random() < x`, whatever ε is called."""
        draws = {
            name
            for node in self.nodes(ast.Assign)
            if called_name(node.value) in _RANDOM_NUMBERS
            for name in assigned_names(node)
        }
        for node in self._file_of:
            if isinstance(node, ast.If | ast.IfExp):
                test = list(ast.walk(node.test))
                is_random = any(
                    called_name(part) in _RANDOM_NUMBERS or name_of(part) in draws for part in test
                )
                # Double learning tosses a coin to choose a table.
                is_coin = any(isinstance(part, ast.Constant) and part.value == 0.5 for part in test)
                chooses_action = any(called_name(part) in _ACTION_CHOICES for part in ast.walk(node))
                if is_random and chooses_action and not is_coin:
                    return self.line_of(node.test)
        return None


def name_of(node: ast.AST) -> str | None:
    """Return the name of a variable, an argument or an attribute, or None for any other node."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return name
    return None


def called_name(node: ast.AST | None) -> str | None:
    return name_of(node.func) if isinstance(node, ast.Call) else None


def assigned_names(statement: ast.Assign | ast.AnnAssign | ast.AugAssign) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    parts = [
        part for target in targets for part in (target.elts if isinstance(target, ast.Tuple) else [target])
    ]
    return list(filter(None, map(name_of, parts)))


def in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from in_order(child)
