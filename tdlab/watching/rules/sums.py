"""Writing out an update's arithmetic, for a finding that sets the right sum beside the program's."""

import re
from collections.abc import Iterable, Mapping

from tdlab.watching.run import Run
from tdlab.watching.wording import short

_NAME = re.compile(r"([^\W\d]\w*)")


def figure(number: float, digits: int = 6) -> str:
    """Write a number in a sum, which has more digits than one in a sentence."""
    return short(number, digits)


def factor(number: float, digits: int = 4) -> str:
    """Write a number that follows an operator, in brackets if it is negative."""
    text = figure(number, digits)
    return f"({text})" if number < 0 else text


def written_update(formula: str, terms: Mapping[str, tuple[str, float]], new: float) -> tuple[str, str]:
    """Return an update as two lines, with each symbol over its number.

    `terms` has a symbol and a number for each name in the formula.
    """
    columns = [("new", figure(new)), (" = ", " = ")]
    for part in _NAME.split(formula.replace("*", "×")):
        if part in terms:
            symbol, number = terms[part]
            follows_operator = columns[-1][0].endswith(("+ ", "- ", "× "))
            columns.append((symbol, factor(number, digits=6) if follows_operator else figure(number)))
        elif part:
            columns.append((part, part))
    symbols = "".join(f"{symbol:^{len(number)}}" for symbol, number in columns)
    numbers = "".join(f"{number:^{len(symbol)}}" for symbol, number in columns)
    return symbols.rstrip(), numbers.rstrip()


def written_return(rewards: list[float], weights: list[float]) -> str:
    """Write a weighted sum of rewards, leaving out the middle of a long one."""
    terms = [f"{factor(weight)} × {factor(reward)}" for weight, reward in zip(weights, rewards, strict=True)]
    return " + ".join(terms if len(terms) <= 4 else [*terms[:2], "…", terms[-1]])


def both_sums(entry: str, right: Iterable[str], yours: Iterable[str], context: str = "") -> tuple[str, ...]:
    return (
        f"{context} {entry} should become:".lstrip(),
        *(f"    {line}" for line in right),
        "Your program worked out:",
        *(f"    {line}" for line in yours),
    )


def entry_name(run: Run, state: int, action: int, table: int = 0) -> str:
    """Return an entry as the program would write it, such as `Q[3, 1]`."""
    key = run.states[state]
    place = str(key[0] if len(key) == 1 else key)
    if run.tables[table].per_action:
        place += ", " + ", ".join(map(str, run.actions[action]))
    return f"{run.tables[table].name}[{place}]"
