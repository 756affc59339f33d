"""Judging the result of policy evaluation, value iteration or policy iteration against the exact answer."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tdlab.watching.findings import Finding


class PlanningVerdict(NamedTuple):
    agrees: bool  # If this is false and there are no findings, then `summary` says why tdlab cannot tell.
    summary: str  # These sentences say what was compared with what, and how close it was.
    findings: tuple[Finding, ...] = ()


def check_planning(env: Any, variables: Iterable[tuple[str, Any]]) -> PlanningVerdict | None:
    """Judge a program that has ended, or return None if it has no values or policy, or `env` has no model.

    Call this when no table was learned from steps. `variables` has the name and the value of the program's
    globals (with its functions, whose defaults may hold γ), of the last locals of its functions, and of
    what `--call` returned, as "result". Names may repeat. Tuples and the user's objects are looked into.
    """
    return None
