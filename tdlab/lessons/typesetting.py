"""Typesets the mathematics in a lesson's text, for the terminal and for handouts alike."""

import re
from itertools import pairwise

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"

# Unicode has subscripts for only these characters. The font of saved pictures has them all.
_SUBSCRIPTS = dict(zip("0123456789+-−=aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))

# A symbol is one letter or an operator such as max, so that names such as first_rms are left as they are.
_SYMBOL = r"(?<![A-Za-z0-9_])(?:[A-Za-z]|(?:arg)?max|min)|[Α-ω)]"
# An index is in braces, or is a number or one character. Braces that hold a call are a placeholder.
_INDEX = r"(?:\{[^{}()]+\}|(?:[0-9]+|[A-Za-zΑ-ω*])(?![A-Za-z0-9_]|\.[A-Za-z]))"
_INDEXED_SYMBOL = re.compile(
    rf"(?P<symbol>{_SYMBOL})(?=[_^]{_INDEX})(?:_(?P<lower>{_INDEX}))?(?:\^(?P<upper>{_INDEX}))?"
)

_OPERATORS = frozenset("=≈≠<>≤≥←+-−×÷/")
_PROSE_WORD = re.compile(r"[A-Za-z]{2,}(?![A-Za-z]*[(ₐ-ₜ])|^[aAI]$")
_CLOSING_PUNCTUATION = tuple(".,;:?!")


def typeset(text: str) -> str:
    """Return the text with real subscripts in place of `R_{t+1}` or `G_t`.

    A subscript that Unicode lacks is put in brackets, as in `v[π]`. A power keeps its caret, as in `γ^2` or
    `γ^(n-1)`, because a terminal that has only ASCII would show a raised 2 as a factor.
    """
    return _INDEXED_SYMBOL.sub(_typeset_symbol, text)


def _typeset_symbol(match: re.Match[str]) -> str:
    subscript = _without_braces(match["lower"] or "")
    power = _without_braces(match["upper"] or "")
    return match["symbol"] + _typeset_subscript(subscript) + _typeset_power(power)


def _without_braces(index: str) -> str:
    return index.strip("{}").replace(" ", "")


def _typeset_subscript(subscript: str) -> str:
    if subscript == "*":  # The optimal values are usually written v* and q*.
        return subscript
    if all(character in _SUBSCRIPTS for character in subscript):
        return "".join(_SUBSCRIPTS[character] for character in subscript)
    return f"[{subscript}]"


def _typeset_power(power: str) -> str:
    if not power:
        return ""
    needs_brackets = len(power) > 1 and not power.isdigit()
    return f"^({power})" if needs_brackets else f"^{power}"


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
