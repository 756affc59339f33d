"""Which methods a student can work out by hand, and so which ones worksheets and `tdlab check` take."""

from tdlab.learning.method import Method

# For each of these, an episode and the first estimates are all that is needed, and the arithmetic is short.
METHODS_BY_HAND = (
    "mc",
    "td0",
    "nstep",
    "lambda-return",
    "tdlambda",
    "true-online",
    "mc-control",
    "sarsa",
    "q-learning",
    "expected-sarsa",
    "nstep-sarsa",
    "sarsa-lambda",
    "q-lambda",
)


def can_be_worked_by_hand(method: Method) -> bool:
    return method.is_built_in and method.name in METHODS_BY_HAND
