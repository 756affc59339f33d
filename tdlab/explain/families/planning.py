"""Explainers for dynamic programming."""

from collections.abc import Mapping

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.explain import equations
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Role, Source, Term, Wording
from tdlab.explain.step import Step
from tdlab.learning.method import Settings
from tdlab.learning.records import Update
from tdlab.learning.sweeps import Sweep
from tdlab.words import plural


class SweepExplainer(Explainer):
    signal_name = "change in sweep"

    def __init__(self, next_value_symbol: str) -> None:
        self._next_value_symbol = next_value_symbol

    def sweep(self, step: Step) -> Sweep:
        sweep: Sweep = step.memory
        return sweep

    def who_learns(self, step: Step) -> Wording:
        sweep = self.sweep(step)
        number = sweep.number[0]
        changed = step.describe_changed_states() if step.changed_count else "nothing"
        measure = "error" if step.workspace.basis else "change"
        largest = sweep.largest_change[0]
        return Wording(
            f"{step.verb} {changed} in sweep {number:,}",
            f"Sweep {number:,} {step.verb} {changed}. The largest {measure} is {largest:.3g}.",
            counts_states=True,
        )

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return new V = mean R + γ × mean V(next). With features, that is only the target."""
        world = step.world
        outcomes, probabilities = _outcomes_of(step, update.entry)
        next_values = np.where(
            world.terminal[outcomes], 0.0, self.sweep(step).old_values[world.next_state[outcomes]]
        )
        mean_reward = Term("mean R", float(probabilities @ world.reward[outcomes]), Role.REWARD)
        mean_next_value = Term(self._next_value_symbol, float(probabilities @ next_values), Role.BOOTSTRAP)
        expectation = (mean_reward, "+", step.gamma, "×", mean_next_value)

        name = step.names.entry(update.entry)
        if step.workspace.basis:
            target = Equation(Term("target", update.target, Role.RESULT), expectation)
            return target, equations.plain_change(update, name)
        return (Equation(equations.new_value_term(update, name), expectation),)

    def update_equation(self, update: Update, name: str, settings: Settings) -> Equation:
        return equations.plain_change(update, name)

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        outcomes, probabilities = _outcomes_of(step, update.entry)
        continuing = outcomes[(probabilities > 0) & ~step.world.terminal[outcomes]]
        return tuple(Source(state) for state in np.unique(step.world.next_state[continuing]).tolist())


class PolicyIterationExplainer(SweepExplainer):
    def sweep(self, step: Step) -> Sweep:
        sweep: Sweep = step.memory.sweep
        return sweep

    def who_learns(self, step: Step) -> Wording:
        improvements = int(step.memory.improvements[0])
        if step.memory.is_stable[0]:
            sentence = f"After {plural(improvements, 'improvement')}, the policy is stable, so it is optimal."
            return Wording("is done: the policy is optimal", sentence)

        policy = f"π{improvements}"
        sweeps = int(self.sweep(step).number[0])
        if sweeps:
            sentence = f"It evaluates the policy {policy}. {super().who_learns(step).sentence}"
            return Wording(f"evaluates {policy}: sweep {sweeps:,}", sentence)

        changed = plural(int(step.memory.states_changed[0]), step.names.state_noun)
        sentence = f"It improves the policy: {policy} is greedy for Q, and differs in {changed}."
        return Wording(f"improves the policy in {changed}", sentence)

    def figures(self, step: Step) -> Mapping[str, float]:
        return {"improvements": int(step.memory.improvements[0]), "stable": int(step.memory.is_stable[0])}


def _outcomes_of(step: Step, entry: int) -> tuple[Ints, Floats]:
    """Return the outcomes that can follow a pair, or a state under the policy, and their probabilities."""
    world = step.world
    pair = step.names.pair_of(entry)
    if pair is not None:
        outcomes = np.array(world.outcomes(pair))
        return outcomes, world.probability[outcomes]
    pairs = world.pairs(entry)
    outcomes = np.arange(world.first_outcome[pairs.start], world.first_outcome[pairs.stop])
    return outcomes, world.probability[outcomes] * step.task.probabilities[world.pair_of[outcomes]]
