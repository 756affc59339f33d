"""Noticing that the few updates which a rule fails to explain all come from one class of steps."""

from collections.abc import Iterator

import numpy as np

from tdlab.envs.world import Flags, Ints
from tdlab.watching.findings import Finding
from tdlab.watching.run import Run
from tdlab.watching.wording import short

MIN_FAILURES = 3
MIN_SHARE_IN_CLASS = 0.9


def find_unexplained_class(run: Run, confirmed: Ints, failed: Ints) -> tuple[Finding, ...]:
    """Return a warning if one class has nearly all the failures, and most of its updates fail.

    `confirmed` and `failed` have the step of each tested update.
    """
    if len(failed) < MIN_FAILURES:
        return ()
    for is_in_class, which in _classes(run, int(np.sort(failed)[len(failed) // 2])):
        failures = failed[is_in_class[failed]]
        total = len(failures) + int(is_in_class[confirmed].sum())
        if len(failures) >= MIN_SHARE_IN_CLASS * len(failed) and len(failures) > total / 2:
            message = (
                f"{len(failures):,} of the {total:,} updates after steps {which} do not fit the method. "
                "Unless you treat those steps differently on purpose, check the code that handles them."
            )
            step = int(failures.min())
            line = next(filter(None, (table.lines[step] for table in run.tables)), None)
            return (Finding("warning", "unexplained-updates", message, step, line),)
    return ()


def _classes(run: Run, example: int) -> Iterator[tuple[Flags, str]]:
    """Yield the classes of steps that a program might treat apart. `example` is a step that failed."""
    steps = run.steps

    def name(key: tuple[object, ...]) -> str:
        return ", ".join(map(str, key))

    yield steps.terminated, "that end an episode"
    yield np.roll(steps.is_last, 1) | (np.arange(len(steps)) == 0), "that begin an episode"
    reward = steps.reward[example]
    yield steps.reward == reward, f"with a reward of {short(reward)}"
    yield steps.state == steps.next_state, "that stay in the same state"
    action = steps.action[example]
    yield steps.action == action, f"with action {name(run.actions[action])}"
    for states, preposition in ((steps.state, "from"), (steps.next_state, "into")):
        yield states == states[example], f"{preposition} state {name(run.states[states[example]])}"
