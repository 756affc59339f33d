"""Asking first, when a change would erase what was learned although the header says "from now on"."""

from collections.abc import Callable

from tdlab.tui.asking import Choice
from tdlab.tui.session import Session


def confirm_fresh_start(session: Session, what: str, apply: Callable[[], object]) -> None:
    """Apply a change that makes the panels learn from the beginning, such as "A new map" or "A new seed"."""
    if not (session.options.from_now and session.lab.steps):
        apply()
        return

    def answered(answer: str) -> None:
        if answer == "start again":
            session.options.apply_changes_from_now(False)
            apply()

    choices = [
        Choice("cancel", "cancel", "keep what has been learned"),
        Choice("start again", "start again", "learn from the beginning; ctrl+z comes back"),
    ]
    session.dialogs.pick(f"{what} cannot apply from now on", choices, answered)
