"""Every method. A file here that has a list `METHODS` is found, and needs no mention elsewhere.

Numbers such as (6.2) refer to Sutton & Barto, Reinforcement Learning: An Introduction, 2nd edition.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from pkgutil import iter_modules
from typing import cast

from tdlab.envs.world import World
from tdlab.errors import InputError, quote, unknown
from tdlab.learning.algorithm import Algorithm, Form
from tdlab.learning.calling import CALLING
from tdlab.methods import own
from tdlab.methods.method import ALPHA, FEATURES, KIND, LAMBDA, RATIO, Method, N, Spec
from tdlab.methods.own import FILE, HiddenStateError, method_of
from tdlab.options import assignments

__all__ = [
    "ALPHA",
    "FEATURES",
    "FILE",
    "KIND",
    "LAMBDA",
    "METHODS",
    "RATIO",
    "HiddenStateError",
    "Method",
    "N",
    "Spec",
    "algorithm_for",
    "method_of",
    "read_spec",
]

_files = (
    import_module(f"{__name__}.{file.name}") for file in iter_modules(__path__) if file.name != "__main__"
)
_found: list[Method] = [method for file in _files for method in getattr(file, "METHODS", ())]
METHODS = {m.name: m for m in sorted(_found, key=lambda m: (m.control, m.needs_model, m.section))}
Named = str | Spec | Callable[..., object]  # a method, as a user may give it


def algorithm_for(key: str) -> Algorithm:
    name, _, form = key.partition("+")
    return (METHODS.get(name) or CALLING[name]).in_form(cast(Form, form))


class NotAllowedError(InputError):
    """Code was named by something other than the user at this machine."""


def read_spec(
    text: Named,
    shared: Mapping[str, object] | None = None,
    world: World | None = None,
    may_run: bool = False,
    code: Mapping[str, str] = {},
) -> Spec:
    """A Spec from text such as `mc:visit=every,alpha=1/n`. `shared` fills in what the text leaves out.

    A file is run only if `may_run`. Its text is taken from `code`, if that has it.
    """
    if isinstance(text, Spec):
        return text
    if callable(text):
        method, settings = own.from_function(text), ""
    elif file := own.FILE.fullmatch(text):
        name, settings = file[1], file[2] or ""
        if not may_run:
            raise NotAllowedError(
                f"It would run the Python file {quote(name)}. If you trust that, add --allow-import."
            )
        method = own.from_text(name, code[name]) if name in code else own.from_file(name)
    else:
        name, _, settings = text.partition(":")
        if name.strip().lower() not in METHODS:
            raise unknown("method", name, METHODS)
        method = METHODS[name.strip().lower()]
    spec = Spec(method, tuple(option.default for option in method.options))
    given = {key.lower(): value for key, value in assignments(settings.split(",")).items()}
    spec = (spec.in_world(world) if world else spec).with_settings(given)
    inherited = {key: value for key, value in (shared or {}).items() if key in spec.settings.keys() - given}
    return spec.with_settings(inherited)
