"""Turning a stretch of a run's steps into recorded episodes that carry the program's table."""

from typing import Any

import numpy as np

from tdlab.envs.recording import Recording
from tdlab.envs.recording.program import NOT_RECORDED, RecordedProgram
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Flags, Floats, Ints
from tdlab.lab.saved_program import MAX_CHANGES, MAX_TEXT_LENGTH
from tdlab.options import LARGEST_NUMBER
from tdlab.watching.run import Changes, Run, SourceLine
from tdlab.watching.showing.worlds import ABSENT, Placing

MAX_LINE_LENGTH = MAX_TEXT_LENGTH // 2
# This much is shown after the start, or after a mistake. Trying the twin on more would be slow.
MAX_LATER_STEPS = 5_000
MAX_LATER_CHANGES = 30_000


class History:
    """A run in a world's numbering. Double learning is shown as the mean of its two tables."""

    def __init__(self, run: Run, placing: Placing, rewards: Floats | None, unseen: float) -> None:
        """`rewards` are any that the program shaped, and `unseen` stands for first values that are NaN."""
        self.run = run
        self.world = world = placing.world
        self.per_action = run.tables[0].per_action
        self.pair: Ints = placing.pair[run.steps.state, run.steps.action]
        self.next_state: Ints = placing.state[run.steps.next_state]
        self.reward = (
            run.steps.reward if rewards is None else np.where(np.isnan(rewards), run.steps.reward, rewards)
        )

        is_nonterminal = (placing.pair != ABSENT).any(axis=1)
        entry_of = (
            placing.pair if self.per_action else np.where(is_nonterminal, placing.state, ABSENT)[:, None]
        )
        first, changes = _mean_of_tables(run)
        first = np.nan_to_num(first, nan=unseen)
        is_shown = entry_of != ABSENT
        # An entry that the run knows nothing of starts as the others typically do.
        self.first = np.full(
            len(world.state_of if self.per_action else world.states), np.median(first[is_shown])
        )
        self.first[entry_of[is_shown]] = first[is_shown]

        is_kept = is_shown[changes.state, changes.action]
        self.change_step: Ints = changes.step[is_kept]
        self.change_entry: Ints = entry_of[changes.state, changes.action][is_kept]
        self.change_value: Floats = changes.new[is_kept]

    def stretch_from(self, start: int, must_reach: int = 0) -> range:
        """Return the steps from `start` that a lab can hold. They stop at an episode's end if they can.

        Steps that are taken from a terminal state cannot be drawn, so the first of those ends the stretch.
        """
        must_reach = max(start, must_reach)
        stop = min(len(self.pair), must_reach + MAX_LATER_STEPS)
        undrawable = np.flatnonzero(self.pair[start:stop] == ABSENT)
        if len(undrawable):
            stop = start + int(undrawable[0])
        first_change, later_change = np.searchsorted(self.change_step, [start, must_reach + 1])
        change_limit = min(first_change + MAX_CHANGES, later_change + MAX_LATER_CHANGES)
        if change_limit < len(self.change_step):
            stop = min(stop, int(self.change_step[change_limit]))
        whole = self.whole_episodes(range(start, stop))
        return whole if whole and whole.stop > must_reach else range(start, stop)

    def whole_episodes(self, stretch: range) -> range:
        """Return a stretch without the unfinished episode at its end."""
        last_steps = np.flatnonzero(self.run.steps.is_last[stretch.start : stretch.stop])
        return stretch[: last_steps.max(initial=-1) + 1]

    def recording(self, stretch: range, also_terminal: Flags | None = None, **by_step: Any) -> Recording:
        """Return a stretch as recorded episodes. `by_step` has further arrays for its RecordedProgram."""
        steps = self.run.steps
        part = slice(stretch.start, stretch.stop)
        ending = np.where(steps.is_last, CUT, GOES_ON)
        ending[stretch.stop - 1] = CUT
        ending[steps.terminated if also_terminal is None else steps.terminated | also_terminal] = TERMINAL

        earlier, later = np.searchsorted(self.change_step, [stretch.start, stretch.stop])
        first = self.first.copy()
        first[self.change_entry[:earlier]] = self.change_value[:earlier]
        values = self.change_value[earlier:later]
        lines, line = _numbered_lines(self.run, part)
        program = RecordedProgram(
            per_action=self.per_action,
            first=np.clip(np.nan_to_num(first), -LARGEST_NUMBER, LARGEST_NUMBER),
            is_single_precision=_is_single_precision(self.run.tables[0].changes.new),
            change_step=self.change_step[earlier:later] - stretch.start,
            change_entry=self.change_entry[earlier:later],
            change_value=values,
            lines=lines,
            line=line,
            **{name: array[part] for name, array in by_step.items()},
        )
        arrays = (self.pair[part], self.reward[part], self.next_state[part], ending[part])
        return Recording(self.world, *arrays, has_actions=True, program=program)


def _mean_of_tables(run: Run) -> tuple[Floats, Changes]:
    """Return the first values and the changes of the mean of the run's tables."""
    if len(run.tables) == 1:
        return run.tables[0].first, run.tables[0].changes
    values = np.array([table.first for table in run.tables])
    first = values.mean(axis=0)
    writes = sorted(
        (step, number, state, action, new)
        for number, changes in enumerate(table.changes for table in run.tables)
        for step, state, action, new in zip(
            *(array.tolist() for array in (changes.step, changes.state, changes.action, changes.new)),
            strict=True,
        )
    )
    means = np.zeros(len(writes))
    for index, (_, number, state, action, new) in enumerate(writes):
        values[number, state, action] = new
        means[index] = (values[0, state, action] + values[1, state, action]) / 2
    steps, _, states, actions = np.array([write[:-1] for write in writes], np.int64).reshape(-1, 4).T
    return first, Changes(steps, states, actions, np.full(len(means), np.nan), means)


def _is_single_precision(values: Floats) -> bool:
    with np.errstate(over="ignore"):
        return bool((values.astype(np.float32) == values).all())


def _numbered_lines(run: Run, part: slice) -> tuple[tuple[str, ...], Ints]:
    """Return the text of each line that wrote to a table, and the index of the one that did at each step."""
    by_step = [
        next(filter(None, lines), None)
        for lines in zip(*(table.lines[part] for table in run.tables), strict=True)
    ]
    index_of = {line: index for index, line in enumerate(filter(None, dict.fromkeys(by_step)))}
    indices = [index_of[line] if line else NOT_RECORDED for line in by_step]
    return tuple(map(_as_plain_text, index_of)), np.array(indices)


def _as_plain_text(line: SourceLine) -> str:
    text = " ".join(f"line {line.number}: {line.text}".split())
    return "".join(filter(str.isprintable, text))[:MAX_LINE_LENGTH]
