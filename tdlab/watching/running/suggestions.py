"""Suggesting how to start a file that only defines things."""

import ast

from tdlab import shell
from tdlab.watching.recording.names import parameter_named
from tdlab.watching.running.source import Cell, definitions

EXAMPLE_VALUES = {"alpha": "0.1", "gamma": "0.9", "epsilon": "0.1", "lambda": "0.8", "n": "4"}
# These are the example drivers, each with the methods of the agents that it drives.
DRIVERS = {"start_step_end": ("start", "step", "end"), "act_update": ("act", "update")}


def suggest_call(cells: list[Cell]) -> str:
    """Return a sentence that gives a --call to suit what the code defines."""
    found = definitions(cells)
    functions = [each for each in found if isinstance(each, ast.FunctionDef)]
    classes = [each for each in found if isinstance(each, ast.ClassDef)]
    starters = [each for each in functions if each.name == "main" or {"env", "P"} & set(_required(each))]
    if starters:
        # A function that another one calls is only a helper.
        used = {node.id for each in starters for node in ast.walk(each) if isinstance(node, ast.Name)}
        function = max(starters, key=lambda each: (each.name not in used, len(ast.dump(each))))
        call = f"{function.name}({', '.join(map(_example_argument, _required(function)))})"
        options = shell.command(["--env", "FrozenLake-v1", "--call", call])
        return f"Say how to start it, and in which environment, with options such as:\n    {options}"

    for each in classes:
        methods = " ".join(node.name for node in each.body if isinstance(node, ast.FunctionDef))
        for driver, words in DRIVERS.items():
            if all(word in methods for word in words):
                return (
                    f"To train {each.name}, adapt a copy of tdlab's examples/drive_{driver}.py, "
                    f"and add --env FrozenLake-v1 --call drive_{driver}.py."
                )
    return (
        "Say how to start it, with --env ID and --call CODE. "
        "Or name a function update, as in the file that tdlab starter writes."
    )


def _required(function: ast.FunctionDef) -> list[str]:
    names = [argument.arg for argument in function.args.posonlyargs + function.args.args]
    return names[: len(names) - len(function.args.defaults)]


def _example_argument(name: str) -> str:
    """Return a likely value for an argument, or else its name in capitals, for the user to replace."""
    if parameter := parameter_named(name):
        return EXAMPLE_VALUES[parameter]
    if "episodes" in name.lower():
        return "500"
    usual = {
        "env": "env",
        "P": "env.unwrapped.P",
        "nS": "env.observation_space.n",
        "nA": "env.action_space.n",
    }
    return usual.get(name, name.upper())
