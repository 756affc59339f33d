"""The explainer for actor-critic, whose log has the critic's update and then one for each preference."""

import math

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats
from tdlab.explain import equations
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.families.one_step import OneStepExplainer
from tdlab.explain.step import Step
from tdlab.learning.records import Update
from tdlab.methods.actor_critic import PREFERENCES

LARGEST_READABLE_EXPONENT = 10


class ActorCriticExplainer(OneStepExplainer):
    signal_name = "actor π"
    signal_symbol = "π"
    essential_equations = 4

    def who_learns(self, step: Step) -> Wording:
        state = step.names.state(step.state)
        action = step.names.action(step.move.pair)
        old_probability = 1 - _update_of_action_taken(step).share  # Its share of δ was 1 − π(A|S).
        change = f"{old_probability:.1%} to {_policy(step)[step.move.pair]:.1%}"
        sentence = f"The critic updates V({state}), and the actor's chance of {action} goes from {change}."
        return Wording(f"moves π({action}) from {change}", sentence)

    def describe_approach(self, step: Step) -> str:
        return "adjusts its policy by δ"

    def signal(self, step: Step) -> Signal:
        policy = _policy(step)
        likeliest = np.where(step.world.nonterminal, exact.best_values(step.world, policy), np.nan)
        return Signal(self.signal_name, "π", likeliest, "chance", step.updated_states, chances=policy)

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return the critic's equations, then the new preference and probability of the action taken."""
        taken = _update_of_action_taken(step)
        beta = equations.alpha_term(taken, symbol="β")
        share = Term("(1-π)", taken.share, Role.CREDIT)
        name = step.names.pair(step.move.pair, "h")
        preference = equations.old_plus(taken, name, beta, "×", equations.delta_term(taken), "×", share)
        return *super().equations(step, update), preference, _softmax_equation(step, taken.new)

    def pair_change(self, step: Step) -> Floats | None:
        """Return how far each action's probability moved."""
        pairs = step.world.pairs(step.state)
        was_taken = np.array(pairs) == step.move.pair
        old_probabilities = was_taken - step.rows["share"][step.rows["table"] == PREFERENCES]
        change = np.full(len(step.world.state_of), np.nan)
        change[pairs] = _policy(step)[pairs] - old_probabilities
        return change


def _update_of_action_taken(step: Step) -> Update:
    (update,) = step.rows_with(table=PREFERENCES, entry=int(step.workspace.observations.pair[step.move.pair]))
    return update


def _policy(step: Step) -> Floats:
    """Return the actor's probability for each pair, after the step."""
    workspace = step.workspace
    return workspace.runs.agent.probabilities(step.world, workspace.action_scores, 0.0)


def _softmax_equation(step: Step, preference: float) -> Equation:
    """Return new π(A) = e^h ÷ Σ e^h. Where e^h would be unreadable, the highest h is taken off first."""
    preferences = step.workspace.action_scores[step.world.pairs(step.state)]
    shift = 0.0
    exponent = "h"
    if abs(preferences.max()) > LARGEST_READABLE_EXPONENT:
        shift = float(preferences.max())
        exponent = "(h-max)"
    weight = Term(f"e^{exponent}", math.exp(preference - shift), Role.RESULT)
    total = Term(f"Σ e^{exponent}", float(np.exp(preferences - shift).sum()), Role.RESULT)
    name = f"new π({step.names.action(step.move.pair)})"
    return Equation(Term(name, float(_policy(step)[step.move.pair]), Role.UPDATED), (weight, "÷", total))
