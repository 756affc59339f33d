"""What is being looked at. Plain data, so that the same lab can be drawn again at another size."""

from dataclasses import dataclass, field
from typing import Literal

from tdlab.options import Value

Page = Literal["simulator", "help", "compare", "inspector", "targets", "forward", "code", "editor"]
Layer = Literal["values", "route", "error", "visits"]
Motion = Literal["paused", "playing", "fast"]
LAYERS: tuple[Layer, ...] = ("values", "route", "error", "visits")
SPEEDS = (1, 2, 4, 10, 30, 100, 300, 1000, 10_000)  # steps a second
MOST_PANELS = 4


@dataclass
class View:
    page: Page = "simulator"
    under_help: Page = "simulator"
    focus: int | None = None  # a panel, or all
    layer: Layer = "values"
    truth: bool = True
    selected: int | None = None
    motion: Motion = "paused"
    speed: int = 4
    from_now: bool = False  # changes apply from now on, and do not replay
    dark: bool = True
    predicting: bool = False  # a step's updates are masked until the next key
    typed: str = ""  # a guess
    cursor: int = 0  # an update in the inspector, or a time in the forward view
    dials: dict[str, Value] = field(
        default_factory=lambda: {"lambda": 0.8, "n": 4}
    )  # where no panel has them
    chart: int = 0
    log: bool = False
    scroll: int = 0
    notice: str = ""
    alarm: bool = False  # the notice is about a mistake
    public: bool = False  # the class may see it; others may name the teacher's files
    audience: bool = False  # this frame is being drawn for the class
