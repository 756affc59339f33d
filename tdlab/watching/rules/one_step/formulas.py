"""An update written as a formula, which can be both worked out and printed with its numbers."""

import re
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.rules.one_step.observations import Observations
from tdlab.watching.rules.one_step.targets import Bootstrap
from tdlab.watching.rules.step_sizes import short
from tdlab.watching.run import Run

RIGHT = "old + α * (R + γ * later - old)"
_NAME = re.compile(r"([^\W\d]\w*)")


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

    def written(self, row: int, result_symbol: str) -> tuple[str, str]:
        """Return one update's sum as two lines, with each symbol over its number."""
        columns = [(result_symbol, _figure(float(self.result(row)))), (" = ", " = ")]
        for part in _NAME.split(self.text.replace("*", "×")):
            if quantity := self.quantities.get(part):
                number = _figure(float(quantity.values[row]))
                follows_operator = columns[-1][0].endswith(("+ ", "- ", "× "))
                is_bracketed = number.startswith("-") and follows_operator
                columns.append((quantity.symbol, f"({number})" if is_bracketed else number))
            elif part:
                columns.append((part, part))
        symbols = "".join(f"{symbol:^{len(number)}}" for symbol, number in columns)
        numbers = "".join(f"{number:^{len(symbol)}}" for symbol, number in columns)
        return symbols.rstrip(), numbers.rstrip()


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<formula>", "eval")


def _figure(number: float) -> str:
    return re.sub(r"^(-?)0\.", r"\1.", f"{number + 0:.6g}")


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


def entry_name(run: Run, state: int, action: int, table: int = 0) -> str:
    """Return an entry as the program would write it, such as `Q[3, 1]`."""
    key = run.states[state]
    place = str(key[0] if len(key) == 1 else key)
    if run.tables[table].per_action:
        place += ", " + ", ".join(map(str, run.actions[action]))
    return f"{run.tables[table].name}[{place}]"


def both_sums(run: Run, seen: Observations, row: int, right: Formula, yours: Formula) -> tuple[str, ...]:
    """Return the right sum for one update, and then the program's."""
    step = seen.step[row]
    entry = entry_name(run, seen.state[row], seen.action[row], seen.table[row])
    next_state = ", ".join(map(str, run.states[run.steps.next_state[step]]))
    ending = ", which is terminal" if seen.is_terminal[row] else ""
    return (
        f"The reward was {short(seen.reward[row])}, and S′ was {next_state}{ending}. {entry} should become:",
        *(f"    {line}" for line in right.written(row, "new")),
        "Your program worked out:",
        *(f"    {line}" for line in yours.written(row, "new")),
    )
