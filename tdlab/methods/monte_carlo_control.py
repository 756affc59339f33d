"""On-policy Monte Carlo control, with an ε-greedy policy (section 5.4).

The book's box ends by making the policy ε-greedy for the new Q. Here the agent reads Q whenever it acts.
"""

from dataclasses import replace

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule, Variant
from tdlab.learning.parameters import ALPHA, EXPLORATION, VISIT, GammaAndAlpha
from tdlab.learning.purposes import OnPolicyControl
from tdlab.learning.schedules import FROM_RETURNS
from tdlab.learning.values import ValueFunction
from tdlab.methods.returns import compute_returns


@compilable
def first_visit_mc_control(Q: ValueFunction, G: Floats, step: Transition, p: GammaAndAlpha) -> None:
    """Move each pair of a finished episode toward the return that followed its first visit."""
    if not step.is_terminal:
        return
    episode = step.episode
    T = step.time + 1
    compute_returns(G, episode, T, p.gamma)
    for t in range(T):
        if episode.is_first_visit(t):
            Q.move_toward(episode.pair(t), G[t], p.alpha, time=t)
        else:
            Q.skip(episode.pair(t), G[t], time=t)


@compilable
def every_visit_mc_control(Q: ValueFunction, G: Floats, step: Transition, p: GammaAndAlpha) -> None:
    """Move each pair of a finished episode toward the return that followed each of its visits."""
    if not step.is_terminal:
        return
    episode = step.episode
    T = step.time + 1
    compute_returns(G, episode, T, p.gamma)
    for t in range(T):
        Q.move_toward(episode.pair(t), G[t], p.alpha, time=t)


FIRST_VISIT = Rule(
    function=first_visit_mc_control,
    parameters=GammaAndAlpha,
    memory=MemoryBuilder.scratch_by_time,
    equation="Q(S,A) ← Q(S,A) + α [G − Q(S,A)], once the episode has ended",
)
EVERY_VISIT = replace(FIRST_VISIT, function=every_visit_mc_control)
METHOD = Method(
    name="mc-control",
    title="MC control",
    summary="Monte Carlo on actions",
    section=(5, 4),
    purpose=OnPolicyControl(),
    schedule=FROM_RETURNS,
    options=(VISIT, ALPHA, *EXPLORATION),
    rule=FIRST_VISIT,
    variants=(Variant(lambda settings: settings["visit"] == "every", EVERY_VISIT),),
)
