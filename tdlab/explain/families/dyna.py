"""The explainer for Dyna-Q, whose log has the real update first and then the planned ones."""

from dataclasses import replace

import numpy as np

from tdlab.explain.explanation import SMALLEST_CHANGE, Role, Signal, Term, Wording
from tdlab.explain.families.one_step import QLearningExplainer
from tdlab.explain.step import Step, verb_for
from tdlab.learning.records import Update, UpdateKind, as_update
from tdlab.words import plural


class DynaExplainer(QLearningExplainer):
    essential_equations = 4

    def who_learns(self, step: Step) -> Wording:
        if not step.settings["planning"]:
            return super().who_learns(step)
        changed = step.describe_changed_states()
        replays = plural(int(step.settings["planning"]), "remembered move")
        sentence = f"It learns from this move and replays {replays}, which {step.verb} {changed} in all."
        return Wording(f"{step.verb} {changed} with planning", sentence)

    def describe_approach(self, step: Step) -> str:
        if not step.settings["planning"]:
            return super().describe_approach(step)
        return f"also replays {plural(int(step.settings['planning']), 'past move')}"

    def describe_planning(self, step: Step) -> str:
        if not step.settings["planning"]:
            return ""
        planned = step.rows[step.rows["kind"] == UpdateKind.PLANNED]
        has_moved = np.abs(planned["new"] - planned["old"]) >= SMALLEST_CHANGE
        was_changed = np.zeros(len(step.before), np.bool_)
        was_changed[planned["entry"][has_moved]] = True
        if not step.has_every_row:  # The log has lost the earliest updates, but their effects remain.
            was_changed |= step.was_changed & (np.arange(len(step.before)) != step.entry)
        changed_states = step.any_by_state(was_changed)
        count = int(changed_states.sum())
        if not count:
            return "Replaying changes nothing."
        marked = int((changed_states & step.visibly_changed_states).sum())
        of_which = f", {marked:,} marked" if marked < count else ""
        verb = verb_for((step.after - step.before)[was_changed])
        return f"Replaying {verb} {plural(count, step.names.state_noun)}{of_which}."

    def signal(self, step: Step) -> Signal:
        """Return the largest of this step's errors in each state, but the real error where the agent was."""
        world = step.world
        largest_last = step.rows[np.argsort(np.abs(step.rows["error"]))]
        errors = np.full(len(world.states), np.nan)
        errors[world.state_of[largest_last["entry"]]] = largest_last["error"]
        errors[world.alias[step.state]] = step.rows[0]["error"]
        return replace(super().signal(step), values=step.workspace.nan_if_diverged(errors[world.alias]))

    def reward_term(self, step: Step, update: Update) -> Term:
        if update.kind == UpdateKind.PLANNED:
            return Term("last R", float(step.memory.rewards[update.entry]), Role.REWARD)
        return super().reward_term(step, update)

    def other_updates_to_show(self, step: Step) -> list[Update]:
        """Return the planned update with the largest error."""
        planned = step.rows[step.rows["kind"] == UpdateKind.PLANNED]
        if not len(planned):
            return []
        return [as_update(planned[np.abs(planned["error"]).argmax()])]
