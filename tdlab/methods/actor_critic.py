"""One-step actor-critic, with tables: the critic's one error also tells the actor what to do more of."""

import math
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.step import Step, alpha_of, moved
from tdlab.learning import exact
from tdlab.learning.acting import Actor, best_score, is_greedy, is_open
from tdlab.learning.chance import ACTION, random_bits, uniform
from tdlab.learning.compilable import compilable, signed
from tdlab.learning.dynamics import Dynamics
from tdlab.learning.records import Kind, Update, write_update
from tdlab.learning.values import StepSize, Transition, Values, move_toward, value_after
from tdlab.methods.method import ALPHA, Method
from tdlab.methods.one_step import OneStep
from tdlab.options import Option

BETA = Option("beta", 0.1, "the second step size", 0, 1, symbol="β")
PREFERENCES = 1  # the number of the actor's table, in records


class Parameters(NamedTuple):
    gamma: float
    alpha: StepSize
    beta: float


class Preferences(NamedTuple):
    h: Floats  # by state and action


@compilable
def actor_critic(V: Values, step: Transition, p: Parameters, own: Preferences) -> None:
    """V(S) ← V(S) + α δ;  h(S,a) ← h(S,a) + β δ (1[a=A] − π(a|S)), where π = softmax(h)   (section 13.5)"""
    delta = move_toward(V, step.entry, step.reward + p.gamma * value_after(V, step), p.alpha, step.time)
    world, state = V.dynamics, V.dynamics.state_of[step.pair]
    highest, total = softmax_terms(world, own.h, state)
    for action in range(world.actions.many[state]):
        entry = world.actions.first[state] + action
        taken = 1.0 if entry == world.actions.of_pair[step.pair] else 0.0
        share = taken - weight(world, own.h, state, action, highest) / total
        old = own.h[entry]
        own.h[entry] = new = old + p.beta * delta * share
        write_update(
            V.log, Kind.REAL, PREFERENCES, entry, step.time, old, math.nan, delta, p.beta, share, new
        )


@compilable
def weight(world: Dynamics, h: Floats, state: int, action: int, highest: float) -> float:
    """e^h, with the highest h taken off so that it cannot overflow."""
    return (
        math.exp(h[world.actions.first[state] + action] - highest) if is_open(world, state, action) else 0.0
    )


@compilable
def softmax_terms(world: Dynamics, h: Floats, state: int) -> tuple[float, float]:
    """The state's highest h, and the sum of its actions' weights."""
    highest, total = best_score(world, h, state), 0.0
    for action in range(world.actions.many[state]):
        total += weight(world, h, state, action, highest)
    return highest, total


@compilable
def by_softmax(
    world: Dynamics, h: Floats, state: int, epsilon: float, stream: int, step: int
) -> tuple[int, bool]:
    """A pair drawn from π, and whether it is one of the likeliest."""
    highest, total = softmax_terms(world, h, state)
    left, chosen = uniform(random_bits(stream, step, ACTION)) * total, 0
    for action in range(signed(world.actions.many[state])):
        share = weight(world, h, state, action, highest)
        if left >= 0 and share > 0:
            left, chosen = left - share, action
    pair = signed(world.first_pair[state]) + chosen
    return pair, is_greedy(world, h, pair)


def softmax(world: World, h: Floats, epsilon: float = 0.0) -> Floats:
    """π, for every pair at once."""
    weights = np.exp(h - exact.best_values(world, h)[world.state_of])
    policy: Floats = weights / np.bincount(world.state_of, weights)[world.state_of]
    return policy


class CriticAndActor(OneStep):
    signal_name, signal_symbol = "actor π", "π"
    essential = 4

    def _taken(self, step: Step) -> Update:
        (update,) = step.find(table=PREFERENCES, entry=int(step.V.dynamics.actions.of_pair[step.move.pair]))
        return update

    def _policy(self, step: Step) -> Floats:
        return softmax(step.world, step.workspace.scores)

    def who(self, step: Step) -> Wording:
        state, action = step.names.state(step.state), step.names.action(step.move.pair)
        was, now = 1 - self._taken(step).share, self._policy(step)[step.move.pair]
        moved = f"{was:.1%} to {now:.1%}"
        sentence = f"One δ moves the critic's V({state}), and the actor's chance of {action} from {moved}."
        return Wording(f"V, and π({action}): {moved}", sentence)

    def signal(self, step: Step) -> Signal:
        policy = self._policy(step)
        likeliest = np.where(step.world.nonterminal, exact.best_values(step.world, policy), np.nan)
        return Signal(
            self.signal_name, "π", likeliest, "chance", step.any_by_state(step.updated), chances=policy
        )

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        taken = self._taken(step)
        by = (
            alpha_of(taken, False, "β"),
            "×",
            Term("δ", taken.error, Role.RESULT),
            "×",
            Term("(1-π)", taken.share, Role.CREDIT),
        )
        h = step.workspace.scores[step.world.pairs(step.state)]
        shift, minus = (
            (float(h.max()), "(h-max)") if abs(h.max()) > 10 else (0.0, "h")
        )  # or e^h is beyond reading
        own, total = math.exp(taken.new - shift), float(np.exp(h - shift).sum())
        chance = Term(
            f"new π({step.names.action(step.move.pair)})",
            float(self._policy(step)[step.move.pair]),
            Role.UPDATED,
        )
        return (
            *super().sums(step, update),
            moved(taken, step.names.pair(step.move.pair, "h"), *by),
            Equation(
                chance, (Term(f"e^{minus}", own, Role.RESULT), "÷", Term(f"Σ e^{minus}", total, Role.RESULT))
            ),
        )

    def pair_change(self, step: Step) -> Floats | None:
        """How far each action's chance moved."""
        pairs, change = step.world.pairs(step.state), np.full(len(step.world.state_of), np.nan)
        taken = np.array(pairs) == step.move.pair
        was = taken - step.rows["share"][step.rows["table"] == PREFERENCES]
        change[pairs] = self._policy(step)[pairs] - was
        return change


METHODS = [
    Method(
        name="actor-critic",
        title="Actor-critic",
        summary="One δ moves a critic's values and an actor's chances",
        section=(13, 5),
        rule=actor_critic,
        parameters=Parameters,
        options=(ALPHA, BETA),
        own=lambda sizes: Preferences(np.zeros(sizes.pairs)),
        actor=Actor(scores=lambda own: own.h, choose=by_softmax, chances=softmax),
        explainer=CriticAndActor(),
    )
]
