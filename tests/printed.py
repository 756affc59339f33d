"""Reading arithmetic back from printed text, and checking it as a student with a calculator would."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

NUMBER = r"-?(?:\d+/\d+|\d*\.?\d+(?:e-?\d+)?)"
OPERAND = rf"(?:\( *)*{NUMBER}(?: *\))*"
OPERATOR = r" *(?:[×÷]|[+-] ) *"
# A sum that is cut off after an operator is found too, so that it fails.
EQUATION = re.compile(rf"(?<!\S)({NUMBER}) += +({OPERAND}(?:{OPERATOR}(?:{OPERAND})?)*)")


class Printed(NamedTuple):
    """A number as it was read, and how far rounding may have moved it."""

    value: float
    rounding: float


def last_place(text):
    return 10.0 ** Decimal(text).as_tuple().exponent


def read(text):
    if "/" in text:
        return Printed(float(Fraction(text)), 0.0)
    return Printed(float(text), last_place(text) / 2)


def holds(result, formula, operands):
    """Whether `formula` of the operands gives the result, allowing only for the rounding of each."""
    values = [operand.value for operand in operands]
    total = formula(*values)
    allowance = result.rounding
    for index, operand in enumerate(operands):
        shifted = [*values[:index], operand.value + operand.rounding, *values[index + 1 :]]
        allowance += abs(formula(*shifted) - total)
    return abs(total - result.value) <= 1.01 * allowance + 1e-12


def agree(one, other):
    """Whether two printed numbers could be the same number."""
    return holds(one, lambda value: value, [other])


def _operand(text, result):
    """A number with fewer places than the result claims to be exact, unless it has a multiplier's three."""
    if "/" in text or "e" in text or last_place(text) <= max(last_place(result), 0.001):
        return read(text)
    return Printed(float(text), 0.0)


def check_equations(text):
    """Check every line of arithmetic in the text, and return how many there were."""
    equations = [match for line in text.splitlines() for match in EQUATION.finditer(line)]
    for equation in equations:
        result, right_side = equation.groups()
        operands = [_operand(number, result) for number in re.findall(NUMBER, right_side)]
        template = re.sub(NUMBER, "({!r})", right_side).replace("×", "*").replace("÷", "/")
        assert not template.rstrip().endswith(tuple("+-*/")), f"{equation[0]} is cut off in\n{text}"

        def formula(*values, template=template):
            return eval(template.format(*values))

        assert holds(read(result), formula, operands), f"{equation[0]} is false in\n{text}"
    return len(equations)
