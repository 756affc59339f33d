"""The user's choices that every page shares, such as the focused panel and the selected state."""

from dataclasses import dataclass, field

from tdlab.options import Value

MAX_PANELS = 4


@dataclass
class DisplayOptions:
    focus: int | None = None  # The index of the focused panel, or None if all are in focus.
    selected: int | None = None  # The state that the user has selected, if any.
    shows_truth: bool = True
    dark: bool = True
    hides_updates: bool = False  # Each step's updates stay hidden until the user has predicted them.
    from_now: bool = False  # A change of parameter applies from the present step, and does not replay.
    # The targets and the forward view need a λ and an n, even if no panel has them.
    fallbacks: dict[str, Value] = field(default_factory=lambda: {"lambda": 0.8, "n": 4})

    def focus_on(self, panel: int | None) -> None:
        self.focus = panel

    def select(self, state: int | None) -> None:
        self.selected = state

    def clear_selection(self) -> None:
        """Select no state, and focus all the panels."""
        self.focus = None
        self.selected = None

    def show_truth(self, shown: bool) -> None:
        self.shows_truth = shown

    def use_dark_theme(self, dark: bool) -> None:
        self.dark = dark

    def hide_updates(self, hidden: bool) -> None:
        self.hides_updates = hidden

    def apply_changes_from_now(self, from_now: bool) -> None:
        self.from_now = from_now

    def set_fallback(self, name: str, value: Value) -> None:
        self.fallbacks[name] = value
