"""The families of built-in methods that share conventions and mistakes. Each is a set of method names."""

ONE_STEP = frozenset({"td0", "sarsa", "q-learning", "expected-sarsa"})
MONTE_CARLO = frozenset({"mc", "mc-control"})
N_STEP = frozenset({"nstep", "nstep-sarsa"})
LAMBDA_RETURN = frozenset({"lambda-return"})
TRACES = frozenset({"tdlambda", "sarsa-lambda", "q-lambda"})

# These smaller families lie within or across the ones above.
Q_LEARNING = frozenset({"q-learning", "q-lambda"})  # They bootstrap from the best next action.
EXPECTED_SARSA = frozenset({"expected-sarsa"})
MONTE_CARLO_CONTROL = frozenset({"mc-control"})
WATKINS = frozenset({"q-lambda"})
