"""Monte Carlo prediction: wait for the episode to end, and learn from its returns (section 5.1).

The book's box averages the returns, which is `mc:alpha=1/n`; the default here is a constant α (6.1). The box
also updates as it walks backward, where this goes forward. In a table, the order matters only if a state is
updated twice in one episode with a constant α. `G` is scratch memory, with room for each time step's return.
"""

from dataclasses import replace

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule, Variant, has_behaviour_policy
from tdlab.learning.parameters import ALPHA, FEATURES, RATIO, VISIT, GammaAndAlpha
from tdlab.learning.purposes import Prediction
from tdlab.learning.schedules import FROM_RETURNS
from tdlab.learning.values import ValueFunction
from tdlab.methods.importance_sampling import ORDINARY, WEIGHTED
from tdlab.methods.returns import compute_returns


@compilable
def first_visit_mc(V: ValueFunction, G: Floats, step: Transition, p: GammaAndAlpha) -> None:
    """Move each state of a finished episode toward the return that followed its first visit (6.1)."""
    if not step.is_terminal:  # An episode that is cut short has no returns, so it teaches nothing.
        return
    episode = step.episode
    T = step.time + 1
    compute_returns(G, episode, T, p.gamma)
    for t in range(T):
        if episode.is_first_visit(t):
            V.move_toward(episode.state(t), G[t], p.alpha, time=t)
        else:
            V.skip(episode.state(t), G[t], time=t)  # This changes nothing, but lets the screen say why.


@compilable
def every_visit_mc(V: ValueFunction, G: Floats, step: Transition, p: GammaAndAlpha) -> None:
    """Move each state of a finished episode toward the return that followed each of its visits."""
    if not step.is_terminal:
        return
    episode = step.episode
    T = step.time + 1
    compute_returns(G, episode, T, p.gamma)
    for t in range(T):
        V.move_toward(episode.state(t), G[t], p.alpha, time=t)


FIRST_VISIT = Rule(
    function=first_visit_mc,
    parameters=GammaAndAlpha,
    memory=MemoryBuilder.scratch_by_time,
    equation="V(S) ← V(S) + α [G − V(S)], once the episode has ended",
    equation_with_features="w ← w + α [G − V(S)] x(S), at the end",
)
MC_RATIO = replace(RATIO, default="weighted", words=("ordinary", "weighted", "off"))
METHOD = Method(
    name="mc",
    title="MC",
    summary="Monte Carlo: wait for the return",
    section=(5, 1),
    purpose=Prediction(extra_options=(MC_RATIO, *FEATURES)),
    schedule=FROM_RETURNS,
    options=(VISIT, ALPHA),
    rule=FIRST_VISIT,
    # The first variant that applies is used. With ratio=off, ordinary sampling runs with every ρ set to 1.
    variants=(
        Variant(lambda settings: settings.get("ratio") == "weighted", WEIGHTED),
        Variant(has_behaviour_policy, ORDINARY),
        Variant(lambda settings: settings["visit"] == "every", replace(FIRST_VISIT, function=every_visit_mc)),
    ),
)
