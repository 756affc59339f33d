"""Every method. A file here that has a list `METHODS` is found, and needs no mention elsewhere.

Numbers such as (6.2) refer to Sutton & Barto, Reinforcement Learning: An Introduction, 2nd edition.
"""

from collections.abc import Mapping
from importlib import import_module
from pkgutil import iter_modules

from tdlab.envs.world import World
from tdlab.errors import unknown
from tdlab.methods.method import ALPHA, FEATURES, KIND, LAMBDA, RATIO, Method, N, Spec
from tdlab.options import assignments

__all__ = ["ALPHA", "FEATURES", "KIND", "LAMBDA", "METHODS", "RATIO", "Method", "N", "Spec", "read_spec"]

_files = (
    import_module(f"{__name__}.{file.name}") for file in iter_modules(__path__) if file.name != "__main__"
)
_found: list[Method] = [method for file in _files for method in getattr(file, "METHODS", ())]
METHODS = {m.name: m for m in sorted(_found, key=lambda m: (m.control, m.needs_model, m.section))}


def read_spec(text: str, shared: Mapping[str, object] | None = None, world: World | None = None) -> Spec:
    """A Spec from text such as `mc:visit=every,alpha=1/n`. `shared` fills in what the text leaves out."""
    name, _, settings = text.partition(":")
    method = METHODS.get(name.strip().lower())
    if method is None:
        raise unknown("method", name, METHODS)
    spec = Spec(method, tuple(option.default for option in method.options))
    given = {key.lower(): value for key, value in assignments(settings.split(",")).items()}
    spec = (spec.in_world(world) if world else spec).with_settings(given)
    inherited = {key: value for key, value in (shared or {}).items() if key in spec.settings.keys() - given}
    return spec.with_settings(inherited)
