"""One step as a method sees it when it explains itself: the records, and its own state afterwards."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Flags, Floats, Ints, World
from tdlab.explain.explanation import ARROWS, Equation, Role, Term
from tdlab.learning.records import ESTIMATES, NO_ENTRY, Kind, Move, Rows, Update, as_update
from tdlab.learning.task import Task
from tdlab.learning.workspace import Recent, Workspace

FAR_BACK = 1 << 14  # moves; no picture of an episode looks further


@dataclass(frozen=True)
class Report:
    """All that one step did to one learner."""

    move: Move
    task: Task
    parameters: Any
    corrects: bool
    before: Floats  # the estimates before it
    weights_before: Floats
    rows: Rows  # its latest updates, oldest first
    count: int  # how many it made in all


class Names:
    """What a learner's entries are called."""

    def __init__(self, workspace: Workspace) -> None:
        self.world: World = workspace.world
        self.on_pairs, self._aliased = workspace.algorithm.on_pairs, not workspace.algorithm.needs_model
        self.letter, self.thing = ("Q", "action") if self.on_pairs else ("V", "state")

    def state_of(self, entry: int) -> int:
        return int(self.world.state_of[entry]) if self.on_pairs else entry

    def state(self, state: int) -> str:
        """Without its own brackets. States that share an estimate are named together."""
        world = self.world
        group = (
            np.flatnonzero(world.alias == world.alias[state])
            if self._aliased and state in world.groups
            else [state]
        )
        names = [world.label(int(member)).removeprefix("(").removesuffix(")") for member in group]
        return "+".join(names) if len(names) <= 2 else f"{names[0]}+…"

    def action(self, pair: int) -> str:
        return ARROWS.get(name := self.world.action_name(pair), name)

    def pair(self, pair: int, letter: str) -> str:
        return f"{letter}({self.state(int(self.world.state_of[pair]))},{self.action(pair)})"

    def entry(self, entry: int, letter: str = "") -> str:
        """`V(s2)` or `Q(s2,→)`."""
        letter = letter or self.letter
        if entry == NO_ENTRY:
            return f"{letter}(end)"
        return self.pair(entry, letter) if self.on_pairs else f"{letter}({self.state(entry)})"


