"""The textbook's algorithms, one in each file. Any file here that defines `METHOD` is found.

Numbers such as (6.2) refer to Sutton and Barto, Reinforcement Learning: An Introduction, 2nd edition.

Each rule is called once for every step of experience, so it is the body of the book's inner loop. Choosing
the action and taking it are done for it, in tdlab/learning/loop.py.
"""

from importlib import import_module
from pkgutil import iter_modules

from tdlab.learning.method import Method


def _find_methods() -> dict[str, Method]:
    modules = [import_module(f"{__name__}.{file.name}") for file in iter_modules(__path__)]
    methods = [module.METHOD for module in modules if hasattr(module, "METHOD")]
    return {method.name: method for method in sorted(methods, key=_place_in_lists)}


def _place_in_lists(method: Method) -> tuple[object, ...]:
    """Prediction comes before control, experience before a model, and then the book's order."""
    return method.purpose.chooses_actions, method.schedule.uses_model, method.section


METHODS = _find_methods()
