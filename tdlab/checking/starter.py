"""The text of a starter file, whose `update` function is left for a student to fill in."""

from tdlab.lab.spec import Spec
from tdlab.learning.method import Method

# A starter lists its arguments in this order.
ARGUMENT_MEANINGS = {
    "V": "a numpy array by state, which is 0 at an end. Change it in place.",
    "Q": "a numpy array, Q[state, action], which is 0 at an end. Change it in place.",
    "z": "the traces, shaped like the table. They are kept between calls, so clear them yourself.",
    "memory": "a dict for anything else that you need to keep between calls",
    "episode": "a list of (state, action, reward) for this episode so far, this step included",
    "state": "where the agent was",
    "action": "what it did",
    "reward": "what it earned",
    "next_state": "where it is now",
    "next_action": "what it will do next, unless the episode has ended",
    "terminated": "True if it has reached an end",
    "truncated": "True if a time limit has cut the episode short of an end",
    "alpha": "α, the step size",
    "gamma": "γ, the discount",
    "lam": "λ",
    "n": "how many rewards to wait for",
    "epsilon": "ε, the chance of choosing among all the actions at random",
}

_ONE_STEP = ("state", "reward", "next_state", "terminated")
_SEVERAL_STEPS = ("episode", "next_state", "terminated", "truncated")
_WITH_TRACES = (*_ONE_STEP, "truncated", "z", "lam")
# The arguments that each method needs, apart from its table, `alpha` and `gamma`.
ARGUMENTS_OF_METHOD = {
    "mc": ("episode", "terminated"),
    "mc-control": ("episode", "terminated"),
    "td0": _ONE_STEP,
    "q-learning": (*_ONE_STEP, "action"),
    "sarsa": (*_ONE_STEP, "action", "next_action"),
    "expected-sarsa": (*_ONE_STEP, "action", "epsilon"),
    "nstep": (*_SEVERAL_STEPS, "n"),
    "nstep-sarsa": (*_SEVERAL_STEPS, "next_action", "n"),
    "lambda-return": (*_SEVERAL_STEPS, "lam"),
    "tdlambda": _WITH_TRACES,
    "true-online": (*_WITH_TRACES, "memory"),
    "sarsa-lambda": (*_WITH_TRACES, "action", "next_action"),
    "q-lambda": (*_WITH_TRACES, "action", "next_action"),
}


def starter_text(spec: Spec, file: str) -> str:
    """Return the source of a starter for this method. `file` is its name, quoted for the command line."""
    method = spec.method
    arguments = _arguments_for(method)
    world = "cliff" if method.estimates.are_per_action else "walk"
    lines = [
        f"# Check it:  tdlab check {file} --against {spec}",
        f"# Watch it:  tdlab open {world} -m {file} -m {spec}",
        "#",
        "# tdlab calls update once for each step, with the arguments that it names:",
        *(f"#   {name:<12} {ARGUMENT_MEANINGS[name]}" for name in arguments),
        "",
        "",
        f"def update({', '.join(arguments)}):",
        f'    """{method.title}"""',
        f"    # {method.rule.equation}",
        *(f"    # {sentence}" for sentence in spec.small_print),
        "    # Write that here. If you return δ, it is drawn too.",
    ]
    return "\n".join(lines) + "\n"


def _arguments_for(method: Method) -> list[str]:
    """Return the names of the arguments that an `update` function needs for this method."""
    needed = {method.estimates.letter, "alpha", "gamma", *ARGUMENTS_OF_METHOD[method.name]}
    return [name for name in ARGUMENT_MEANINGS if name in needed]
