"""Replaying a watched program's table, and keeping a built-in method in step with that program."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tdlab.learning.episodes import Transition
from tdlab.learning.log import NOW
from tdlab.learning.method import Algorithm, Method, Rule
from tdlab.learning.parameters import GammaOnly
from tdlab.learning.purposes import Control, Prediction
from tdlab.learning.records import MAIN_TABLE, UpdateKind
from tdlab.learning.table import Table
from tdlab.learning.values import StepSize
lazy from tdlab.envs.recording.program import NOT_RECORDED, RecordedProgram


class RecordedTable(Method):
    """Stands for a program's own table. It applies the changes that were recorded, and runs no code."""

    @property
    def is_built_in(self) -> bool:
        return False


def _needs_program(V: Table, step: Transition, p: GammaOnly) -> None:
    raise NotImplementedError("`algorithm_beside` puts a program's changes in place of this rule.")


RECORDED_TABLES = {
    per_action: RecordedTable(
        name=f"program-{letter.lower()}",
        title=f"Program's {letter}",
        summary="The program's own table, as it was recorded",
        section=(),
        purpose=purpose,
        rule=Rule(function=_needs_program, parameters=GammaOnly, equation="as the program changed it"),
    )
    for per_action, letter, purpose in ((False, "V", Prediction()), (True, "Q", Control()))
}


@lru_cache(maxsize=8)
def algorithm_beside(program: RecordedProgram, algorithm: Algorithm) -> Algorithm:
    """Return the algorithm as it runs on this program's steps."""
    by_step = (program.alpha_factor, program.epsilon_factor, program.next_action, program.coin)
    if isinstance(algorithm.method, RecordedTable):
        function = _replaying(program)
    elif any(map(len, by_step)) and not algorithm.method.schedule.uses_model:
        function = _in_step_with(program, algorithm.rule.function)
    else:
        return algorithm
    return replace(algorithm, rule=replace(algorithm.rule, function=function))


def _replaying(program: RecordedProgram) -> Callable[..., None]:
    """Return a rule that makes the changes that the program made."""
    first_change = np.searchsorted(program.change_step, np.arange(program.change_step.max(initial=0) + 2))
    bounds = first_change.tolist()
    entries = program.change_entry.tolist()
    values = program.change_value.tolist()

    def replay_changes(V: Table, step: Transition, p: GammaOnly) -> None:
        number = step.chance.step  # This counts from 1.
        if number >= len(bounds):
            return
        for change in range(bounds[number - 1], bounds[number]):
            entry = entries[change]
            old = V.at(entry)
            new = values[change]
            V.store(entry, new)
            V.count_visit(entry)
            V.log.write_update(
                UpdateKind.DERIVED, MAIN_TABLE, entry, NOW, old, math.nan, new - old, 1.0, 1.0, new
            )

    return replay_changes


class _RecordedCoin(NamedTuple):
    """Stands in for a step's random draws in double learning. Ties go to the first action, as in `argmax`."""

    is_second_table: bool

    def coin(self) -> bool:
        return self.is_second_table

    def tie_breaker(self) -> int:
        return 0


def _in_step_with(program: RecordedProgram, rule: Callable[..., None]) -> Callable[..., None]:
    """Return the rule, given the choices that were the program's to make: α, ε, A′ and which table learns."""
    alpha_factors = program.alpha_factor.tolist()
    epsilon_factors = program.epsilon_factor.tolist()
    next_actions = program.next_action.tolist()
    coins = program.coin.tolist() if rule.__name__ == "double_q" else []

    def learn_in_step(V: Table, *arguments: Any) -> None:
        *memory, step, p = arguments
        index = step.chance.step - 1
        if alpha_factors:
            if alpha_factors[index] == 0:
                return
            if isinstance(getattr(p, "alpha", None), StepSize):
                alpha = StepSize(p.alpha.constant * alpha_factors[index], p.alpha.is_sample_average)
                p = p._replace(alpha=alpha)
        if epsilon_factors:
            step = step._replace(epsilon=step.epsilon * epsilon_factors[index])
        if next_actions and next_actions[index] != NOT_RECORDED:
            step = step._replace(next_pair=V.actions.pair(step.next_state, next_actions[index]))
        if coins:
            step = step._replace(chance=_RecordedCoin(bool(coins[index])))
        rule(V, *memory, step, p)

    return learn_in_step
