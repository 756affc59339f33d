"""Policy iteration, on action values (section 4.3). Each step is one sweep or one improvement."""

from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.envs.world import Flags, Floats, Ints
from tdlab.exact import TIE
from tdlab.learning.agents import EpsilonGreedy
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.purposes import Control
from tdlab.learning.schedules import BY_SWEEPS
from tdlab.learning.sweeps import Sweep
from tdlab.learning.table import Table
from tdlab.learning.values import ValueFunction
from tdlab.options import Option

THETA = 1e-9  # An evaluation ends when a sweep changes no value by this much.
SWEEPS = Option("sweeps", 5, "of evaluation, at most, between improvements", 1, 1_000_000, whole=True)


class IterationParameters(NamedTuple):
    gamma: float
    sweeps: int


class Iteration(NamedTuple):
    """The policy, and how far its evaluation has got. The last four arrays each hold one number."""

    policy: Table  # π picks evenly among a state's highest entries here, so it starts out uniform.
    sweep: Sweep
    evaluated_gamma: Floats  # the γ of the latest sweep
    improvements: Ints
    states_changed: Ints  # by the latest improvement
    is_stable: Flags


def uniform_policy(build: MemoryBuilder) -> Iteration:
    return Iteration(
        policy=build.table(1, np.zeros(build.pair_count)),
        sweep=build.sweep(),
        evaluated_gamma=np.zeros(1),
        improvements=np.zeros(1, np.int64),
        states_changed=np.zeros(1, np.int64),
        is_stable=np.zeros(1, np.bool_),
    )


@compilable
def policy_iteration(Q: Table, memory: Iteration, step: Transition, p: IterationParameters) -> None:
    """Evaluate the policy for some sweeps, and then improve it, until it is stable."""
    sweep = memory.sweep
    is_same_gamma = memory.evaluated_gamma[0] == p.gamma  # The user can change γ at any step.
    if memory.is_stable[0] and is_same_gamma:
        return

    has_converged = sweep.number[0] > 0 and sweep.largest_change[0] < THETA and is_same_gamma
    if has_converged or sweep.number[0] >= p.sweeps:
        memory.states_changed[0] = improve(Q, memory.policy, sweep)
        memory.improvements[0] += 1
        memory.is_stable[0] = has_converged and memory.states_changed[0] == 0
        sweep.number[0] = 0
    else:
        evaluate(Q, memory.policy, sweep, p.gamma)
        memory.evaluated_gamma[0] = p.gamma
        memory.is_stable[0] = False


@compilable
def evaluate(Q: Table, policy: Table, sweep: Sweep, gamma: float) -> None:
    """Make one sweep of Q(s,a) ← Σ p(s′, r|s, a) [r + γ Σ π(a′|s′) Q(s′,a′)]."""
    sweep.begin(Q)
    model = sweep.model
    for state in model.states():
        total = 0.0
        count = 0
        highest = policy.best(state)
        for pair in model.pairs(state):
            if policy.at(pair) == highest:
                total += Q.at(pair)
                count += 1
        sweep.old_values[state] = total / max(count, 1)
    for pair in model.all_pairs():
        change = Q.assign(pair, model.expected_target(pair, sweep.old_values, gamma))
        sweep.note_change(change)


@compilable
def improve(Q: Table, policy: Table, sweep: Sweep) -> int:
    """Make the policy greedy for Q, and return the number of states in which that changes it."""
    states_changed = 0
    for state in sweep.model.states():
        best = Q.best(state)
        highest = policy.best(state)
        has_changed = False
        for pair in sweep.model.pairs(state):
            is_best = Q.at(pair) >= best - TIE * abs(best)
            was_taken = policy.at(pair) == highest
            has_changed |= is_best != was_taken
            policy.store(pair, 1.0 if is_best else 0.0)
        if has_changed:
            states_changed += 1
    return states_changed


@compilable
class FollowsItsPolicy(EpsilonGreedy):
    """The agent on the screen, which walks by the present policy. The method learns nothing from it."""

    __slots__ = ()

    def scores(self, Q: ValueFunction, memory: Iteration) -> ValueFunction:
        return memory.policy


METHOD = Method(
    name="policy-iteration",
    title="Policy iteration",
    short_title="Policy iter.",
    summary="Evaluation and improvement take turns",
    section=(4, 3),
    purpose=Control(agent=FollowsItsPolicy),
    schedule=BY_SWEEPS,
    options=(SWEEPS,),
    rule=Rule(
        function=policy_iteration,
        parameters=IterationParameters,
        memory=uniform_policy,
        equation="Evaluate π for some sweeps, then make it greedy; repeat",
    ),
)
