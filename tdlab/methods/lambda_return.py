"""The offline λ-return algorithm: the forward view of TD(λ)."""

from typing import NamedTuple

from tdlab.envs.world import Floats
from tdlab.explain.explanation import Role, Source, Term
from tdlab.explain.step import Step
from tdlab.learning.compilable import compilable
from tdlab.learning.limits import Backup
from tdlab.learning.records import Update
from tdlab.learning.values import (
    StepSize,
    Transition,
    Values,
    entry_at,
    move_toward,
    remembers_episode,
    reward_at,
    value,
    value_after,
)
from tdlab.methods.method import ALPHA, FEATURES, LAMBDA, Method
from tdlab.methods.monte_carlo import ByReturn


class Parameters(NamedTuple):
    gamma: float
    alpha: StepSize
    lam: float


class Returns(NamedTuple):
    G: Floats  # by time


@compilable
def lambda_return(V: Values, step: Transition, p: Parameters, own: Returns) -> None:
    """V(S_t) ← V(S_t) + α [G_t^λ − V(S_t)], once the episode is over   (12.4)

    where G_t^λ = R_{t+1} + γ [(1 − λ) V(S_{t+1}) + λ G_{t+1}^λ], all from the unchanged V.
    """
    if not (step.last and remembers_episode(V, step)):
        return
    onward = value_after(V, step)
    for t in range(step.time, -1, -1):
        G = reward_at(V, t) + p.gamma * onward
        own.G[t] = G
        onward = (1 - p.lam) * value(V, entry_at(V, t)) + p.lam * G
    for t in range(step.time + 1):
        move_toward(V, entry_at(V, t), own.G[t], p.alpha, t)


class ByLambdaReturn(ByReturn):
    signal_name, signal_symbol, target_symbol = "λ-return Gλ", "Gλ", "Gλ"

    def onward(self, step: Step, update: Update) -> tuple[Term | str, ...]:
        if update.time == step.move.time:
            return (step.borrowed(update),)
        entry, lam = entry_at(step.V, update.time + 1), step.p.lam
        ahead = Term(step.names.entry(entry), float(step.before[entry]), Role.BORROWED)
        later = Term("next Gλ", float(step.own.G[update.time + 1]), Role.RESULT)
        return (
            "(",
            Term("(1-λ)", 1 - lam, Role.PARAMETER),
            "×",
            ahead,
            "+",
            Term("λ", lam, Role.PARAMETER),
            "×",
            later,
            ")",
        )

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        if update.time == step.move.time:
            return super().sources(step, update)
        return (Source(entry_at(step.V, update.time + 1)),)


METHODS = [
    Method(
        name="lambda-return",
        title="λ-return",
        summary="Forward view: a blend of all n-step returns",
        section=(12, 1),
        rule=lambda_return,
        parameters=Parameters,
        options=(ALPHA, LAMBDA),
        extras=FEATURES,
        general={"": "w ← w + α [G^λ − V(S)] x(S), once the episode is over"},
        backup=lambda p: Backup(lam=p.lam),
        own=lambda sizes: Returns(sizes.scratch(sizes.longest_episode)),
        whole_episodes=True,
        explainer=ByLambdaReturn(),
        by_hand=True,
    )
]
