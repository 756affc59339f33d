"""The explainer for Dyna-Q, whose log has the real update first and then the planned ones."""

from dataclasses import replace

import numpy as np

from tdlab.explain.explanation import Role, Signal, Term, Wording
from tdlab.explain.families.one_step import QLearningExplainer
from tdlab.explain.step import Step
from tdlab.learning.records import Update, UpdateKind, as_update
from tdlab.words import plural


class DynaExplainer(QLearningExplainer):
    essential_equations = 4

    def who_learns(self, step: Step) -> Wording:
        planning = int(step.settings["planning"])
        if not planning:
            return super().who_learns(step)
        name = step.names.entry(step.entry)
        planned = plural(planning, "planned update")
        remembered = plural(int(step.memory.known_count[0]), "remembered action")
        sentence = f"{name} learns from this real step. Then come {planned}, drawn from {remembered}."
        return Wording(f"{name}, then {planning} planned", sentence)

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
