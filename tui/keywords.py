"""Everyday words that find a world, a method, a lesson or a figure whose title does not have them.

Each table is keyed by name, and commas separate phrases. Typing a whole phrase is almost as good as typing
the name. A command's keywords are in its row of the key table.
"""

WORLD_KEYWORDS = {
    "gridworld": "grid world",
    "corridor": "hallway line chain",
    "frozenlake": "frozen lake ice",
    "frozenlake8x8": "frozen lake ice large",
    "aliased": "aliasing hidden state partially observable",
    "jumps": "continuing",
    "cliff": "cliff walking",
    "windy": "windy gridworld",
    "maxbias": "maximisation maximization bias",
    "blackjack": "cards",
    "oneloop": "importance sampling off-policy",
    "walk1000": "random features approximation",
    "doubling": "deadly triad divergence",
    "baird": "deadly triad divergence star",
}
METHOD_KEYWORDS = {
    "mc": "Monte Carlo, first-visit, every-visit",
    "td0": "temporal difference, one-step TD, bootstrapping",
    "batch-td": "certainty equivalence",
    "nstep": "n-step TD multi-step",
    "tdc": "gradient TD",
    "tdlambda": "eligibility traces",
    "true-online": "eligibility traces",
    "dp": "dynamic programming, policy evaluation, Bellman",
    "mc-control": "Monte Carlo control",
    "sarsa": "on-policy",
    "q-learning": "off-policy control",
    "double-q": "double Q-learning, maximisation maximization bias",
    "dyna-q": "planning model",
    "prioritised-sweeping": "prioritized planning model",
    "sarsa-lambda": "eligibility traces",
    "q-lambda": "eligibility traces",
    "actor-critic": "policy gradient",
    "policy-iteration": "dynamic programming",
    "value-iteration": "dynamic programming Bellman",
}
LESSON_KEYWORDS = {
    "tour": "introduction beginner getting started",
    "td": "temporal difference bootstrapping",
    "traces": "eligibility",
    "endless": "continuing discounting",
    "aliasing": "hidden state partially observable",
    "filter": "Kalman",
    "gpi": "generalised generalized policy iteration",
    "off-policy": "importance sampling",
    "features": "function approximation",
    "triad": "divergence",
}
FIGURE_KEYWORDS = {
    "figure-5.3": "off-policy prediction",
    "figure-5.4": "importance sampling off-policy",
    "figure-6.5": "maximization double Q-learning",
    "figure-9.1": "state aggregation function approximation",
    "figure-9.2": "state aggregation function approximation",
    "frozenlake": "frozen lake Monte Carlo",
    "corridor": "Monte Carlo DP",
}
