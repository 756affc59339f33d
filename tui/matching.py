"""Matching what the user has typed against a list of choices, for the search and for every picker."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from tdlab.tui.asking import Choice

GREEK_LETTERS = {
    "α": "alpha",
    "β": "beta",
    "γ": "gamma",
    "δ": "delta",
    "ε": "epsilon",
    "λ": "lambda",
    "π": "pi",
    "ρ": "rho",
}
# These are skipped, so that "open the corridor" finds as much as "open corridor" does.
FILLER_WORDS = frozenset(
    {
        "a",
        "an",
        "and",
        "do",
        "does",
        "for",
        "has",
        "have",
        "how",
        "i",
        "in",
        "is",
        "its",
        "my",
        "of",
        "the",
        "this",
        "to",
    }
)
# Shorter words would be found inside too many others, and their final "s" is seldom a plural.
MIN_LONG_WORD_LENGTH = 4

WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")  # A number such as 6.2 is one word.
# This finds the signs of a spec (nstep:n=8), a path, a file's suffix, or a Gymnasium id's version.
SPEC_PATH_OR_ID = re.compile(r"[:=,/\\~]|\.[A-Za-z]\w*$|-v\d+$")


class _Match(IntEnum):
    """What the typed text is, taken as a whole. The best match comes first."""

    VALUE = auto()  # It is this to the letter, which tells apart files such as a-b.txt and ab.txt.
    NAME = auto()
    LABEL = auto()
    KEYWORD_PHRASE = auto()
    SEPARATE_WORDS = auto()


class _Rank(NamedTuple):
    """How well a choice matches. The lowest rank is the best."""

    match: _Match
    total_word_rank: int = 0


def matching_choices(typed: str, choices: Sequence[Choice], accepts_free_text: bool = False) -> list[Choice]:
    """Return the choices that contain every typed word, with the best match first.

    Case, punctuation, spacing and the order of the words do not matter, and "lambda" is the same as "λ". A
    match in the name beats one in the label, then the keywords, then the detail. Equal matches keep their
    order. With `accepts_free_text`, the typed text itself is offered too.
    """
    typed = typed.strip()
    if not typed:
        return [choice for choice in choices if choice.is_listed_at_first]

    ranked = [(rank, choice) for choice in choices if (rank := _rank(typed, choice)) is not None]
    ranked.sort(key=lambda pair: pair[0])
    matches = [choice for _, choice in ranked]
    return _with_free_text(typed, matches) if accepts_free_text else matches


def _with_free_text(typed: str, matches: list[Choice]) -> list[Choice]:
    """Add the typed text as a choice, unless it is just a part of the best match's name or label.

    A spec, a path or an id comes first, or else enter would take "../maze.txt" to mean "maze.txt".
    """
    if matches and typed.casefold() in f"{matches[0].name} {matches[0].label}".casefold():
        return matches
    free_text = Choice(typed, typed, "as typed")
    if SPEC_PATH_OR_ID.search(typed):
        return [free_text, *matches]
    return [*matches, free_text]


def _rank(typed: str, choice: Choice) -> _Rank | None:
    """Return how well the typed text matches a choice, or None if it does not."""
    if typed == choice.value == choice.label:
        return _Rank(_Match.VALUE)
    typed_words = _words(typed)
    if not typed_words:  # Only punctuation was typed, which may be a key or a folder such as "../".
        is_match = typed == choice.key or choice.label.startswith(typed)
        return _Rank(_Match.SEPARATE_WORDS) if is_match else None

    if _same_words(typed, choice.name):
        return _Rank(_Match.NAME)
    if _same_words(typed, choice.label):
        return _Rank(_Match.LABEL)
    if any(_same_words(typed, phrase) for phrase in choice.keywords.split(",")):
        return _Rank(_Match.KEYWORD_PHRASE)

    texts = (choice.name, choice.label, f"{choice.keywords} {choice.kind}", choice.detail)
    fields = [_words(text) for text in texts]
    needed_words = [word for word in typed_words if word not in FILLER_WORDS] or typed_words
    total = 0
    for word in needed_words:
        word_rank = _word_rank(word, fields)
        if word_rank is None:
            return None
        total += word_rank
    return _Rank(_Match.SEPARATE_WORDS, total)


def _same_words(first: str, second: str) -> bool:
    """Return whether two texts are the same, apart from case, spacing and punctuation."""
    return "".join(_words(first)) == "".join(_words(second))


def _word_rank(word: str, fields: Sequence[tuple[str, ...]]) -> int | None:
    """Return the index of the first field in which a word begins like this one, or None if none has it.

    It may run on into the following words, as "qlearning" does in "Q-learning". A match in the middle of a
    word, as of "lake" in "frozenlake", ranks after all of those.
    """
    is_long = len(word) >= MIN_LONG_WORD_LENGTH
    singular = word.removesuffix("s") if is_long else word
    for index, field in enumerate(fields):
        if singular in field or any("".join(field[start:]).startswith(word) for start in range(len(field))):
            return index
    if is_long:
        for index, field in enumerate(fields):
            if any(word in field_word for field_word in field):
                return len(fields) + index
    return None


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    """Split text into lower-case words and numbers, with Greek letters spelled out."""
    text = text.casefold()
    for letter, name in GREEK_LETTERS.items():
        text = text.replace(letter, f" {name} ")
    return tuple(WORD.findall(text))
