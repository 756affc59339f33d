"""The offline λ-return algorithm, which is the forward view of TD(λ) (section 12.1)."""

from typing import NamedTuple

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.exact.fixed_points import Backup
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, FEATURES, LAMBDA
from tdlab.learning.purposes import Prediction
from tdlab.learning.schedules import AFTER_EACH_EPISODE
from tdlab.learning.values import StepSize, ValueFunction


class LambdaParameters(NamedTuple):
    gamma: float
    alpha: StepSize
    lam: float


@compilable
def offline_lambda_return(V: ValueFunction, G: Floats, step: Transition, p: LambdaParameters) -> None:
    """Once the episode is over, move each visited state toward its λ-return (12.4).

    The λ-returns are all worked out first, from the unchanged V, by the recursion
    G_t = R_{t+1} + γ [(1 − λ) V(S_{t+1}) + λ G_{t+1}].
    """
    if not step.is_last:
        return
    episode = step.episode
    T = step.time + 1
    G[T - 1] = step.reward + p.gamma * V.after(step)
    for t in range(T - 2, -1, -1):
        blend = (1 - p.lam) * V.at(episode.state(t + 1)) + p.lam * G[t + 1]
        G[t] = episode.reward(t + 1) + p.gamma * blend
    for t in range(T):
        V.move_toward(episode.state(t), G[t], p.alpha, time=t)


METHOD = Method(
    name="lambda-return",
    title="λ-return",
    summary="Forward view: a blend of all n-step returns",
    section=(12, 1),
    purpose=Prediction(extra_options=FEATURES, backup_for=lambda p: Backup(lam=p.lam)),
    schedule=AFTER_EACH_EPISODE,
    options=(ALPHA, LAMBDA),
    rule=Rule(
        function=offline_lambda_return,
        parameters=LambdaParameters,
        memory=MemoryBuilder.scratch_by_time,
        equation="V(S) ← V(S) + α [Gλ − V(S)], once the episode is over",
        equation_with_features="w ← w + α [G^λ − V(S)] x(S), once the episode is over",
    ),
)
