"""An update written as a formula, which can be both worked out and printed with its numbers."""

from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.rules.one_step.observations import Observations
from tdlab.watching.rules.one_step.targets import Bootstrap
from tdlab.watching.rules.sums import both_sums, entry_name, written_update
from tdlab.watching.run import Run
from tdlab.watching.wording import short

RIGHT = "old + α * (R + γ * later - old)"


class Quantity(NamedTuple):
    symbol: str
    values: Floats  # There is one for each update.


type Quantities = dict[str, Quantity]


class Formula(NamedTuple):
    text: str  # This is a Python expression, whose names are the keys of `quantities`.
    quantities: Quantities

    def result(self, rows: Any = slice(None)) -> Floats:
        code = _compiled(self.text)
        values: Floats = eval(code, {}, {name: self.quantities[name].values[rows] for name in code.co_names})
        return values

    def written(self, row: int) -> tuple[str, str]:
        terms = {name: (symbol, float(values[row])) for name, (symbol, values) in self.quantities.items()}
        return written_update(self.text, terms, float(self.result(row)))


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<formula>", "eval")


def right_formula(seen: Observations, bootstrap: Bootstrap, alpha: Floats, gamma: float) -> Formula:
    return Formula(
        RIGHT,
        {
            "old": Quantity("old", seen.old),
            "α": Quantity("α", alpha),
            "γ": Quantity("γ", np.broadcast_to(gamma, len(seen))),
            "R": Quantity("R", seen.reward),
            "later": Quantity(bootstrap.symbol, np.where(seen.is_terminal, 0, bootstrap.values)),
        },
    )


def sums_of_update(run: Run, seen: Observations, row: int, right: Formula, yours: Formula) -> tuple[str, ...]:
    """Return the right sum for one update, and then the program's."""
    step = seen.step[row]
    entry = entry_name(run, seen.state[row], seen.action[row], seen.table[row])
    next_state = ", ".join(map(str, run.states[run.steps.next_state[step]]))
    ending = ", which is terminal" if seen.is_terminal[row] else ""
    context = f"The reward was {short(seen.reward[row])}, and S′ was {next_state}{ending}."
    return both_sums(entry, right.written(row), yours.written(row), context)
