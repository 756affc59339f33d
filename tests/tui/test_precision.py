"""The estimates, errors and returns of one sum are written to one precision."""

import pytest

from tdlab.explain.explanation import Equation, Role, Term
from tdlab.tui.drawing.sums import in_line


def td_error(ahead, old):
    gamma, reward = Term("γ", 1, Role.PARAMETER), Term("R", 0, Role.REWARD)
    parts = reward, "+", gamma, "×", Term("V′", ahead, Role.BOOTSTRAP), "-", Term("V", old, Role.UPDATED)
    return Equation(Term("δ", ahead - old, Role.RESULT), parts)


@pytest.mark.parametrize(
    ("ahead", "old", "printed"),
    [
        (0.5, 0.49937, ".0006 = 0 + 1 × .5000 - .4994"),
        (0.5, 0.00002, ".500 = 0 + 1 × .500 - .000"),
        (-12.345, -9.5, "-2.85 = 0 + 1 × (-12.35) - (-9.50)"),
        (6.3e-6, 2e-7, "6.1e-6 = 0 + 1 × 6.3e-6 - .2e-6"),
        (3.2e8, 4e7, "2.8e8 = 0 + 1 × 3.2e8 - .4e8"),
    ],
)
def test_one_sum_has_one_precision(ahead, old, printed):
    assert " ".join(in_line(td_error(ahead, old))[1].split()) == printed
