"""Computing values from the model, one sweep a step. Numbers refer to Sutton & Barto, 2nd edition."""

from tdlab.envs.world import TERMINAL, Floats
from tdlab.learning.acting import best_value
from tdlab.learning.compilable import compilable
from tdlab.learning.exact import TIE
from tdlab.learning.tables import (
    CHANGE,
    OLD_VALUE,
    ROUNDS,
    STABLE,
    STALE,
    SWEEPS,
    UPDATED,
    Model,
    Parameters,
    Tables,
    Transition,
    replace_value,
)

CONVERGED = 1e-9  # a sweep that changes no value by this much ends an evaluation


@compilable
def expected_target(model: Model, pair: int, values: Floats, gamma: float) -> float:
    """Σ p(s′, r|s, a) [r + γ V(s′)]"""
    total = 0.0
    for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
        after = 0.0 if model.ending[outcome] == TERMINAL else values[model.next_state[outcome]]
        total += model.probability[outcome] * (model.reward[outcome] + gamma * after)
    return total


@compilable
def begin_sweep(learner: Tables) -> bool:
    """Count a sweep. False if it would change nothing, since the last one did not."""
    learner.counters[SWEEPS] += 1
    needed = learner.counters[STALE] > 0 or learner.notes[CHANGE] != 0.0 or learner.watch_to > 0
    learner.counters[STALE], learner.notes[CHANGE] = 0, 0.0
    return bool(needed)


@compilable
def sweep_to(learner: Tables, entry: int, target: float, t: int) -> None:
    learner.notes[CHANGE] = max(learner.notes[CHANGE], replace_value(learner, entry, target, t))


@compilable
def dp(learner: Tables, step: Transition, p: Parameters) -> None:
    """V(s) ← Σ π(a|s) Σ p(s′, r|s, a) [r + γ V(s′)], for every s at once   (4.5)"""
    if not begin_sweep(learner):
        return
    model, old = learner.model, learner.work
    for state in range(len(old)):
        old[state] = learner.values[state]
    for state in range(len(old)):
        if model.entry_count[state]:
            target = 0.0
            for pair in range(model.first_pair[state], model.first_pair[state + 1]):
                target += model.policy[pair] * expected_target(model, pair, old, p.gamma)
            sweep_to(learner, state, target, step.time)


@compilable
def sweep_pairs(learner: Tables, values: Floats, gamma: float, t: int) -> None:
    """Q(s,a) ← Σ p(s′, r|s, a) [r + γ V(s′)], for every pair."""
    for pair in range(len(learner.values)):
        sweep_to(learner, pair, expected_target(learner.model, pair, values, gamma), t)


@compilable
def value_iteration(learner: Tables, step: Transition, p: Parameters) -> None:
    """Q(s,a) ← Σ p(s′, r|s, a) [r + γ max Q(s′,a′)], for all at once   (4.10)"""
    if begin_sweep(learner):
        for state in range(len(learner.work)):
            learner.work[state] = best_value(learner.model, learner.values, state)
        sweep_pairs(learner, learner.work, p.gamma, step.time)


@compilable
def policy_iteration(learner: Tables, step: Transition, p: Parameters) -> None:
    """Evaluate π for some sweeps, then make it greedy; repeat   (section 4.3)

    π picks evenly among the pairs that `work` marks highest, so it starts as the uniform policy.
    """
    counters, notes = learner.counters, learner.notes
    if counters[STABLE] and notes[OLD_VALUE] == p.gamma:
        return
    evaluated = counters[SWEEPS] > 0 and notes[CHANGE] < CONVERGED and notes[OLD_VALUE] == p.gamma
    if evaluated or counters[SWEEPS] >= p.sweeps:
        counters[UPDATED] = improve(learner)
        counters[ROUNDS], counters[SWEEPS] = counters[ROUNDS] + 1, 0
        counters[STABLE] = 1 if evaluated and counters[UPDATED] == 0 else 0
        return
    counters[SWEEPS], counters[STABLE], notes[CHANGE], notes[OLD_VALUE] = (
        counters[SWEEPS] + 1,
        0,
        0.0,
        p.gamma,
    )
    model, values = learner.model, learner.work[len(learner.values) :]
    for state in range(len(values)):
        total, chosen, mark = 0.0, 0, best_value(model, learner.work, state)
        for pair in range(model.first_pair[state], model.first_pair[state + 1]):
            if learner.work[pair] == mark:
                total, chosen = total + learner.values[pair], chosen + 1
        values[state] = total / max(chosen, 1)
    sweep_pairs(learner, values, p.gamma, step.time)


@compilable
def improve(learner: Tables) -> int:
    """Mark each state's best actions. Returns the number of states in which that changes the policy."""
    model, changed = learner.model, 0
    for state in range(len(model.entry_count)):
        best, mark = best_value(model, learner.values, state), best_value(model, learner.work, state)
        differs = False
        for pair in range(model.first_pair[state], model.first_pair[state + 1]):
            good = learner.values[pair] >= best - TIE * abs(best)
            differs |= good != (learner.work[pair] == mark)
            learner.work[pair] = 1.0 if good else 0.0
        changed += 1 if differs else 0
    return changed
