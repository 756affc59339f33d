"""A file for a student to fill in."""

import textwrap

from tdlab.lab.spec import Spec

MEANINGS = {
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
_MOVE, _HELD = "state action reward next_state terminated", "episode next_state terminated truncated"
NEEDS = {
    "mc": "episode terminated",
    "mc-control": "episode terminated",
    "td0": _MOVE,
    "q-learning": _MOVE,
    "sarsa": f"{_MOVE} next_action",
    "expected-sarsa": f"{_MOVE} epsilon",
    "nstep": f"{_HELD} n",
    "nstep-sarsa": f"{_HELD} next_action n",
    "lambda-return": f"{_HELD} lam",
    "tdlambda": f"{_MOVE} truncated z lam",
    "true-online": f"{_MOVE} truncated z memory lam",
    "sarsa-lambda": f"{_MOVE} next_action truncated z lam",
    "q-lambda": f"{_MOVE} next_action truncated z lam",
}


def starter(spec: Spec, file: str) -> str:
    """`file` is its name, as the command line takes it."""
    method, against = spec.method, str(spec)
    wanted = {method.estimates.letter, "alpha", "gamma", *NEEDS[method.name].split()}
    names = [
        name for name in MEANINGS if name in wanted and (name != "action" or method.estimates.are_per_action)
    ]
    world = "cliff" if method.estimates.are_per_action else "walk"
    comments = [
        f"Check it:  tdlab check {file} --against {against}",
        f"Watch it:  tdlab open {world} -m {file} -m {against}",
        "",
        "tdlab calls update once for each step, with the arguments that it names:",
        *(f"  {name:<12} {MEANINGS[name]}" for name in names),
    ]
    head = textwrap.indent("\n".join(comments), "# ", lambda line: True).replace("# \n", "#\n")
    return (
        f"{head}\n\n\n"
        f"def update({', '.join(names)}):\n"
        f'    """{method.title}"""\n'
        f"    # {method.rule.equation}\n"
        + "".join(f"    # {line}\n" for line in spec.small_print)
        + "    # Write that here. If you return δ, it is drawn too.\n"
    )
