"""Double Q-learning: one table picks the next action, and the other says what it is worth (section 6.7)."""

from typing import NamedTuple

from tdlab.compilable import compilable
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, EXPLORATION, GammaAndAlpha
from tdlab.learning.purposes import Control
from tdlab.learning.table import Table


class TwoTables(NamedTuple):
    Q1: Table
    Q2: Table


def two_tables(build: MemoryBuilder) -> TwoTables:
    return TwoTables(build.table(1, build.first_weights), build.table(2, build.first_weights))


@compilable
def double_q(Q: Table, tables: TwoTables, step: Transition, p: GammaAndAlpha) -> None:
    """Update one of the two tables, chosen by a coin (6.10). The agent acts on Q, which is their mean."""
    if step.chance.coin():
        learner, judge = tables.Q2, tables.Q1
    else:
        learner, judge = tables.Q1, tables.Q2

    best_pair = learner.greedy_pair(step.next_state, step.chance.tie_breaker())
    target = step.reward + p.gamma * judge.bootstrap(best_pair, step.is_terminal)
    learner.move_toward(step.pair, target, p.alpha)
    Q.average(step.pair, learner, judge, p.alpha)


METHOD = Method(
    name="double-q",
    title="Double Q",
    summary="One table picks the action, the other values it",
    section=(6, 7),
    purpose=Control(),
    options=(ALPHA, *EXPLORATION),
    rule=Rule(
        function=double_q,
        parameters=GammaAndAlpha,
        memory=two_tables,
        equation="Q1(S,A) ← Q1(S,A) + α [R + γ Q2(S′, argmax Q1(S′,a)) − Q1(S,A)]",
    ),
)
