"""Finding an algorithm by its key, which is how one process names it to another."""

from tdlab.learning.method import Algorithm
from tdlab.methods import METHODS
from tdlab.user_methods.method import TEMPLATES


def algorithm_for(key: str) -> Algorithm:
    """Return the algorithm that has this `Algorithm.key`. A method's name alone stands for its usual rule."""
    name, *details = key.split("+")
    method = METHODS.get(name) or TEMPLATES[name]
    rule = next((rule for rule in method.rules if rule.function.__name__ in details), method.rule)
    return method.algorithm(rule, has_features="features" in details, is_off_policy="ratios" in details)
