"""A comparison of many runs, as a Python program or a notebook sees it."""

from collections.abc import Sequence
from typing import Any

from tdlab.engine.engine import Engine
from tdlab.errors import expect
from tdlab.experiments.comparison import Comparison as BaseComparison
from tdlab.experiments.experiment import plan
from tdlab.lab.opening import open_setup
from tdlab.lab.spec import MethodArgument
lazy from tdlab.notebook import comparison_as_png


class Comparison(BaseComparison):
    """The results of many runs. `results` holds one for each method and each swept value."""

    def _repr_png_(self) -> bytes:
        return comparison_as_png(self)


def compare(
    world: object = "gridworld",
    methods: MethodArgument | Sequence[MethodArgument] | None = None,
    *,
    runs: int | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    state: int | str | None = None,
    sweep: str | None = None,
    engine: Engine | None = None,
    **settings: Any,
) -> Comparison:
    """Run a setup many times, and return the finished Comparison. Other keywords are those of Lab."""
    expect("sweep", sweep, str | None, "text such as 'alpha=0:1:21'")
    setup, _ = open_setup(world, methods, **settings)
    experiment = plan(setup.at(0), runs, episodes, steps, state, sweep)
    comparison = Comparison(experiment, engine)
    comparison.wait()
    return comparison
