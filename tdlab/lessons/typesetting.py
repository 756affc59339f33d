"""Typesets the mathematics in a lesson's text, for the terminal and for handouts alike."""

import re
from itertools import pairwise

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"

# Unicode has raised and lowered forms of only some characters. These are also in the font of saved pictures.
_SUBSCRIPTS = dict(zip("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_SUPERSCRIPTS = dict(zip("0123456789+-−=()hiknt", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ʰⁱᵏⁿᵗ", strict=True))

# A symbol is one letter or an operator such as max, so that names such as first_rms are left as they are.
_SYMBOL = r"(?<![A-Za-z0-9_])(?:[A-Za-z]|(?:arg)?max|min)|[Α-ω)]"
# An index is in braces, or is a number or one character. Braces that hold a call are a placeholder.
_INDEX = r"(?:\{[^{}()]+\}|(?:[0-9]+|[A-Za-zΑ-ω*])(?![A-Za-z0-9_]|\.[A-Za-z]))"
INDEXED_SYMBOL = re.compile(
    rf"(?P<symbol>{_SYMBOL})(?=[_^]{_INDEX})(?:_(?P<lower>{_INDEX}))?(?:\^(?P<upper>{_INDEX}))?"
)

_OPERATORS = frozenset("=≈≠<>≤≥←+-−×÷/")
_PROSE_WORD = re.compile(r"[A-Za-z]{2,}(?![A-Za-z]*[(ₐ-ₜ])|^[aAI]$")
_CLOSING_PUNCTUATION = tuple(".,;:?!")


def typeset(text: str) -> str:
    """Return the text with real subscripts and superscripts in place of `R_{t+1}`, `G_t` or `γ^2`.

    An index that Unicode cannot lower or raise is put in brackets, as in `v[π]` or `G^(λ)`.
    """
    return INDEXED_SYMBOL.sub(_typeset_symbol, text)


def _typeset_symbol(match: re.Match[str]) -> str:
    lower = _typeset_index(match["lower"], _SUBSCRIPTS, fallback="[{}]")
    upper = _typeset_index(match["upper"], _SUPERSCRIPTS, fallback="^({})")
    return match["symbol"] + lower + upper


def _typeset_index(index: str | None, forms: dict[str, str], fallback: str) -> str:
    """Return an index in its raised or lowered `forms`, or in the `fallback` template if it lacks one."""
    characters = (index or "").strip("{}").replace(" ", "")
    if characters == "*":  # The star of v* is raised already.
        return characters
    if all(character in forms for character in characters):
        return "".join(forms[character] for character in characters)
    return fallback.format(characters)


def keep_equations_whole(text: str) -> str:
    """Return the text with no-break spaces inside its equations, so that a line ends only outside them."""
    return "\n".join(map(_join_equations, text.split("\n")))


def _join_equations(line: str) -> str:
    words = line.split(" ")
    pieces = [words[0]]
    for left, right in pairwise(words):
        pieces += [NO_BREAK_SPACE if _are_in_one_equation(left, right) else " ", right]
    return "".join(pieces)


def _are_in_one_equation(left: str, right: str) -> bool:
    """Return whether two neighbouring words are an operator and its operand, or are both symbols."""
    if left in _OPERATORS or right in _OPERATORS:
        return True
    if left.endswith(_CLOSING_PUNCTUATION):
        return left.endswith(",") and left.count("(") > left.count(")")  # This is as in Q(s, a).
    return not (_PROSE_WORD.search(left) or _PROSE_WORD.search(right))
