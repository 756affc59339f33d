"""Value iteration, on action values, with one sweep of the model each step (section 4.4)."""

from tdlab.compilable import compilable
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import GammaOnly
from tdlab.learning.purposes import Control
from tdlab.learning.schedules import BY_SWEEPS
from tdlab.learning.sweeps import Sweep
from tdlab.learning.table import Table


@compilable
def value_iteration(Q: Table, sweep: Sweep, step: Transition, p: GammaOnly) -> None:
    """Replace each pair's value by its expected target, if the best action follows it (4.10)."""
    if not sweep.begin(Q):
        return
    model = sweep.model
    for state in model.states():
        sweep.old_values[state] = Q.best(state)
    for pair in model.all_pairs():
        change = Q.assign(pair, model.expected_target(pair, sweep.old_values, p.gamma))
        sweep.note_change(change)


METHOD = Method(
    name="value-iteration",
    title="Value iteration",
    short_title="Value iter.",
    summary="A sweep toward the optimal values each step",
    section=(4, 4),
    purpose=Control(),
    schedule=BY_SWEEPS,
    rule=Rule(
        function=value_iteration,
        parameters=GammaOnly,
        memory=MemoryBuilder.sweep,
        equation="Q(s,a) ← Σ p(s′, r|s, a) [r + γ max Q(s′,a′)], for all at once",
    ),
)
