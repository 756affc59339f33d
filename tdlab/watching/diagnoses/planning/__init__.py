"""Judging the result of policy evaluation, value iteration or policy iteration against the exact answer."""

from collections.abc import Iterable, Iterator
from typing import Any

from tdlab.watching.diagnoses.model import world_of_table
from tdlab.watching.diagnoses.planning.backups import outcomes_of
from tdlab.watching.diagnoses.planning.judging import Judge, PlanningVerdict
from tdlab.watching.diagnoses.planning.reading import read_results
from tdlab.watching.diagnoses.planning.text import read_text
from tdlab.watching.diagnoses.source import Source

__all__ = ["PlanningVerdict", "check_planning"]


def check_planning(
    env: Any, variables: Iterable[tuple[str, Any]], files: Iterable[str]
) -> PlanningVerdict | None:
    """Judge a program that has ended, or return None if it has no values or policy, or `env` has no model.

    Call this when no table was learned from steps. `variables` has the name and the value of the program's
    globals, of the last locals of its functions, and of what `--call` returned, as "result". Names may
    repeat. Tuples and the user's objects are looked into. `files` name the program's text, for `linecache`.
    """
    world = world_of_table(env)
    if world is None:
        return None
    outcomes = outcomes_of(env.unwrapped.P)
    state_count, action_count, _ = outcomes.reward.shape
    text = read_text(Source(files))
    results = read_results(_without_shadowed(variables, text.returned_globals), state_count, action_count)
    if not (results.values or results.policies):
        return None
    return Judge(world, outcomes, results, text).verdict()


def _without_shadowed(variables: Iterable[tuple[str, Any]], names: set[str]) -> Iterator[tuple[str, Any]]:
    """Leave out any local variable with one of these names. The global one, which comes first, is final."""
    seen = set()
    for name, value in variables:
        if name not in names or name not in seen:
            yield name, value
        seen.add(name)
