"""A number to predict or a choice to make, the answer that is being typed, and how that answer compares."""

import math
from typing import NamedTuple

from tdlab.options import number
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run
from tdlab.tui.drawing.numbers import brief, last_place, significant

NUMBER_KEYS = frozenset("0123456789.,-−")
# These are commands until a number has been begun. After that, ignoring one would change the number.
KEYS_INSIDE_A_NUMBER = ("e", "E", "%", "+", "/")
MAX_TYPED_LENGTH = 14
ANSWER_BOX_WIDTH = 9
TOLERANCE = 1e-9
FIGURES_TO_TRY = range(5, 18)  # Seventeen significant figures give any float exactly.


class Question(NamedTuple):
    prompt: str
    answer: float  # With choices, this is the number of the right one, from 1. It is NaN if there is none.
    given: str = ""  # These are the numbers to work the answer out from.
    panel: int = 0  # This is the index of the panel that the question is about.
    choices: tuple[str, ...] = ()
    before: float = math.nan  # This is what the answer was before its update.

    @property
    def wanted(self) -> str:
        """What to type, in words."""
        if not self.choices:
            return "a number"
        return "1 or 2" if len(self.choices) == 2 else f"1 to {len(self.choices)}"

    @property
    def solution(self) -> str:
        """The answer as it is shown, or "" if there is none."""
        if not math.isfinite(self.answer):
            return ""
        if self.choices:
            return self.choice(f"{self.answer:g}")
        if self.is_right(brief(self.answer)):
            return brief(self.answer)
        # So few figures do not tell the answer from the old estimate.
        longer_forms = (significant(self.answer, figures) for figures in FIGURES_TO_TRY)
        return next(text for text in longer_forms if self.is_right(text))

    def choice(self, typed: str) -> str:
        """Return the text of the choice with this number, or "" if there is no such choice."""
        return {str(number): text for number, text in enumerate(self.choices, 1)}.get(typed, "")

    def accepts(self, typed: str) -> bool:
        return bool(self.choice(typed)) if self.choices else number(typed) is not None

    def edited(self, typed: str, key: str) -> str | None:
        """Return what has been typed after one more key, or None if that key is not part of an answer."""
        if key == "backspace":
            return typed[:-1] if typed else None
        if self.choices:
            if self.choice(key):
                return key
            return typed if key.isdigit() else None
        if key in NUMBER_KEYS or (typed and key in KEYS_INSIDE_A_NUMBER):
            return (typed + key)[:MAX_TYPED_LENGTH]
        return None

    def is_right(self, typed: str) -> bool:
        """Return whether this is the answer.

        A rounded number is right if it has two or more significant figures, and is nearer to the answer
        than to the estimate before the update.
        """
        guess = number(typed)
        if guess is None or not math.isfinite(self.answer):
            return False
        is_written_as_a_count = abs(self.answer) >= 1000 and typed == f"{self.answer:,.0f}"
        miss = abs(guess - self.answer)
        if is_written_as_a_count or miss <= TOLERANCE:
            return True
        if self.choices:
            return False
        second_figure = 10.0 ** (math.floor(math.log10(abs(guess))) - 1) if guess else 0.0
        rounding_error = 0.5 * min(last_place(typed), second_figure)
        is_nearer_old_estimate = abs(guess - self.before) <= miss
        return miss <= rounding_error + TOLERANCE and not is_nearer_old_estimate

    def verdict(self, typed: str) -> str:
        """Tell the student how their answer compares with the right one."""
        return self._verdict_on_choice(typed) if self.choices else self._verdict_on_number(typed)

    def _verdict_on_choice(self, typed: str) -> str:
        if self.is_right(typed):
            return f"You are right: {self.solution}."
        if self.solution:
            return f"You chose {self.choice(typed)}; the answer is {self.solution}."
        return f"You chose {self.choice(typed)}."

    def _verdict_on_number(self, typed: str) -> str:
        guess = number(typed)
        answer = self.solution
        if not answer:
            return "It has diverged."
        if guess is None:
            return f"{typed} is not a number. The answer is {answer}."
        if self.is_right(typed):
            return f"Right: it is {answer}."
        direction = "high" if guess > self.answer else "low"
        return (
            f"You said {typed}; it is {answer}. Yours is {brief(abs(guess - self.answer))} too {direction}."
        )


class Guess:
    """A question, with what the user has typed in answer so far."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.typed = ""

    def takes(self, key: str) -> bool:
        """Return whether this key is part of an answer, and so is not a command."""
        return self.question.edited(self.typed, key) is not None

    def type(self, key: str) -> None:
        edited = self.question.edited(self.typed, key)
        if edited is not None:
            self.typed = edited

    def paste(self, text: str) -> None:
        """Replace the answer with pasted text, if that is an answer."""
        if self.question.accepts(text.strip()):
            self.typed = text.strip()[:MAX_TYPED_LENGTH]


def answer_box(typed: str) -> Run:
    return f" {typed}_".ljust(ANSWER_BOX_WIDTH), s.on(s.CHOSEN) | s.BOLD
