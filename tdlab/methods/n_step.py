"""n-step TD, and n-step SARSA, which is the same rule with Q(S,A) for V(S)."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Ints
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.step import Step
from tdlab.learning.compilable import compilable
from tdlab.learning.limits import Backup
from tdlab.learning.ratios import ratio_at
from tdlab.learning.records import Update
from tdlab.learning.values import (
    StepSize,
    Transition,
    Values,
    entry_at,
    move_toward,
    note_ratio,
    reward_at,
    value_after,
)
from tdlab.methods.method import ALPHA, FEATURES, RATIO, Method, N
from tdlab.methods.one_step import next_move
from tdlab.words import plural

SPELT_OUT = 4  # more rewards than these are shown as one sum


class Parameters(NamedTuple):
    gamma: float
    alpha: StepSize
    n: int


class Queue(NamedTuple):
    oldest: Ints  # the time of the earliest visit that is still waiting


@compilable
def nstep(V: Values, step: Transition, p: Parameters, own: Queue) -> None:
    """V(S_t) ← V(S_t) + α [R_{t+1} + … + γ^(n−1) R_{t+n} + γ^n V(S_{t+n}) − V(S_t)]   (7.2)

    Off-policy, the step is α W, where W is the product of ρ over those n moves (7.9).
    """
    t = own.oldest[0] if step.time > 0 else 0
    now = step.time + 1
    while t + p.n <= now or (step.last and t < now):
        G, discount, W = 0.0, 1.0, 1.0
        for k in range(t, now):
            G += discount * reward_at(V, k)
            discount *= p.gamma
            W *= ratio_at(V.ratios, k)
        G += discount * value_after(V, step)
        note_ratio(V, W)
        move_toward(V, entry_at(V, t), G, p.alpha, t, W)
        t += 1
    own.oldest[0] = t


class AfterN(Explainer):
    signal_name, signal_symbol, target_symbol = "n-step return G", "G", "G"

    def waiting_since(self, step: Step) -> int:
        return int(step.own.oldest[0])

    def who(self, step: Step) -> Wording:
        seen, n, count = step.move.time + 1, step.p.n, len(step.rows)
        if not count:
            return Wording(f"none: has {seen} of {n} rewards", f"It waits for {n} rewards, and has {seen}.")
        if count > 1:
            return Wording(
                f"the last {count} visits", f"The {count} visits that were still waiting all learn now."
            )
        name, back = (
            step.names.entry(int(step.rows[0]["entry"])),
            plural(seen - int(step.rows[0]["time"]), "step"),
        )
        return Wording(f"{name}, {back} back", f"{name} learns, now that its visit is {back} back.")

    def signal(self, step: Step) -> Signal:
        waiting = np.zeros(len(step.before), np.bool_)
        waiting[step.entries_of(step.recent(step.move.time + 1 - self.waiting_since(step)).pairs)] = True
        known = np.where(step.updated, step.V.targets, np.nan)
        values = step.workspace.by_state(np.nan_to_num(known, nan=-np.inf))
        fresh = step.any_by_state(step.updated)
        values, waits = (
            np.where(fresh, step.workspace.sane(values), np.nan),
            step.any_by_state(waiting) & ~fresh,
        )
        return Signal(self.signal_name, self.signal_symbol, values, waiting=waits)

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        span, gamma = step.move.time + 1 - update.time, step.gamma.number
        rewards = [step.reward_at(update.time + k, f"R{k + 1}") for k in range(span)]

        def discounted(term: Term, k: int) -> tuple[Term | str, ...]:
            weight = Term("γ" if k == 1 else f"γ^{k}", gamma**k, Role.PARAMETER)
            return (term,) if k == 0 or gamma == 1 else (weight, "×", term)

        if span > SPELT_OUT:
            total = sum(gamma**k * reward.number for k, reward in enumerate(rewards))
            rewards = [Term(f"{span} rewards" + (", discounted" if gamma < 1 else ""), total, Role.REWARD)]
        parts = [part for k, reward in enumerate(rewards) for part in (*discounted(reward, k), "+")]
        G = Equation(
            Term("G", update.target, Role.RESULT), (*parts, *discounted(step.borrowed(update), span))
        )
        return G, self.short_sum(update, step.names.entry(update.entry), step.p)

    def why_borrowed(self, step: Step) -> str:
        return next_move(step)


NSTEP = Method(
    name="nstep",
    title="n-step",
    summary="n rewards, then trust an estimate",
    section=(7, 1),
    rule=nstep,
    parameters=Parameters,
    options=(ALPHA, N),
    extras=(RATIO, *FEATURES),
    general={"": "w ← w + α W [n-step return − V(S)] x(S), where W = Π ρ"},
    backup=lambda p: Backup(n=p.n),
    own=lambda sizes: Queue(np.zeros(1, np.int64)),
    explainer=AfterN(),
    by_hand=True,
)
METHODS = [NSTEP, NSTEP.on_actions("nstep-sarsa", "n-step SARSA", "n-step TD on actions", short="n-SARSA")]