class Step:
    def __init__(self, workspace: Workspace, report: Report) -> None:
        self.workspace, self.world, self.names = workspace, workspace.world, Names(workspace)
        self.move, self.p, self.before, self.own = (
            report.move,
            report.parameters,
            report.before,
            workspace.own,
        )
        self.V, self.rows, self.is_whole = workspace.values, report.rows, report.count == len(report.rows)
        self.state, self.entry = (
            int(self.world.state_of[self.move.pair]),
            int(self.V.entries.of_pair[self.move.pair]),
        )
        self.goes_on, self.ended, self.was_cut = (self.move.ending == way for way in (GOES_ON, TERMINAL, CUT))
        self.weights_before, self.task, self.corrects = report.weights_before, report.task, report.corrects
        self.gamma = Term("γ", report.task.gamma, Role.PARAMETER)

    @cached_property
    def updates(self) -> Rows:
        """The records that moved an estimate."""
        moved: Rows = self.rows[(self.rows["table"] == ESTIMATES) & (self.rows["kind"] != Kind.SKIPPED)]
        return moved

    @cached_property
    def updated(self) -> Flags:
        """By entry. A rule that changes an estimate without a record is found out."""
        flags: Flags = (self.V.estimates != self.before) & ~np.isnan(self.before)
        flags[
            self.updates["entry"][(self.updates["ratio"] != 0) | (self.updates["old"] != self.updates["new"])]
        ] = True
        return flags

    def ratios(self, times: range) -> Floats:
        """ρ of each of the latest moves, whether or not it is corrected for; NaN with no behaviour policy."""
        kept, task = self.V.ratios, self.task
        if kept and self.corrects:
            return kept.by_time.take(np.array(times), mode="wrap")
        return task.ratios[self.recent(len(times)).pairs] if task.behaviour else np.full(len(times), np.nan)

    def find(self, **fields: int) -> list[Update]:
        """The records with these fields, oldest first."""
        found = np.logical_and.reduce([self.rows[name] == wanted for name, wanted in fields.items()])
        return [as_update(row) for row in self.rows[found]]

    def recent(self, most: int = FAR_BACK) -> Recent:
        return self.workspace.recent(self.move.time + 1, most)

    def entries_of(self, pairs: Ints) -> Ints:
        return self.V.entries.of_pair[pairs].astype(np.int64)

    def any_by_state(self, entries: Flags) -> Flags:
        return self.workspace.by_state(entries.astype(np.float64)) > 0

    def latest_by_state(self, entries: Floats) -> Floats:
        """For the states of this episode, the number of the entry last visited there; else NaN."""
        pairs, found = self.recent().pairs, np.full(len(self.world.states), np.nan)
        found[self.world.alias[self.world.state_of[pairs]]] = self.workspace.sane(
            entries[self.entries_of(pairs)]
        )
        return found[self.world.alias]

    def by_pair(self, entries: Floats) -> Floats | None:
        return self.workspace.sane(entries[self.V.entries.of_pair]) if self.names.on_pairs else None

    # Terms and sums that many methods share.

    def reward_at(self, time: int, symbol: str = "R") -> Term:
        rewards = self.V.episode.rewards
        return Term(symbol, float(rewards[time % len(rewards)]), Role.REWARD)

    def borrowed(self, update: Update, symbol: str = "") -> Term:
        symbol = symbol if symbol and update.borrowed != NO_ENTRY else self.names.entry(update.borrowed)
        return Term(symbol, update.borrowed_value, Role.BORROWED)

    def weight_moved(self, update: Update, *by: Term | str) -> tuple[Equation, ...]:
        """new w = old + ... × x, for the strongest feature of a step's one update; nothing for a table."""
        basis = self.workspace.basis
        features, amounts = basis.of(update.entry) if basis and len(self.rows) == 1 else ((), np.zeros(0))
        if not len(features) or (len(features) == 1 and amounts[0] == 1 and basis and basis.size > 1):
            return ()
        at = int(np.abs(amounts).argmax())
        index, name = int(features[at]), f"{features[at] + 1}" if len(self.weights_before) > 1 else ""
        was = update._replace(old=float(self.weights_before[index]), new=float(self.workspace.weights[index]))
        return (moved(was, f"w{name}", *by, "×", Term(f"x{name}", float(amounts[at]), Role.FACTOR)),)

    def td_error(self, reward: Term, borrowed: Term, name: str, old: float, delta: float) -> Equation:
        """δ = R + γ × V(S′) - V(S)"""
        parts = reward, "+", self.gamma, "×", borrowed, "-", Term(name, old, Role.UPDATED)
        return Equation(Term("δ", delta, Role.RESULT), parts)


def alpha_of(update: Update, averaging: bool, symbol: str = "α") -> Term:
    fraction = f"1/{1 / update.alpha:.0f}" if averaging and 0 < update.alpha < 1 else ""
    return Term(symbol, update.alpha, Role.PARAMETER, fraction)


def moved(update: Update, name: str, *by: Term | str, sign: str = "+") -> Equation:
    """new V(s) = old + ..."""
    return Equation(
        Term(f"new {name}", update.new, Role.UPDATED), (Term("old", update.old, Role.UPDATED), sign, *by)
    )


def moved_toward(update: Update, name: str, size: tuple[Term | str, ...], *target: Term | str) -> Equation:
    """new V(s) = old + α × (G - old)"""
    error = "(", *target, "-", Term("old", update.old, Role.UPDATED), ")"
    return moved(update, name, *size, "×", *error, *factors_of(update))


def ratio_of(update: Update, symbol: str) -> tuple[Term | str, ...]:
    """× ρ, if the update was corrected."""
    return () if math.isnan(update.ratio) else ("×", Term(symbol, update.ratio, Role.FACTOR))


def factors_of(update: Update) -> tuple[Term | str, ...]:
    """× x·x, where features make the estimate move by more or less than the step."""
    if math.isnan(update.overlap) or (update.overlap == 1 and update.kind != Kind.SHARED):
        return ()
    return "×", Term("x·x′" if update.kind == Kind.SHARED else "x·x", update.overlap, Role.FACTOR)


def replaced(update: Update, name: str) -> Equation:
    """For an update with no step size: new = old + change."""
    return moved(update, name, Term("change", update.error, Role.RESULT))
