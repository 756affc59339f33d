"""The choices of what to look at that every page shares."""

from dataclasses import dataclass, field

from tdlab.options import Value

MAX_PANELS = 4


@dataclass
class Look:
    focus: int | None = None  # a panel, or all
    selected: int | None = None  # a state
    truth: bool = True
    dark: bool = True
    from_now: bool = False  # changes apply from now on, and do not replay
    dials: dict[str, Value] = field(
        default_factory=lambda: {"lambda": 0.8, "n": 4}
    )  # where no panel has them
