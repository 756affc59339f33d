"""Double Q-learning: one table picks the next action, and the other says what it is worth."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.explain.explainer import averages
from tdlab.explain.explanation import Equation, Role, Term, Wording
from tdlab.explain.step import Step, alpha_of, moved
from tdlab.learning.acting import EPSILON_GREEDY, best_action
from tdlab.learning.algorithm import Sizes
from tdlab.learning.chance import below, scramble
from tdlab.learning.compilable import compilable
from tdlab.learning.records import ESTIMATES, NO_ENTRY, Kind, Update, as_update, borrow, write_update
from tdlab.learning.values import StepSize, Transition, Values, step_size
from tdlab.methods.method import ALPHA, EXPLORING, Method
from tdlab.methods.one_step import OneStep, Parameters


class TwoTables(NamedTuple):
    """By table, then entry."""

    q: Floats
    counts: Ints


def two_tables(sizes: Sizes) -> TwoTables:
    return TwoTables(np.tile(sizes.first_estimates, (2, 1)), np.zeros((2, sizes.entries), np.int64))


@compilable
def double_q(Q: Values, step: Transition, p: Parameters, own: TwoTables) -> None:
    """Q1(S,A) ← Q1(S,A) + α [R + γ Q2(S′, argmax Q1(S′,a)) − Q1(S,A)]   (6.10)

    A coin decides which table plays Q1. The agent acts on the mean of the two.
    """
    table = below(2, step.bits)
    target = step.reward + p.gamma * judged_by_other(Q, step, own.q[table], own.q[1 - table])
    move_table_toward(Q, own, table, step, target, p.alpha)


@compilable
def judged_by_other(Q: Values, step: Transition, picker: Floats, judge: Floats) -> float:
    if step.terminal:
        return borrow(Q.log, NO_ENTRY, 0.0)
    best = Q.entries.first[step.next_state] + best_action(
        Q.dynamics, picker, step.next_state, scramble(step.bits)
    )
    return borrow(Q.log, best, judge[best])


@compilable
def move_table_toward(
    Q: Values, own: TwoTables, table: int, step: Transition, target: float, alpha: StepSize
) -> None:
    """Q1 ← Q1 + α [target − Q1]. The estimate, which is the mean of the tables, moves half as far."""
    entry, q, counts = step.entry, own.q[table], own.counts[table]
    counts[entry] += 1
    old, old_mean, size = q[entry], Q.estimates[entry], step_size(alpha, counts, entry)
    error = target - old
    q[entry] = new = old + size * error
    Q.estimates[entry] = mean = (new + own.q[1 - table, entry]) / 2
    Q.targets[entry], Q.errors[entry] = target, error
    write_update(Q.log, Kind.REAL, 1 + table, entry, step.time, old, target, error, size, 1.0, new)
    write_update(Q.log, Kind.DERIVED, ESTIMATES, entry, step.time, old_mean, target, error, size, 0.5, mean)


class CoinToss(OneStep):
    essential = 3

    def who(self, step: Step) -> Wording:
        table = step.rows[0]["table"]
        name = step.names.entry(step.entry, f"Q{table}")
        return Wording(
            f"{name} alone", f"A coin picked Q{table}, so only {name} learns. Q is the mean of Q1 and Q2."
        )

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        own = as_update(step.rows[0])
        name, other = step.names.entry(own.entry, f"Q{own.table}"), f"Q{3 - own.table}"
        borrowed = step.borrowed(own, step.names.entry(own.borrowed, other))
        q1, q2 = (
            Term(f"Q{1 + table}", float(q[own.entry]), Role.UPDATED) for table, q in enumerate(step.own.q)
        )
        mean = Term(f"new {step.names.entry(own.entry)}", update.new, Role.UPDATED)
        return (
            step.td_error(step.reward_at(own.time), borrowed, name, own.old, own.error),
            moved(own, name, alpha_of(own, averages(step.p)), "×", Term("δ", own.error, Role.RESULT)),
            Equation(mean, ("(", q1, "+", q2, ")", "÷", Term("2", 2, Role.PARAMETER))),
        )

    def why_borrowed(self, step: Step) -> str:
        table = step.rows[0]["table"]
        return f"Q{table}'s pick, as Q{3 - table} values it"


METHODS = [
    Method(
        name="double-q",
        title="Double Q",
        summary="One table picks the action, the other values it",
        section=(6, 7),
        rule=double_q,
        parameters=Parameters,
        options=(ALPHA, *EXPLORING),
        own=two_tables,
        actor=EPSILON_GREEDY,
        on_pairs=True,
        explainer=CoinToss(),
    )
]
