"""Reading a program's source, to choose between explanations that give the same numbers.

A bracket that leaves α off the reward has the same effect as multiplying every reward by 1/α on purpose.
"""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import replace

from tdlab.watching.diagnoses.source import Source
from tdlab.watching.findings import Finding
from tdlab.watching.run import Run

_REWARD = re.compile(r"(r|rew|rwd|rewards?)(_?\w)?(\[.*\])?", re.IGNORECASE)
_REWARD_WRAPPER = r"rewardwrapper|(transform|clip|normalize)reward"
_NAME_OF_SCALE = re.compile(r"scal|mult|reward", re.IGNORECASE)
_NEXT_ACTION = r"(next|new)_?a(ction)?|a(ction)?_?(2|next|prime)"

type Sign = Callable[[Run, ast.AST], bool]  # It says whether a piece of the source shows some mistake.


def mistake_or_shaping(run: Run, finding: Finding, sign: Sign | None, scale: float | None) -> Finding | None:
    """Weigh a mistake against shaped rewards that would give the same numbers.

    `scale` is what that shaping would multiply every reward by, if it is so simple.
    Return the error if the source shows only the mistake, None if it shows only shaping, or else a warning.
    """
    source = Source(run.files)
    nodes = source.nodes(ast.AST)
    shows_mistake = sign is not None and any(sign(run, node) for node in nodes)
    shows_shaping = bool(source.name_like(_REWARD_WRAPPER)) or any(
        _changes_reward(node, scale) for node in nodes
    )
    if shows_mistake != shows_shaping:
        return finding if shows_mistake else None
    message = (
        "It learns from other rewards than the environment's. If you change them on purpose, all is well. "
        f"If not, this mistake gives the same numbers. {finding.message}"
    )
    return replace(finding, severity="warning", message=message)


def names_a_next_action(run: Run) -> bool:
    """Return whether the source has a variable for the next action, as SARSA does."""
    return bool(Source(run.files).name_like(_NEXT_ACTION))


def adds_bare_reward(run: Run, node: ast.AST) -> bool:
    """Return whether this is like `Q[s, a] += r + alpha * (...)`."""
    if not isinstance(node, ast.Assign | ast.AugAssign):
        return False
    terms = _terms(node.value)
    has_weighted_error = any(len(_terms(each)) > 1 for term in terms for each in _factors(term))
    has_discount = any(_is_gamma(run, each) for term in terms for each in _factors(term))
    return any(map(_is_reward, terms)) and has_weighted_error and not has_discount


def discounts_reward(run: Run, node: ast.AST) -> bool:
    """Return whether this is like `gamma * (r + ...)` or `gamma ** k * r`."""
    factors = _factors(node)
    has_reward = any(_is_reward(term) for each in factors for term in _terms(each))
    return has_reward and any(_is_gamma(run, each) for each in factors)


def omits_reward(run: Run, node: ast.AST) -> bool:
    """Return whether this is like `alpha * (gamma * ... - Q[s, a])` or `target = gamma * ...`."""
    sums: list[ast.AST]
    if isinstance(node, ast.Assign):
        sums = [node.value] if "target" in ast.unparse(node.targets[0]) else []
    else:
        sums = [each for each in _factors(node) if each is not node and len(_terms(each)) > 1]
    for each in sums:
        terms = [term for term in _terms(each) if not isinstance(term, ast.Constant)]
        if 0 < len(terms) <= 2 and any(_is_gamma(run, part) for part in _factors(terms[0])):
            return not any(map(_is_reward, terms))
    return False


def _changes_reward(node: ast.AST, scale: float | None) -> bool:
    """Return whether this gives the reward another value, chooses between it and another, or scales it."""
    match node:
        case ast.AugAssign(target=ast.Name() as target):
            return _is_reward(target) and not _is_reward(node.value)
        case ast.Assign(value=ast.Constant(value=0)):  # This usually starts a total.
            return False
        case ast.Assign(targets=[ast.Name() as target], value=ast.Constant() | ast.UnaryOp() | ast.IfExp()):
            return _is_reward(target)
        case ast.IfExp():
            return _is_reward(node.body) or _is_reward(node.orelse)
    factors = _factors(node)
    return any(map(_is_reward, factors)) and any(_is_scale(each, scale) for each in factors)


def _is_scale(node: ast.AST, scale: float | None) -> bool:
    """Return whether this is the scale or its inverse, or a variable that is named like a scale."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return scale is None or math.isclose(number, scale) or math.isclose(number * scale, 1)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return bool(_NAME_OF_SCALE.search(name)) and not _is_reward(node)
    return False


def _is_reward(node: ast.AST) -> bool:
    is_variable = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    return is_variable and bool(_REWARD.fullmatch(ast.unparse(node).removeprefix("self.")))


def _is_gamma(run: Run, node: ast.AST) -> bool:
    """Return whether this is a variable that holds γ, or a power of one."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        node = node.left
    names = {variable.name.rpartition(".")[2] for variable in run.declared_as("gamma")}
    return isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node).rpartition(".")[2] in names


def _terms(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return _terms(node.left) + _terms(node.right)
    return [node]


def _factors(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        return _factors(node.left) + _factors(node.right)
    return [node]
