"""Stand-ins for whatever would make a program wait or fail with no screen: plots, progress bars, sleeps."""

import builtins
import dis
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self
from unittest.mock import patch

# These are replaced even if they are installed, since drawing is slow and nobody would see it.
DISPLAY_PACKAGES = (
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "pandas.plotting._matplotlib"),
    *("tqdm", "IPython", "ipywidgets", "google.colab", "tabulate", "termcolor", "colorama"),
    *("pygame", "pyglet", "pyvirtualdisplay", "imageio", "moviepy", "cv2"),
    *("wandb", "tensorboardX", "torch.utils.tensorboard"),
)


class Anything:
    """It accepts any use, and does nothing."""

    def _itself(self, *arguments: Any, **options: Any) -> Self:
        return self

    __call__ = __getitem__ = __enter__ = __neg__ = __or__ = __ror__ = _itself
    __add__ = __sub__ = __mul__ = __truediv__ = __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _itself

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Self]:
        """Yield as many items as the caller is unpacking, as in `figure, axes = plt.subplots()`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if dis.opname[operation] == "UNPACK_SEQUENCE" else 0))

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return (Anything,)

    def __format__(self, specification: str) -> str:
        return ""

    def __lt__(self, other: object) -> bool:
        return False

    __gt__ = __le__ = __ge__ = __lt__

    def __float__(self) -> float:
        return 0.0

    def __len__(self) -> int:
        return 0


class _ProgressBar(Anything):
    def __init__(self, iterable: Iterable[Any] = (), *arguments: Any, **options: Any) -> None:
        self.iterable = iterable
        self.n = 0

    def __iter__(self) -> Iterator[Any]:
        return iter(self.iterable)

    write = staticmethod(print)


class _StandInModule(ModuleType):
    __all__ = ()

    def __getattr__(self, name: str) -> Any:
        if self.__name__.startswith("tqdm"):
            if name in ("tqdm", "tqdm_notebook"):
                return _ProgressBar
            if name in ("trange", "tnrange"):
                return lambda *limits, **options: _ProgressBar(range(*limits))
            if name in ("auto", "notebook", "autonotebook"):
                return self
        return getattr(Anything(), name)


def _is_for_display(module: str) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in DISPLAY_PACKAGES)


class _StandInFinder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if _is_for_display(name) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandInModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


@contextmanager
def without_display() -> Iterator[None]:
    """Replace the packages that draw, and the functions that wait for time to pass or for a key."""
    hidden = _remove_display_modules()
    with ExitStack() as stack:
        stack.callback(sys.modules.update, hidden)
        stack.callback(_remove_display_modules)
        stack.enter_context(patch.object(sys, "meta_path", [_StandInFinder(), *sys.meta_path]))
        stack.enter_context(patch.object(time, "sleep", lambda seconds: None))
        stack.enter_context(patch.object(os, "system", lambda command: 0))  # It usually clears the screen.
        stack.enter_context(patch.object(builtins, "input", lambda prompt="": ""))
        for name in ("breakpoint", "display", "get_ipython"):
            stack.enter_context(patch.object(builtins, name, Anything(), create=True))
        yield


def _remove_display_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_for_display(name)}
