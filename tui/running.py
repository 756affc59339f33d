"""Running the app from start to exit, with the messages about unsaved work at either end."""

import contextlib
import sys

from tdlab.errors import InputError
from tdlab.tui.actions.opening import offer_kept
from tdlab.tui.app import TdlabApp
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.session import Session

# This is shorter than Python's default, so that work in the main thread does not delay the input thread.
THREAD_SWITCH_SECONDS = 0.001
MAX_KEPT_FILES_LISTED = 5


def run_app(app: TdlabApp) -> int:
    """Run the app until it ends, keep any unsaved work, and return the exit code."""
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    if app.session.trusted:
        offer_kept(app.session)
    try:
        app.run()
    finally:
        _keep_unsaved_work(app.session)
    return app.return_code or 0


def _keep_unsaved_work(session: Session) -> None:
    """Write any unsaved work to its files, and tell the user where they are."""
    lines = []
    try:
        session.autosave_now()
    except InputError as error:
        lines.append(str(error))
    kept = [work for work in session.autosave.work if work.path and work.path.exists()]
    lines += [f"Kept {work.about}: {work.path}" for work in kept[-MAX_KEPT_FILES_LISTED:]]
    if kept:
        lines.append("K opens kept work, the next time.")
    with contextlib.suppress(OSError):  # The terminal may be gone.
        for line in lines:
            print(printable(line), file=sys.stderr)
