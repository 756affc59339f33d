"""One step that has just been taken, in the form that explainers read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Flags, Floats, Ints
from tdlab.explain.explanation import SMALLEST_CHANGE, Role, Term, Verb
from tdlab.explain.names import Names
from tdlab.learning.arrays import read_only
from tdlab.learning.method import Settings
from tdlab.learning.records import MAIN_TABLE, NO_ENTRY, Move, Rows, Update, UpdateKind, as_update
from tdlab.learning.task import Task
from tdlab.learning.workspace import RecentMoves, Workspace
from tdlab.words import plural

MAX_MOVES = 1 << 14  # No picture of an episode looks further back than this.

VISIBLE_CHANGE = 0.001  # A change is visible if it is this share of the size of the values.


def verb_for(changes: Floats) -> Verb:
    """Return the verb for these changes, which gives their direction if they all have the same one."""
    if len(changes) and (changes > 0).all():
        return "raises"
    if len(changes) and (changes < 0).all():
        return "lowers"
    return "changes"


@dataclass(frozen=True)
class Report:
    """What one step did to one learner, with the settings that were in force for it."""

    move: Move
    task: Task
    settings: Settings
    memory: Any  # of the rule that made the step
    corrects: bool  # whether it corrected for a behaviour policy
    before: Floats  # the estimates before the step
    weights_before: Floats
    rows: Rows  # its latest updates, oldest first
    count: int  # how many updates it made in all


class Step:
    """A report, together with the learner as it is just after that step."""

    def __init__(self, workspace: Workspace, report: Report, joiner: str) -> None:
        self.workspace = workspace
        self.world = workspace.world
        self.names = Names(workspace, joiner)
        self.move = report.move
        self.task = report.task
        self.settings = report.settings
        self.memory = report.memory
        self.corrects = report.corrects
        self.rows = report.rows
        self.has_every_row = report.count == len(report.rows)
        self.before = report.before
        self.after = workspace.estimates
        self.weights_before = report.weights_before
        self.state = int(self.world.state_of[self.move.pair])
        self.entry = int(workspace.entry_of_pair[self.move.pair])
        self.goes_on = self.move.ending == GOES_ON
        self.ended = self.move.ending == TERMINAL
        self.was_cut = self.move.ending == CUT
        self.gamma = Term("γ", report.task.gamma, Role.PARAMETER)
        self._moves_by_count: dict[int, RecentMoves] = {}

    # What the step changed.

    @cached_property
    def updates(self) -> Rows:
        """The rows that moved an estimate, without those for skipped visits or for other tables."""
        is_update = (self.rows["table"] == MAIN_TABLE) & (self.rows["kind"] != UpdateKind.SKIPPED)
        updates: Rows = self.rows[is_update]
        return updates

    @cached_property
    def was_updated(self) -> Flags:
        """Whether each entry was updated. A change counts even if the rule did not log it."""
        was_updated: Flags = (self.after != self.before) & ~np.isnan(self.before)
        updates = self.updates
        was_cancelled = (updates["ratio"] == 0) & (updates["old"] == updates["new"])
        was_updated[updates["entry"][~was_cancelled]] = True
        return was_updated

    @cached_property
    def was_changed(self) -> Flags:
        """Whether each entry really moved, which one that was updated from 0 to 0 did not."""
        has_stayed = np.abs(self.after - self.before) < SMALLEST_CHANGE
        was_changed: Flags = self.was_updated & ~has_stayed
        return was_changed

    @cached_property
    def changed_count(self) -> int:
        return int(self.was_changed.sum())

    @cached_property
    def verb(self) -> Verb:
        """What the step did to the estimates that really moved."""
        return verb_for((self.after - self.before)[self.was_changed])

    def describe_changed_states(self) -> str:
        """Return how many states' estimates really moved, such as "3 squares"."""
        return plural(int(self.any_by_state(self.was_changed).sum()), self.names.state_noun)

    @cached_property
    def visibly_changed_states(self) -> Flags:
        """Whether each state has an estimate that moved enough to be marked on the screen.

        The estimate that this step is about counts however little it moved.
        """
        is_small = np.abs(self.after - self.before) < VISIBLE_CHANGE * self.task.scale
        is_small[self.entry] = False
        return self.any_by_state(self.was_changed & ~is_small)

    @property
    def updated_count(self) -> int:
        return int(self.was_updated.sum())

    @cached_property
    def updated_states(self) -> Flags:
        return self.any_by_state(self.was_updated)

    def rows_with(self, **fields: int) -> list[Update]:
        """Return the updates whose fields have these values, oldest first."""
        matches = np.logical_and.reduce([self.rows[name] == wanted for name, wanted in fields.items()])
        return [as_update(row) for row in self.rows[matches]]

    # The episode so far.

    def recent_moves(self, most: int = MAX_MOVES) -> RecentMoves:
        """Return up to `most` of the episode's latest moves, in read-only arrays that callers share."""
        episode_length = self.move.time + 1
        count = min(most, episode_length)
        if count not in self._moves_by_count:
            first_time, pairs, rewards = self.workspace.recent_moves(episode_length, count)
            self._moves_by_count[count] = RecentMoves(first_time, read_only(pairs), read_only(rewards))
        return self._moves_by_count[count]

    def recent_entries(self, most: int = MAX_MOVES) -> Ints:
        """Return the entries that the latest moves visited, oldest first."""
        return self.workspace.entry_of_pair[self.recent_moves(most).pairs].astype(np.int64)

    def ratios(self, times: range) -> Floats:
        """Return ρ for each of the latest moves, corrected for or not. With no behaviour policy it is NaN."""
        if self.corrects:
            return self.workspace.runs.episode.ratios.take(np.array(times), mode="wrap")
        if self.task.behaviour:
            return self.task.ratios[self.recent_moves(len(times)).pairs]
        return np.full(len(times), np.nan)

    # From entries to states.

    def any_by_state(self, by_entry: Flags) -> Flags:
        return self.workspace.by_state(by_entry.astype(np.float64)) > 0

    def latest_by_state(self, by_entry: Floats) -> Floats:
        """Give each state of this episode the number of the entry last visited there, and the rest NaN."""
        alias = self.world.alias
        visited_states = alias[self.world.state_of[self.recent_moves().pairs]]
        by_state = np.full(len(self.world.states), np.nan)
        by_state[visited_states] = self.workspace.nan_if_diverged(by_entry[self.recent_entries()])
        return by_state[alias]

    # Terms for equations.

    def reward_term(self, time: int, symbol: str = "R") -> Term:
        """Return the reward for the move that was made at this time."""
        return Term(symbol, self.workspace.runs.episode.reward(time + 1), Role.REWARD)

    def bootstrap_term(self, update: Update, symbol: str = "") -> Term:
        """Return the estimate that an update bootstrapped from. `symbol` renames it, unless it is an end."""
        if not symbol or update.bootstrap_entry == NO_ENTRY:
            symbol = self.names.entry(update.bootstrap_entry)
        return Term(symbol, update.bootstrap_value, Role.BOOTSTRAP)
