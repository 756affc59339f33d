"""Keys that change what is shown, and not what is learned."""

from tdlab.tui.session import Session


def focus(session: Session, panel: int | None) -> None:
    if panel is not None and panel >= len(session.lab.learners):
        session.tell(f"There is no panel {panel + 1}. M adds one.")
        return
    session.options.focus_on(panel)
    if panel is None:
        session.tell("Tuning keys now change all panels.")
    else:
        session.tell(f"Tuning keys (a A l L) now change panel {panel + 1} only.")


def focus_next(session: Session, by: int = 1) -> None:
    """Move the focus through the panels. After the last, all the panels are in focus again."""
    order = [None, *range(len(session.lab.learners))]
    place = order.index(session.options.focus)
    focus(session, order[(place + by) % len(order)])


def toggle_truth(session: Session) -> None:
    session.options.show_truth(not session.options.shows_truth)


def toggle_dark(session: Session) -> None:
    session.options.use_dark_theme(not session.options.dark)
