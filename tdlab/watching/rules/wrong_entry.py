"""Finding updates that go systematically to the wrong entry, in a method of any family.

Each misdirection says which entry the program would credit at each step. It is the program's mistake if the
changes make sense once the steps are read in that way.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Ints
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.rules.multistep import identify_misdirected
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.one_step.identifying import identify_at_entries
from tdlab.watching.rules.one_step.observations import changed_entries, own_entries
from tdlab.watching.rules.sums import entry_name
from tdlab.watching.run import Run

MIN_STRAYS = 5
MIN_SHARE = 0.95
MAX_DELAY = 32  # An n-step method rightly updates the entry of an earlier step.

WHOLE_ROW = Finding(
    "error",
    "whole-row-updated",
    "Each update changes every action's value in the state, so no action can come to look "
    "better than another. Index the table by the action as well as the state.",
)


class Misdirection(NamedTuple):
    finding: Finding
    state: Ints  # This and `action` give the entry that the program would update at each step.
    action: Ints


def identify_wrong_entry(run: Run, against: str | None) -> Identification | None:
    step, state, action = changed_entries(run)
    own_state, own_action = own_entries(run)
    is_stray = (state != own_state[step]) | (action != own_action[step])
    if is_stray.sum() < MIN_STRAYS:
        return None
    history = History(run, run.tables[0])
    misdirections = list(_misdirections(history))
    if len(run.tables) == 1:
        for finding, states, actions in misdirections:
            if found := identify_misdirected(history, states * history.width + actions, finding):
                return found

    # A one-step method's changes show their entries directly, even if its arithmetic is wrong as well.
    in_mid_episode = ~run.steps.is_last[step]
    if (is_stray & in_mid_episode).sum() < MIN_STRAYS:
        return None
    changes_per_step = np.bincount(step)[step].mean()
    if changes_per_step > 1.5:
        is_whole_row = (state == own_state[step]).mean() > MIN_SHARE
        if is_whole_row and changes_per_step > 0.75 * len(run.actions):
            return _one_step_method(run, Misdirection(WHOLE_ROW, own_state, own_action), is_stray, against)
        return None
    for misdirection in misdirections:
        is_there = (state == misdirection.state[step]) & (action == misdirection.action[step])
        would_show = ((misdirection.state != own_state) | (misdirection.action != own_action))[step]
        judged = (would_show | is_stray) & in_mid_episode & (step > 0)
        if is_there[judged].mean() > MIN_SHARE and not _is_only_late(run, is_stray & in_mid_episode):
            return _one_step_method(run, misdirection, is_there & is_stray, against)
    return None


def _one_step_method(
    run: Run, misdirection: Misdirection, is_evidence: Flags, against: str | None
) -> Identification:
    """Return the method that was meant, with an error at the first of the changes that are evidence."""
    step, state, action = changed_entries(run)
    own_state, own_action = own_entries(run)
    change = np.flatnonzero(is_evidence)[step[is_evidence].argmin()]
    at = int(step[change])
    table = int(change >= len(run.tables[0].changes))
    sums = (
        f"This step should update {entry_name(run, own_state[at], own_action[at], table)}, "
        f"but it changed {entry_name(run, state[change], action[change], table)}.",
    )
    finding = replace(misdirection.finding, step=at, line=run.tables[table].lines[at], sums=sums)
    meant = identify_at_entries(run, misdirection.state, misdirection.action, against)
    return replace(meant, errors=(finding,))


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


def _misdirections(history: History) -> Iterator[Misdirection]:
    run = history.run
    steps = run.steps
    state, action = own_entries(run)
    start = history.episode_start
    is_first = start == np.arange(len(steps))

    message = (
        "Every update goes to the episode's first state, so the state is never advanced. "
        "Set state = next_state at the end of each step."
    )
    yield Misdirection(Finding("error", "state-not-advanced", message), state[start], action)
    yield Misdirection(Finding("error", "state-not-advanced", message), np.full_like(state, state[0]), action)

    message = (
        "Each episode's first update goes to the state in which the last episode ended. "
        "Keep the state that reset() returns."
    )
    left_over = np.append(state[0], steps.next_state[:-1])
    yield Misdirection(
        Finding("error", "stale-first-state", message), np.where(is_first, left_over, state), action
    )

    message = (
        "Each update goes to the state that was reached, and not to the one that was left. "
        "Update or store the old state, and only then set state = next_state."
    )
    yield Misdirection(Finding("error", "wrong-entry", message), steps.next_state, action)
    if not run.tables[0].per_action:
        return
    next_action = _next_actions(history, steps.next_state)
    yield Misdirection(Finding("error", "wrong-entry", message), steps.next_state, next_action)

    greedy = history.past.rows(np.arange(len(steps)), state).argmax(axis=1)
    for actions, which in [
        (_next_actions(history, state), "next action"),
        (np.where(is_first, action, np.roll(action, 1)), "previous action"),
        (np.roll(action, 1), "previous action"),
        (action[start], "episode's first action"),
        (greedy, "greedy action"),
    ]:
        message = (
            f"Each update goes to the {which}, which gets the credit for what another action did. "
            "Update the entry of the action that was passed to step()."
        )
        yield Misdirection(Finding("error", "wrong-entry", message), state, actions)


def _next_actions(history: History, state: Ints) -> Ints:
    """Return the action after each step. The one after an episode's last step was never taken.

    So it is guessed from the changes to the row of `state`: the largest that no other step accounts for.
    """
    steps = history.steps
    action = np.roll(steps.action, -1)
    last = np.flatnonzero(steps.is_last)
    change = np.nan_to_num(
        np.abs(history.past.rows(last + 1, state[last]) - history.past.rows(last, state[last]))
    )
    credited = history.key(steps.episode, state * history.width + action)[~steps.is_last]
    row = history.key(steps.episode, state * history.width)[last, None] + np.arange(history.width)
    is_unaccounted = (change > 0) & ~np.isin(row, credited)
    action[last] = np.lexsort((change, is_unaccounted))[:, -1]
    return action
