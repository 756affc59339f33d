"""Keeping a panel that runs a user's file up to date with that file."""

import os

from tdlab.errors import InputError
from tdlab.lab.spec import read_spec
from tdlab.tui.session import Session
from tdlab.tui.session.documents import FileStamp
from tdlab.tui.session.jobs import SOLVING
lazy from tdlab.user_methods.method import UserMethod


def reload_saved_files(session: Session) -> bool:
    """Reload each method whose file has been saved since it was loaded, and return whether any had.

    The time of saving is remembered for each version of a method. So a version that undo brings back is
    seen to be out of date too.
    """
    if not session.trusted or session.jobs.is_running(SOLVING):
        return False  # A lab that is still being solved would put the old code back.
    any_saved = False
    for method in dict.fromkeys(session.lab.setup.user_methods):
        stamp = _file_stamp(method)
        if stamp is None or not session.documents.has_been_edited(method, stamp):
            continue
        any_saved = True
        with session.guarded():
            _reload(session, method, stamp)
    return any_saved


def _file_stamp(method: UserMethod) -> FileStamp | None:
    """Return the time and size of the method's file, or None if it has no file just now."""
    if not method.has_file:
        return None
    try:
        status = os.stat(method.name)
    except OSError:
        return None  # An editor may remove or empty the file for a moment while it saves.
    return (status.st_mtime_ns, status.st_size) if status.st_size else None


def _reload(session: Session, method: UserMethod, stamp: FileStamp) -> None:
    """Load a method's file again for each panel that uses it, and replay those panels."""
    setup = session.lab.setup
    for index, old in enumerate(setup.specs):
        if old.method is not method:
            continue
        try:
            new = read_spec(method.name, old.settings, may_run=True)
        except InputError as error:
            session.documents.record_stamp(method, stamp)  # The mistake is reported once for each save.
            raise InputError(f"{error} The panel keeps the last version that worked.") from error
        session.documents.record_stamp(new.method, stamp)
        setup = setup.with_method(index, new)
    session.show_whole_step()
    session.lab.adopt(setup)
    session.history.skip_to(session.snapshot)  # Undo cannot take back the saving of a file.
    session.tell(f"{method.title} was saved, so it has been loaded again and replayed.")
