"""A number to predict, and how a guess compares."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from tdlab.lab.learner import Learner
from tdlab.options import number
from tdlab.tui.drawing.numbers import brief

NUMBER_KEYS = frozenset("0123456789.,-/−")


class Question(NamedTuple):
    prompt: str
    answer: float
    given: str = ""  # the numbers to work it out from
    panel: int = 0  # whose it is

    def is_right(self, typed: str) -> bool:
        """Right as far as it goes, if that is at least two significant figures."""
        guess, digits = number(typed), typed.replace(",", ".").partition(".")[2]
        rounding = min(0.5 * 10.0 ** -len(digits), 0.05 * abs(self.answer))
        return guess is not None and abs(guess - self.answer) <= rounding + 1e-9

    def verdict(self, typed: str) -> str:
        guess, answer = number(typed), brief(self.answer)
        if guess is None or not math.isfinite(self.answer):
            return (
                f"{typed} is not a number. The answer is {answer}." if guess is None else "It has diverged."
            )
        if self.is_right(typed):
            return f"Right: it is {answer}."
        way = "high" if guess > self.answer else "low"
        return f"You said {typed}; it is {answer}. Yours is {brief(abs(guess - self.answer))} too {way}."


def edited(typed: str, key: str) -> str | None:
    """A number being typed, after this key; None if the key is not for it."""
    if key in NUMBER_KEYS or (typed and key in ("e", "E", "%", "+")):  # dropping one would change the number
        return (typed + key)[:14]
    return typed[:-1] if key == "backspace" and typed else None


@dataclass
class Guessing:
    """Predict, then reveal."""

    hiding: bool = False  # each step's updates are hidden until the next key
    before: list[Learner] = field(default_factory=list)  # the learners as they were, while they are
    question: Question | None = None
    typed: str = ""
