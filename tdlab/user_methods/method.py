"""A user's function as a Method, so that it can go wherever a built-in one does."""

import inspect
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tdlab.envs.world import Floats, World
from tdlab.learning.agents import EpsilonGreedyAhead
from tdlab.learning.method import Algorithm, Caller, Method, Rule
from tdlab.learning.parameters import CONSTANT_ALPHA, EXPLORATION, LAMBDA, N
from tdlab.learning.purposes import Control, Prediction, Purpose
from tdlab.user_methods.caller import FunctionCaller
from tdlab.user_methods.function import UserFunction
from tdlab.user_methods.rule import UserParameters, call_memory, call_user_function

OPTION_OF_ARGUMENT = {"alpha": CONSTANT_ALPHA, "lam": LAMBDA, "n": N}
MAX_TITLE_LENGTH = 24
CALLING_RULE = Rule(function=call_user_function, parameters=UserParameters, memory=call_memory, equation="")


@dataclass(frozen=True, eq=False, kw_only=True)
class UserMethod(Method):
    function: UserFunction
    template: str  # the key in TEMPLATES of the method whose compiled loop it shares

    def algorithm(
        self, rule: Rule | None = None, has_features: bool = False, is_off_policy: bool = False
    ) -> Algorithm:
        """Return the template's algorithm, so that a new function never waits for the compiler."""
        return Algorithm(TEMPLATES[self.template], CALLING_RULE, has_features=False, is_off_policy=False)

    def make_caller(self, world: World, estimates: Floats, memory: Any) -> Caller:
        return FunctionCaller(self.function, world, estimates, memory)

    @property
    def is_built_in(self) -> bool:
        return False

    @property
    def has_file(self) -> bool:
        """Whether it was read from a file, so that it can be saved in a lab and reloaded."""
        return bool(self.function.text)


def _template(name: str, purpose: Purpose, function: UserFunction) -> UserMethod:
    return UserMethod(
        name=name,
        title=name,
        summary="Your own update",
        section=(),
        purpose=purpose,
        rule=CALLING_RULE,
        function=function,
        template=name,
    )


# The loop differs only in how actions are chosen, so these three serve for every function.
TEMPLATES = {
    method.name: method
    for method in (
        _template("user-v", Prediction(), UserFunction(lambda V: None, "")),
        _template("user-q", Control(), UserFunction(lambda Q: None, "")),
        _template("user-q-ahead", Control(agent=EpsilonGreedyAhead), UserFunction(lambda Q: None, "")),
    )
}


def method_of(function: UserFunction, name: str) -> UserMethod:
    """Return a method that calls the function, with an option for each setting that the function asks for."""
    options = [option for argument, option in OPTION_OF_ARGUMENT.items() if argument in function.names]
    if "V" in function.names:
        template = TEMPLATES["user-v"]
    else:
        template = TEMPLATES["user-q-ahead" if function.uses("next_action") else "user-q"]
        options += EXPLORATION

    file_name = Path(name).name
    docstring_line = (inspect.getdoc(function.update) or "").partition("\n")[0]
    rule = replace(CALLING_RULE, equation=docstring_line or f"update, in {file_name}")
    if "z" in function.names:
        rule = replace(rule, traces=lambda memory: memory.z)
    title = file_name[-MAX_TITLE_LENGTH:]
    return replace(template, name=name, title=title, options=tuple(options), rule=rule, function=function)
