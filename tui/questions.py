"""A number to predict or a choice to make, and how a guess compares."""

import math
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from tdlab.lab.learner import Learner
from tdlab.options import number
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run
from tdlab.tui.drawing.numbers import brief, last_place, significant

NUMBER_KEYS = frozenset("0123456789.,-/−")


class Question(NamedTuple):
    prompt: str
    answer: float  # with choices, the number of the right one, from 1. NaN if there is none.
    given: str = ""  # the numbers to work it out from
    panel: int = 0  # whose it is
    choices: tuple[str, ...] = ()
    before: float = math.nan  # what the answer was before its update

    @property
    def wanted(self) -> str:
        count = len(self.choices)
        return "1 or 2" if count == 2 else f"1 to {count}" if count else "a number"

    @property
    def solution(self) -> str:
        """The answer in words, if there is one."""
        if not math.isfinite(self.answer):
            return ""
        if self.choices:
            return self.choice(f"{self.answer:g}")
        # Four figures may not tell the answer from the old estimate. Seventeen give any float exactly.
        longer = (significant(self.answer, figures) for figures in range(5, 18))
        return next(filter(self.is_right, chain([brief(self.answer)], longer)))

    def choice(self, typed: str) -> str:
        return {str(number): text for number, text in enumerate(self.choices, 1)}.get(typed, "")

    def accepts(self, typed: str) -> bool:
        return bool(self.choice(typed)) if self.choices else number(typed) is not None

    def edited(self, typed: str, key: str) -> str | None:
        """An answer being typed, after this key; None if the key is not for it."""
        if key == "backspace":
            return typed[:-1] if typed else None
        if self.choices:
            return key if self.choice(key) else typed if key.isdigit() else None
        # Dropping one of these would change the number.
        if key in NUMBER_KEYS or (typed and key in ("e", "E", "%", "+")):
            return (typed + key)[:14]
        return None

    def is_right(self, typed: str) -> bool:
        """A number is right as far as it goes, if that is two significant figures and shows the change."""
        guess = number(typed)
        if guess is None or not math.isfinite(self.answer):
            return False
        if typed == f"{self.answer:,.0f}" and abs(self.answer) >= 1000:  # as a lesson writes a count
            return True
        second_figure = 10.0 ** (math.floor(math.log10(abs(guess))) - 1) if guess else 0.0
        rounding = 0.0 if self.choices else 0.5 * min(last_place(typed), second_figure)
        miss = abs(guess - self.answer)
        return miss <= 1e-9 or (miss <= rounding + 1e-9 and not miss >= abs(guess - self.before))

    def verdict(self, typed: str) -> str:
        guess, answer = number(typed), self.solution
        if self.choices:
            said = f"You chose {self.choice(typed)}"
            if self.is_right(typed):
                return f"You are right: {answer}."
            return f"{said}; the answer is {answer}." if answer else f"{said}."
        if not answer:
            return "It has diverged."
        if guess is None:
            return f"{typed} is not a number. The answer is {answer}."
        if self.is_right(typed):
            return f"Right: it is {answer}."
        way = "high" if guess > self.answer else "low"
        return f"You said {typed}; it is {answer}. Yours is {brief(abs(guess - self.answer))} too {way}."


def answer_box(typed: str) -> Run:
    return f" {typed}_".ljust(9), s.on(s.CHOSEN) | s.BOLD


@dataclass
class Guessing:
    """Predict, then reveal."""

    hiding: bool = False  # each step's updates are hidden until the next key
    before: list[Learner] = field(default_factory=list)  # the learners as they were, while they are
    question: Question | None = None
    typed: str = ""
