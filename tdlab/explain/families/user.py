"""Explainers for a user's own function, or a program's recorded table. Little is known but what changed."""

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain import equations
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Signal, Wording
from tdlab.explain.step import Step
from tdlab.learning.method import Settings
from tdlab.learning.records import Update
from tdlab.words import plural


class UserExplainer(Explainer):
    def who_learns(self, step: Step) -> Wording:
        caller = step.workspace.caller
        assert caller
        if caller.failure:
            return Wording("has stopped", "It has stopped, and learns nothing more.")

        if step.changed_count == 0:
            changed = "nothing"
        elif step.changed_count == 1:
            changed = step.names.entry(int(step.was_changed.argmax()))
        else:
            changed = plural(step.changed_count, step.names.noun)
        if caller.printed:
            return Wording(f"printed {caller.printed}", f"It changed {changed}, and printed {caller.printed}")
        return Wording(f"changed {changed}", f"It changed {changed}.")

    def why_nothing_changed(self, step: Step) -> Wording:
        return self.who_learns(step)  # Its reasons are unknown, and it may have printed something.

    def signal(self, step: Step) -> Signal:
        """Return the numbers that the function has returned, if it returns any, and otherwise its changes."""
        returned = step.workspace.values.errors
        if np.isnan(returned).all():
            return super().signal(step)
        just_visited = step.any_by_state(np.arange(len(step.before)) == step.entry)
        return Signal("its δ", "δ", step.latest_by_state(returned), fresh=just_visited)

    def update_equation(self, update: Update, name: str, settings: Settings) -> Equation:
        return equations.plain_change(update._replace(error=update.new - update.old), name)

    def shares(self, step: Step, times: range) -> Floats:
        """Credit the latest visit of each entry that changed."""
        entries = step.recent_entries(len(times)).tolist()
        shares = np.zeros(len(entries))
        for position, entry in enumerate(entries):
            if step.was_updated[entry] and entry not in entries[position + 1 :]:
                shares[position] = 1.0
        return shares


class RecordedTableExplainer(UserExplainer):
    """For a watched program, of which the changes were recorded, and often the line that made them."""

    def who_learns(self, step: Step) -> Wording:
        changed = np.flatnonzero(step.after != step.before)
        if not len(changed):
            return Wording("changed nothing", "It changed nothing.")
        if len(changed) == 1:
            [entry] = changed.tolist()
            change = f"{step.names.entry(entry)}: {step.before[entry]:.4g} → {step.after[entry]:.4g}"
        else:
            change = plural(len(changed), step.names.noun)
        return Wording(f"changed {change}", f"It changed {change}.")

    def describe_approach(self, step: Step) -> str:
        assert step.workspace.program
        line = step.workspace.program.line_at(step.move.step - 1)
        return f"comes from {line.rstrip('.')}" if line else "is replayed as recorded"


class UserTraceExplainer(UserExplainer):
    """For a function that asks for `z`."""

    signal_name = "trace z"
    signal_symbol = "z"

    def signal(self, step: Step) -> Signal:
        traces = step.workspace.by_state(step.memory.z)
        return Signal(self.signal_name, self.signal_symbol, np.where(traces > 0, traces, np.nan), "credit")
