"""Explainers for the methods that make one update from one TD error."""

import numpy as np

from tdlab.explain import equations
from tdlab.explain.equations import Parts
from tdlab.explain.explainer import BootstrapsFromNextAction, Explainer
from tdlab.explain.explanation import Equation, Role, Signal, Source, Term, Wording
from tdlab.explain.names import describe_origin
from tdlab.explain.step import Step
from tdlab.learning.records import Update


class OneStepExplainer(Explainer):
    signal_name = "TD error δ"
    signal_symbol = "δ"
    ratio_symbol = "ρ"

    def who_learns(self, step: Step) -> Wording:
        return Wording(
            f"{step.verb} only {describe_origin(step.world, step.state, step.move.landed)}",
            f"It {step.verb} only {step.names.entry(step.entry)}, part of the way to its target.",
        )

    def signal(self, step: Step) -> Signal:
        latest_errors = step.latest_by_state(step.workspace.values.errors)
        return Signal(self.signal_name, self.signal_symbol, latest_errors, fresh=step.updated_states)

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return the TD error and the update, and with features, the change in one weight."""
        name = step.names.entry(update.entry)
        value = Term(name, update.old, Role.UPDATED)
        reward = self.reward_term(step, update)
        error = equations.td_error(reward, step.gamma, self.bootstrap_term(step, update), value, update.error)
        alpha = equations.alpha_term(update, step.settings)
        change = (alpha, *equations.times_ratio(update, "ρ"), "×", equations.delta_term(update))
        new_value = equations.old_plus(update, name, *change, *equations.times_overlap(update))
        return error, new_value, *_weight_equation(step, update, change)

    def reward_term(self, step: Step, update: Update) -> Term:
        return step.reward_term(step.move.time)

    def bootstrap_term(self, step: Step, update: Update) -> Term:
        return step.bootstrap_term(update)


class SarsaExplainer(BootstrapsFromNextAction, OneStepExplainer):
    pass


class QLearningExplainer(OneStepExplainer):
    def bootstrap_term(self, step: Step, update: Update) -> Term:
        return term_over_actions(step, update, "max")

    def describe_approach(self, step: Step) -> str:
        return "uses the best move there"


class ExpectedSarsaExplainer(OneStepExplainer):
    def bootstrap_term(self, step: Step, update: Update) -> Term:
        return term_over_actions(step, update, "mean")

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        """Return every action of the next state, where the log has only the best."""
        states = [source.state for source in super().sources(step, update)]
        return tuple(Source(state, pair) for state in states for pair in step.workspace.open_pairs(state))

    def describe_approach(self, step: Step) -> str:
        return "averages the moves there"


def term_over_actions(step: Step, update: Update, operation: str) -> Term:
    """Return a term such as "max Q(s3)", for a bootstrap that was made from all of a state's actions."""
    state = step.names.state(step.names.state_of(update.bootstrap_entry))
    return step.bootstrap_term(update, f"{operation} Q({state})")


def _weight_equation(step: Step, update: Update, change: Parts) -> tuple[Equation, ...]:
    """Return new w = old + change × x for the updated state's largest feature, if that shows anything new."""
    basis = step.workspace.basis
    if not basis or len(step.rows) != 1:
        return ()
    features, amounts = basis.features_of(update.entry)
    is_one_group = len(features) == 1 and amounts[0] == 1 and basis.size > 1
    if not len(features) or is_one_group:
        return ()

    largest = int(np.abs(amounts).argmax())
    feature = int(features[largest])
    subscript = str(feature + 1) if basis.size > 1 else ""
    of_weight = update._replace(
        old=float(step.weights_before[feature]), new=float(step.workspace.weights[feature])
    )
    amount = Term(f"x{subscript}", float(amounts[largest]), Role.FACTOR)
    return (equations.old_plus(of_weight, f"w{subscript}", *change, "×", amount),)
