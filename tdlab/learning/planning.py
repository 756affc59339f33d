"""Computing values from the model, one sweep a step. Numbers refer to Sutton & Barto, 2nd edition."""

from tdlab.envs.world import Floats
from tdlab.learning.compilable import compilable
from tdlab.learning.tables import CHANGE, STALE, SWEEPS, Model, Parameters, Tables, Transition, replace_value

GOES_ON, TERMINAL, CUT = range(3)  # the values of Model.ending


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
