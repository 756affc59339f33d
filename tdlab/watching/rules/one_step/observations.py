"""Everything that a one-step update could have been made from, with a row for each update."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.rules.past_values import PastValues
from tdlab.watching.rules.step_sizes import Updates, counts_so_far, tolerance_of
from tdlab.watching.run import Run

UNKNOWN = -1


@dataclass(frozen=True)
class Observations:
    step: Ints
    table: Ints  # This is the index of the table that was updated.
    state: Ints
    action: Ints
    visits: Ints  # This counts the entry's updates so far.
    old: Floats
    new: Floats
    reward: Floats
    next_row: Floats  # These are the estimates of the next state, with a column for each action.
    next_action: Ints  # This is UNKNOWN if no step followed.
    is_ever_taken: Flags  # This shows which of the next state's actions are taken anywhere in the run.
    other_old: Floats  # This and the next come from the table that was not updated, in double learning.
    other_next_row: Floats
    is_terminal: Flags
    is_testable: Flags  # Conventions differ at a time limit, and an evaluation episode updates nothing.

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: slice | Ints | Flags) -> Observations:
        return Observations(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def has_changed(self) -> Flags:
        return np.not_equal(self.new, self.old)

    @cached_property
    def slack(self) -> Floats:
        """How far a new value may be from the exact one, through rounding alone."""
        finite_row = np.nan_to_num(self.next_row, posinf=0, neginf=0)
        size = np.abs(self.old) + np.abs(self.new) + np.abs(self.reward) + np.abs(finite_row).mean(axis=1)
        slack: Floats = tolerance_of(self.new) * size
        return slack

    def towards(self, target: Floats) -> Updates:
        entry = self.state + self.table * (self.state.max() + 1)  # Each table has its own counts.
        target = np.where(self.is_testable, target, np.nan)
        return Updates(self.step, entry, self.action, self.old, self.new, target)


def own_entries(run: Run) -> tuple[Ints, Ints]:
    """Return the row and the column of the entry that each step should update."""
    steps = run.steps
    return steps.state, steps.action if run.tables[0].per_action else np.zeros_like(steps.action)


def changed_entries(run: Run) -> tuple[Ints, Ints, Ints]:
    """Return the step, the state and the action of each change to any table."""
    changes = [table.changes for table in run.tables]
    return (
        np.concatenate([each.step for each in changes]),
        np.concatenate([each.state for each in changes]),
        np.concatenate([each.action for each in changes]),
    )


def observe(run: Run, state: Ints, action: Ints, is_delayed: bool = False) -> Observations:
    """Return what happened to the given entry at each step.

    If `is_delayed`, each update is looked for after the following step, unless the episode has ended.
    """
    steps = run.steps
    step = np.arange(len(steps))
    seen = step + (is_delayed & ~steps.is_last)
    histories = [PastValues(table, len(steps)) for table in run.tables]
    old = np.array([history.at(seen, state * history.width + action) for history in histories])
    new = np.array([history.at(seen + 1, state * history.width + action) for history in histories])
    next_rows = np.array([history.rows(seen, steps.next_state) for history in histories])
    has_changed = new != old
    table = has_changed.argmax(axis=0)
    other = len(histories) - 1 - table

    is_cut = (steps.is_last | steps.truncated | (seen >= len(steps) - 1)) & ~steps.terminated
    changes_in_episode = np.bincount(steps.episode, weights=has_changed.any(axis=0))
    is_testable = ~is_cut & (changes_in_episode[steps.episode] > 0)
    if len(histories) > 1:  # If neither table changed, we cannot know whose turn it was.
        is_testable &= has_changed.any(axis=0)
    ends = is_testable & steps.terminated
    if np.array_equal(new[table, step][ends], steps.reward[ends]):  # Some simply store the last reward.
        is_testable &= ~ends
    if is_delayed:  # An episode's last two updates are seen together.
        is_testable &= ~steps.is_last[np.minimum(seen, len(steps) - 1)] | steps.is_last
        is_testable &= ~(steps.is_last & (state == np.roll(state, 1)))

    is_taken = np.zeros(run.tables[0].first.shape, bool)
    is_taken[own_entries(run)] = True
    has_no_error = steps.reward + np.where(steps.terminated, 0, next_rows[0].max(axis=1)) == old[0]
    is_training = _training_episodes(steps.episode, changes_in_episode > 0, has_no_error)[steps.episode]
    entry = (state * len(run.actions) + action) * len(histories) + table
    return Observations(
        step=step,
        table=table,
        state=state,
        action=action,
        visits=counts_so_far(np.where(is_training, entry, UNKNOWN)),
        old=old[table, step],
        new=new[table, step],
        reward=steps.reward,
        next_row=next_rows[table, step],
        next_action=np.append(np.where(steps.is_last[:-1], UNKNOWN, steps.action[1:]), UNKNOWN),
        is_ever_taken=is_taken[steps.next_state],
        other_old=old[other, step],
        other_next_row=next_rows[other, step],
        is_terminal=steps.terminated,
        is_testable=is_testable,
    )[is_training]


def _training_episodes(episode: Ints, has_changes: Flags, has_no_error: Flags) -> Flags:
    """Return whether each episode was for training. One with nothing to learn counts as the last did."""
    is_clear = has_changes | (np.bincount(episode, weights=~has_no_error) > 0)
    latest_clear = np.maximum.accumulate(np.where(is_clear, np.arange(len(is_clear)), UNKNOWN))
    is_training: Flags = (latest_clear == UNKNOWN) | has_changes[latest_clear]
    return is_training
