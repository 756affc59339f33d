"""Running a session with no terminal, so that its screen can be saved in a file."""

import time
from collections.abc import Callable
from typing import NoReturn

from tdlab.errors import InputError
from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due, tick


class NoDialogs:
    """Stands in for the app's dialogs, and raises an InputError if a key would open one."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError("It opens a dialog, which a picture cannot show. Use the command's options instead.")

    pick = form = palette = leave = screen_size = _refuse

    def repaint(self) -> None:
        """Do nothing, since there is no screen to repaint."""


def make_headless(session: Session, dark: bool) -> None:
    """Set a session to run in this theme with no dialogs, no animation and no access to files."""
    session.distrust()
    session.use_dialogs(NoDialogs())
    session.options.use_dark_theme(dark)
    session.animation.enable(False)


def draw_when_finished[Frame](
    session: Session, draw: Callable[[], Frame], show_progress: Callable[[float], None]
) -> Frame:
    """Run the session until it is idle, and return what `draw` gives then. Raise any error that it shows.

    Drawing a page can start more work, so the page is drawn again until it starts none.
    """
    frame = draw()
    while seconds_until_due(session) is not None:
        while (seconds_to_wait := seconds_until_due(session)) is not None:
            time.sleep(seconds_to_wait)
            tick(session)
            show_progress(_fraction_done(session))
        frame = draw()
    if session.notice.alarm:
        raise InputError(session.notice.text)
    return frame


def _fraction_done(session: Session) -> float:
    """Return how far the session is through the work that it is doing now."""
    if session.lab.busy:
        return session.lab.progress
    job = session.jobs.current
    return job.latest if job and job.latest else 0.0
