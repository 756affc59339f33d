"""Checking that a rule which is marked @compilable follows the compiler's rules, before it first runs.

A short job never reaches the compiler, and meanwhile its arrays are memoryviews, for which `array == 3` is
simply False. Reading the rule's source catches such mistakes at once, with a message that names the line.
"""

import ast
import builtins
import inspect
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from tdlab import learning
from tdlab.compilable import is_compilable, non_negative, signed, unsigned
from tdlab.errors import MethodError

ALLOWED_FUNCTIONS = (abs, bool, enumerate, float, int, len, max, min, range, non_negative, signed, unsigned)
FORBIDDEN_SYNTAX: dict[type[ast.AST], str] = {
    ast.List: "makes a list",
    ast.ListComp: "makes a list",
    ast.Dict: "makes a dict",
    ast.DictComp: "makes a dict",
    ast.Set: "makes a set",
    ast.SetComp: "makes a set",
    ast.GeneratorExp: "makes a generator",
    ast.JoinedStr: "makes a string",
    ast.Lambda: "defines a function",
    ast.FunctionDef: "defines a function",
    ast.Slice: "slices an array",
    ast.Try: "catches an exception",
    ast.With: "uses a with statement",
    ast.Global: "changes a global variable",
}
UNKNOWN = object()


def check_rule(function: Callable[..., None], arguments: Sequence[object]) -> None:
    """Raise MethodError if the function breaks a rule. `arguments` are examples of what it is called with."""
    _check_function(function, arguments, checked=set())


def _check_function(function: Any, arguments: Sequence[object], checked: set[object]) -> None:
    if function in checked or function.__module__.startswith(learning.__name__):
        return
    checked.add(function)
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except OSError as error:
        raise MethodError(f"{function.__name__} is marked @compilable, so it must be in a file.") from error
    definition = ast.parse(source).body[0]
    assert isinstance(definition, ast.FunctionDef)
    names = [argument.arg for argument in definition.args.args]
    checker = _BodyChecker(function, dict(zip(names, arguments, strict=False)), checked)
    for statement in definition.body:
        checker.visit(statement)


class _BodyChecker(ast.NodeVisitor):
    """Visits one function's statements, knowing an example value for those variables that it can."""

    def __init__(self, function: Any, examples: Mapping[str, object], checked: set[object]) -> None:
        self._function = function
        self._examples = dict(examples)
        self._checked = checked

    def generic_visit(self, node: ast.AST) -> None:
        if type(node) in FORBIDDEN_SYNTAX:
            self._refuse(node, FORBIDDEN_SYNTAX[type(node)])
        if isinstance(getattr(node, "op", None), ast.Pow):
            self._refuse(node, "uses **, which rounds differently when compiled; multiply in a loop")
        is_operation = isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.AugAssign | ast.Attribute)
        if is_operation and any(
            isinstance(self._example(part), np.ndarray) for part in ast.iter_child_nodes(node)
        ):
            self._refuse(node, "works on a whole array; index it in a loop")
        super().generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.generic_visit(node)
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._examples[target.id] = self._example(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        callee: Any = self._example(node.func)
        arguments = [self._example(argument) for argument in node.args]
        if inspect.ismethod(callee) and is_compilable(type(callee.__self__)):
            _check_function(callee.__func__, [callee.__self__, *arguments], self._checked)
        elif inspect.isfunction(callee) and is_compilable(callee):
            _check_function(callee, arguments, self._checked)
        elif not _is_allowed_call(callee):
            self._refuse(node, f"calls {ast.unparse(node.func)}, which is not compilable")

    def _example(self, node: ast.AST) -> object:
        """Return an example of what a name or a chain of attributes stands for, or else UNKNOWN."""
        if isinstance(node, ast.Attribute):
            owner = self._example(node.value)
            return getattr(owner, node.attr, UNKNOWN) if isinstance(owner, tuple | ModuleType) else UNKNOWN
        if not isinstance(node, ast.Name):
            return UNKNOWN
        if node.id in self._function.__code__.co_varnames:
            return self._examples.get(node.id, UNKNOWN)
        return self._function.__globals__.get(node.id, getattr(builtins, node.id, UNKNOWN))

    def _refuse(self, node: ast.AST, fault: str) -> NoReturn:
        code = self._function.__code__
        line = code.co_firstlineno + getattr(node, "lineno", 1) - 1
        raise MethodError(
            f"{self._function.__name__} is marked @compilable, but {Path(code.co_filename).name} line {line} "
            f"{fault}. Change that, or remove the decorator and it runs as ordinary Python."
        )


def _is_allowed_call(callee: Any) -> bool:
    """Return whether compiled code can call this. What cannot be worked out here is left to the compiler."""
    if callee is UNKNOWN or callee in ALLOWED_FUNCTIONS:
        return True
    is_named_tuple = isinstance(callee, type) and hasattr(callee, "_fields")
    is_ctypes_function = hasattr(callee, "argtypes")
    is_from_math = getattr(callee, "__module__", None) == math.__name__
    rounds_differently = callee is math.pow
    return is_named_tuple or is_ctypes_function or (is_from_math and not rounds_differently)
