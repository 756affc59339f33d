"""Changing what is shown, and not what is learned."""

from tdlab.tui.session import Session


def focus(session: Session, panel: int | None) -> None:
    if panel is not None and panel >= len(session.lab.learners):
        session.tell(f"There is no panel {panel + 1}. M adds one.")
    else:
        session.look.focus = panel


def focus_next(session: Session, by: int = 1) -> None:
    order = [None, *range(len(session.lab.learners))]
    focus(session, order[(order.index(session.look.focus) + by) % len(order)])


def toggle_truth(session: Session) -> None:
    session.look.truth = not session.look.truth


def toggle_dark(session: Session) -> None:
    session.look.dark = not session.look.dark
