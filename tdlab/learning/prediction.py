"""Learning a policy's values from experience. Numbers refer to Sutton & Barto, 2nd edition.

Each method is called once for every transition. This is the only copy: the same source runs
compiled.
"""

from tdlab.learning.compilable import compilable
from tdlab.learning.tables import (
    OLD_VALUE,
    UPDATED,
    Parameters,
    Tables,
    Transition,
    credit_traces,
    entry_at,
    first_visit,
    move_toward,
    remembers_episode,
    reward_at,
    skip,
    take_back,
    td_error,
    trace,
    value,
    value_after,
)


@compilable
def mc(learner: Tables, step: Transition, p: Parameters) -> None:
    """V(S_t) ← V(S_t) + α [G_t − V(S_t)], once the episode has ended   (6.1)"""
    if not (step.terminal and remembers_episode(learner, step)):
        return
    G = 0.0
    for t in range(step.time, -1, -1):
        G = reward_at(learner, t) + p.gamma * G
        learner.returns[t] = G
    for t in range(step.time + 1):
        entry = entry_at(learner, t)
        if p.every_visit or first_visit(learner, entry):
            move_toward(learner, entry, learner.returns[t], p, t)
        else:
            skip(learner, entry, learner.returns[t], t)


@compilable
def td0(learner: Tables, step: Transition, p: Parameters) -> None:
    """V(S) ← V(S) + α [R + γ V(S′) − V(S)]   (6.2)"""
    target = step.reward + p.gamma * value_after(learner, step)
    move_toward(learner, step.entry, target, p, step.time)


@compilable
def nstep(learner: Tables, step: Transition, p: Parameters) -> None:
    """V(S_t) ← V(S_t) + α [R_{t+1} + … + γ^(n−1) R_{t+n} + γ^n V(S_{t+n}) − V(S_t)]   (7.2)"""
    t = learner.counters[UPDATED] if step.time > 0 else 0  # the oldest visit still waiting
    now = step.time + 1
    while t + p.n <= now or (step.last and t < now):
        G, discount = 0.0, 1.0
        for k in range(t, now):
            G += discount * reward_at(learner, k)
            discount *= p.gamma
        G += discount * value_after(learner, step)
        move_toward(learner, entry_at(learner, t), G, p, t)
        t += 1
    learner.counters[UPDATED] = t


@compilable
def lambda_return(learner: Tables, step: Transition, p: Parameters) -> None:
    """V(S_t) ← V(S_t) + α [G_t^λ − V(S_t)], once the episode is over   (12.4)

    where G_t^λ = R_{t+1} + γ [(1 − λ) V(S_{t+1}) + λ G_{t+1}^λ], all from the unchanged V.
    """
    if not (step.last and remembers_episode(learner, step)):
        return
    onward = value_after(learner, step)
    for t in range(step.time, -1, -1):
        G = reward_at(learner, t) + p.gamma * onward
        learner.returns[t] = G
        onward = (1 - p.lam) * value(learner, entry_at(learner, t)) + p.lam * G
    for t in range(step.time + 1):
        move_toward(learner, entry_at(learner, t), learner.returns[t], p, t)


@compilable
def tdlambda(learner: Tables, step: Transition, p: Parameters) -> None:
    """z ← γλz;  z(S) ← z(S) + 1;  V ← V + α δ z   (12.5 to 12.7)"""
    fade = p.gamma * p.lam if step.time > 0 else 0.0  # traces do not outlive an episode
    z = 1.0 if p.replacing else fade * trace(learner, step.entry) + 1.0
    delta = td_error(learner, step.entry, step.reward + p.gamma * value_after(learner, step))
    credit_traces(learner, step, fade, z, delta, p)


@compilable
def true_online(learner: Tables, step: Transition, p: Parameters) -> None:
    """z ← γλz;  z(S) ← (1 − α) z(S) + 1;  V ← V + α (δ + Δ) z;  V(S) ← V(S) − α Δ   (section 12.5)

    where Δ = V(S) − V_old is how far the last step moved the estimate that it bootstrapped from.
    """
    drift = value(learner, step.entry) - learner.notes[OLD_VALUE] if step.time > 0 else 0.0
    learner.notes[OLD_VALUE] = value_after(learner, step)
    delta = td_error(learner, step.entry, step.reward + p.gamma * learner.notes[OLD_VALUE])
    fade = p.gamma * p.lam if step.time > 0 else 0.0
    z = (1 - p.alpha) * fade * trace(learner, step.entry) + 1.0
    credit_traces(learner, step, fade, z, delta + drift, p)
    take_back(learner, step.entry, drift, p, step.time)
