"""n-step TD: wait for n rewards, and then bootstrap from the estimate that follows them (section 7.1).

As in the book, tau is the time whose estimate is being updated. The book finishes an episode's last updates
in extra turns of its loop. Here they are all made at the episode's last step.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.envs.world import Ints
from tdlab.exact.fixed_points import Backup
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule, Variant, has_behaviour_policy
from tdlab.learning.parameters import ALPHA, FEATURES, RATIO, N
from tdlab.learning.purposes import Prediction
from tdlab.learning.values import StepSize, ValueFunction


class NStepParameters(NamedTuple):
    gamma: float
    alpha: StepSize
    n: int


@compilable
class Waiting(NamedTuple):
    """The visits that are still waiting for their update."""

    earliest: Ints  # one number: the time of the earliest of them

    def due(self, step: Transition, n: int) -> range:
        """Return the times that are updated at this step, and stop them waiting.

        That is the visit n steps back, or all that are left if the episode is over.
        """
        first = self.earliest[0] if step.time > 0 else 0
        now = step.time + 1
        stop = now if step.is_last else max(first, now - n + 1)
        self.earliest[0] = stop
        return range(first, stop)


def nothing_waiting(build: MemoryBuilder) -> Waiting:
    return Waiting(np.zeros(1, np.int64))


@compilable
def n_step_return(step: Transition, tau: int, gamma: float, next_value: float) -> float:
    """Return the discounted rewards from time tau up to this step, plus the discounted `next_value` (7.1)."""
    G = 0.0
    discount = 1.0
    for t in range(tau + 1, step.time + 2):
        G += discount * step.episode.reward(t)
        discount *= gamma
    return G + discount * next_value


@compilable
def n_step_td(V: ValueFunction, waiting: Waiting, step: Transition, p: NStepParameters) -> None:
    """Move the state that was visited n steps ago toward its n-step return (7.2)."""
    for tau in waiting.due(step, p.n):
        G = n_step_return(step, tau, p.gamma, V.after(step))
        V.move_toward(step.episode.state(tau), G, p.alpha, time=tau)


@compilable
def off_policy_n_step_td(V: ValueFunction, waiting: Waiting, step: Transition, p: NStepParameters) -> None:
    """Update as n-step TD does, with the step multiplied by W, the product of ρ over those n moves (7.9)."""
    for tau in waiting.due(step, p.n):
        W = 1.0
        for t in range(tau, step.time + 1):
            W *= step.episode.rho(t)
        V.note_ratio(W)
        G = n_step_return(step, tau, p.gamma, V.after(step))
        V.move_toward(step.episode.state(tau), G, p.alpha, time=tau, rho=W)


ON_POLICY = Rule(
    function=n_step_td,
    parameters=NStepParameters,
    memory=nothing_waiting,
    equation="V(S) ← V(S) + α [R1 + … + γ^(n−1) Rn + γ^n V(Sn) − V(S)]",
    equation_with_features="w ← w + α [n-step return − V(S)] x(S)",
)
OFF_POLICY = replace(
    ON_POLICY,
    function=off_policy_n_step_td,
    equation="V(S) ← V(S) + α W [n-step return − V(S)], where W = Π ρ",
    equation_with_features="w ← w + α W [n-step return − V(S)] x(S), where W = Π ρ",
)
METHOD = Method(
    name="nstep",
    title="n-step",
    summary="n rewards, then trust an estimate",
    section=(7, 1),
    purpose=Prediction(extra_options=(RATIO, *FEATURES), backup_for=lambda p: Backup(n=p.n)),
    options=(ALPHA, N),
    rule=ON_POLICY,
    variants=(Variant(has_behaviour_policy, OFF_POLICY),),
)
