"""Finding updates that go systematically to the wrong entry, whatever their arithmetic."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Ints
from tdlab.watching.findings import Finding
from tdlab.watching.rules.one_step.formulas import entry_name
from tdlab.watching.rules.one_step.observations import History, own_entries
from tdlab.watching.run import Run

MIN_STRAYS = 5
MIN_SHARE = 0.95
MAX_DELAY = 32  # An n-step method rightly updates the entry of an earlier step.


class Misdirection(NamedTuple):
    kind: str
    message: str
    state: Ints  # This and `action` give the entry that the program would update at each step.
    action: Ints


def changed_entries(run: Run) -> tuple[Ints, Ints, Ints]:
    """Return the step, the state and the action of each change to any table."""
    changes = [table.changes for table in run.tables]
    return (
        np.concatenate([each.step for each in changes]),
        np.concatenate([each.state for each in changes]),
        np.concatenate([each.action for each in changes]),
    )


def find_wrong_entry(run: Run) -> tuple[Finding, Misdirection] | None:
    step, state, action = changed_entries(run)
    own_state, own_action = own_entries(run)
    is_stray = (state != own_state[step]) | (action != own_action[step])
    in_mid_episode = ~run.steps.is_last[step]
    if (is_stray & in_mid_episode).sum() < MIN_STRAYS:
        return None

    def finding(misdirection: Misdirection, is_evidence: Flags) -> tuple[Finding, Misdirection]:
        change = np.flatnonzero(is_evidence)[step[is_evidence].argmin()]
        at = int(step[change])
        table = int(change >= len(run.tables[0].changes))
        sums = (
            f"This step should update {entry_name(run, own_state[at], own_action[at], table)}, "
            f"but it changed {entry_name(run, state[change], action[change], table)}.",
        )
        line = run.tables[table].lines[at]
        return Finding("error", misdirection.kind, misdirection.message, at, line, sums), misdirection

    changes_at_step = np.bincount(step)[step]
    if changes_at_step.mean() > 1.5:
        is_whole_row = (state == own_state[step]).mean() > MIN_SHARE
        if is_whole_row and changes_at_step.mean() > 0.75 * len(run.actions):
            message = (
                "Each update changes every action's value in the state, so no action can come to look "
                "better than another. Index the table by the action as well as the state."
            )
            return finding(Misdirection("whole-row-updated", message, own_state, own_action), is_stray)
        return None

    for misdirection in _misdirections(run):
        is_there = (state == misdirection.state[step]) & (action == misdirection.action[step])
        would_show = ((misdirection.state != own_state) | (misdirection.action != own_action))[step]
        judged = (would_show | is_stray) & in_mid_episode & (step > 0)
        if is_there[judged].mean() > MIN_SHARE and not _is_only_late(run, is_stray & in_mid_episode):
            return finding(misdirection, is_there & is_stray)
    return None


def _is_only_late(run: Run, is_stray: Flags) -> bool:
    """Return whether the stray changes are to the entry of the step some fixed number of steps before."""
    step, state, action = (values[is_stray] for values in changed_entries(run))
    own_state, own_action = own_entries(run)
    episode = run.steps.episode
    for delay in range(1, MAX_DELAY):
        earlier = np.maximum(step - delay, 0)
        is_late = (state == own_state[earlier]) & (action == own_action[earlier])
        if (is_late & (episode[earlier] == episode[step])).mean() > MIN_SHARE:
            return True
    return False


def _misdirections(run: Run) -> Iterator[Misdirection]:
    steps = run.steps
    state, action = own_entries(run)
    start = np.searchsorted(steps.episode, steps.episode)
    is_first = start == np.arange(len(steps))

    message = (
        "Every update goes to the episode's first state, so the state is never advanced. "
        "Set state = next_state at the end of each step."
    )
    yield Misdirection("state-not-advanced", message, state[start], action)
    yield Misdirection("state-not-advanced", message, np.full_like(state, state[0]), action)

    message = (
        "Each episode's first update goes to the state in which the last episode ended. "
        "Keep the state that reset() returns."
    )
    left_over = np.append(state[0], steps.next_state[:-1])
    yield Misdirection("stale-first-state", message, np.where(is_first, left_over, state), action)

    message = (
        "Each update goes to the state that was reached, and not to the one that was left. "
        "Update the old state's entry, and only then set state = next_state."
    )
    next_action = np.where(steps.is_last, action, np.roll(action, -1))
    yield Misdirection("wrong-entry", message, steps.next_state, action)
    if not run.tables[0].per_action:
        return
    yield Misdirection("wrong-entry", message, steps.next_state, next_action)

    greedy = History(run.tables[0], len(steps)).rows(np.arange(len(steps)), state).argmax(axis=1)
    for actions, which in [
        (next_action, "next action"),
        (np.where(is_first, action, np.roll(action, 1)), "previous action"),
        (action[start], "episode's first action"),
        (greedy, "greedy action"),
    ]:
        message = (
            f"Each update goes to the {which}, which gets the credit for what another action did. "
            "Update the entry of the action that was passed to step()."
        )
        yield Misdirection("wrong-entry", message, state, actions)
