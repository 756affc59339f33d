"""The lab as a Python program or a notebook sees it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from tdlab.errors import expect
from tdlab.lab.lab import Lab as BaseLab
from tdlab.lab.opening import open_setup
lazy from tdlab.notebook import describe_last_step, lab_as_svg
lazy from tdlab.watching.findings import Finding, Identification
lazy from tdlab.watching.run import Run
lazy from tdlab.watching.showing import stage_run


class Lab(BaseLab):
    """One or more learners in one world, all at the same step.

    >>> lab = Lab("corridor", ["mc", "td0:alpha=0.5"], gamma=0.9)
    >>> lab.run(episodes=100).learners[1].values.round(2)[:3]
    array([4.3 , 4.78, 5.31])

    The world is anything that `load_world` takes. The keywords are those of `make_setup`, and also
    `episodes_file`, `columns` and `legend`. The methods that move or change the lab return it.
    """

    def explain(self) -> None:
        """Print what the last step did to each learner, with the equations and their numbers."""
        print(describe_last_step(self))

    def _repr_svg_(self) -> str | None:
        return lab_as_svg(self)


def lab_of_run(run: Run, identification: Identification | None, findings: Sequence[Finding] = ()) -> Lab:
    """Return a lab that replays a watched program beside the real method, at its first wrong step if any."""
    setup, step = stage_run(run, identification, findings)
    return Lab(setup).go_to(step)


def open_lab(path: str | Path, allow_import: bool = False) -> Lab:
    """Open a saved lab, at the step that it had reached. It may run code only with `allow_import`."""
    expect("path", path, str | PathLike, "a file's name")
    setup, step = open_setup(Path(path), allow_import=allow_import)
    return Lab(setup).go_to(step)
