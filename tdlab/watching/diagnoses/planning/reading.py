"""Finding a planning program's values, policies and settings among its variables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Real
from types import FunctionType
from typing import Any

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.diagnoses.planning.text import is_gamma
from tdlab.watching.recording.names import suggests_estimates
from tdlab.watching.recording.tables import NotATableError, numbers_in, places_in
from tdlab.watching.recording.variables import constants_in, is_users_file, is_users_object

MAX_DEPTH = 2
LARGEST_THRESHOLD = 0.05  # A larger one is for something else, such as a score, and would excuse anything.
_THRESHOLD = re.compile(r"theta|θ|tol.*|.*thresh.*|eps(ilon)?|.*converg.*|small.*|precision|accuracy")
_VALUES = re.compile(r"result|.*value.*|(.*_)?[vq](_.*|star|opt|new|pi)?")
_POLICY = re.compile(r"result|.*polic.*|(.*_)?pi(_.*)?")


@dataclass
class Results:
    """What a program holds. Values have one number for each state, and policies have one for each action."""

    values: list[tuple[str, Floats]] = field(default_factory=list)
    all_zero: list[str] = field(default_factory=list)  # These name values that are left out of `values`.
    action_values: list[str] = field(default_factory=list)  # These name a Q, whose values are its maxima.
    policies: list[tuple[str, Floats]] = field(default_factory=list)
    gammas: list[float] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    constants: list[float] = field(default_factory=list)  # These are written in its functions.
    names: list[str] = field(default_factory=list)  # These are the names of its functions and classes.


def read_results(variables: Iterable[tuple[str, Any]], state_count: int, action_count: int) -> Results:
    results = Results()
    for name, value in _with_parts(variables, MAX_DEPTH):
        last_name = name.rpartition(".")[2].lower()
        if isinstance(value, FunctionType):
            _read_function(results, name, value)
        elif isinstance(value, Real):
            if is_gamma(last_name) and 0 < float(value) <= 1:
                results.gammas.append(float(value))
            if _THRESHOLD.fullmatch(last_name) and 0 < float(value) <= LARGEST_THRESHOLD:
                results.thresholds.append(float(value))
        elif (table := _by_state(value, state_count)) is not None:
            policy = _as_policy(table, action_count) if _POLICY.fullmatch(last_name) else None
            is_named_as_values = _VALUES.fullmatch(last_name) or suggests_estimates(last_name)
            if policy is not None:
                results.policies.append((name, policy))
            elif is_named_as_values and table.shape[1] in (1, action_count):
                if table.any():
                    results.values.append((name, table.max(axis=1)))
                elif table.shape[1] == 1:
                    results.all_zero.append(name)
                if table.shape[1] > 1:
                    results.action_values.append(name)
    return results


def _with_parts(variables: Iterable[tuple[str, Any]], depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in variables:
        yield name, value
        if depth and isinstance(value, tuple):
            yield from _with_parts(((name, part) for part in value), depth - 1)
        elif depth and is_users_object(value):
            attributes = getattr(value, "__dict__", {}).items()
            yield from _with_parts(((f"{name}.{key}", part) for key, part in attributes), depth - 1)


def _read_function(results: Results, name: str, function: FunctionType) -> None:
    if is_users_file(function.__code__.co_filename):
        results.names.append(name.lower())
        constants = [*constants_in(function.__code__), *(function.__defaults__ or ())]
        results.constants.extend(value for value in constants if isinstance(value, float) and 0 < value <= 1)


def _by_state(value: Any, state_count: int) -> Floats | None:
    """Return a table as an array with a row for each state, or None if it is not one."""
    try:
        numbers = numbers_in(value)
        if not numbers.size or numbers.size % state_count:
            return None
        places = places_in(value)
        in_order = sorted(range(len(places)), key=places.__getitem__)
    except NotATableError, TypeError:
        return None
    return numbers[in_order].reshape(state_count, -1)


def _as_policy(table: Floats, action_count: int) -> Floats | None:
    """Return the probability of each action, given either that or each state's action."""
    if table.shape[1] == 1 and np.isin(table, range(action_count)).all():
        return np.asarray(np.eye(action_count)[table[:, 0].astype(int)])
    sums = table.sum(axis=1)
    are_probabilities = table.min() >= 0 and sums.any() and np.all(np.isclose(sums, 1) | (sums == 0))
    return table if table.shape[1] == action_count and are_probabilities else None
