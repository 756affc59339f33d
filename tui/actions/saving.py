"""Taking work out of the app: as a saved lab, as CSV, or as a command line."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tdlab import shell
from tdlab.errors import InputError
from tdlab.lab.export import write_estimates
from tdlab.lab.saving import FORMAT_KEY, command_line
from tdlab.tui.actions.naming import ask_for_file, has_toml_key, world_file_stem
from tdlab.tui.asking import Choice
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import EXPORTING
lazy from tdlab.lab.log import write_log


def save(session: Session) -> None:
    """Ask for a file's name, and save the lab there."""

    def write(path: Path) -> None:
        session.lab.save(path)
        session.autosave.mark_saved(session.lab.setup)
        session.documents.set_lab_path(path)
        session.tell(f"Saved. To open it: tdlab open {shell.command([path])}")

    suggested = str(session.documents.lab_path or f"{world_file_stem(session)}-lab.toml")
    ask_for_file(session, "Save this lab", suggested, write, has_toml_key(FORMAT_KEY))


def pick_export(session: Session) -> None:
    """Ask what to export as CSV and to which file, and then write it."""
    session.playback.pause()
    exporters = {"estimates": _export_estimates, "updates": _start_exporting_updates}

    def ask_where(kind: str) -> None:
        write = partial(exporters[kind], session)
        ask_for_file(session, f"Export the {kind}", f"{world_file_stem(session)}-{kind}.csv", write)

    choices = [
        Choice("estimates", "estimates", "each panel's values now, beside the truth"),
        Choice("updates", "updates", "every transition, and every number of every update"),
    ]
    session.dialogs.pick("Export as CSV", choices, ask_where)


def _export_estimates(session: Session, path: Path) -> None:
    write_estimates(session.lab.learners, path)
    caveats = dict.fromkeys(learner.caveat for learner in session.lab.learners)
    session.tell(" ".join([f"Wrote the estimates to {path}.", *caveats]))


def _start_exporting_updates(session: Session, path: Path) -> None:
    def steps() -> Iterator[float]:
        yield from write_log(session.lab.learners, path)
        session.tell(f"Wrote every update to {path}.")

    session.start_job(EXPORTING, steps())


def command_for(session: Session) -> str:
    """Return the command that opens this setup, at this step unless driven moves or changes led here."""
    setup = session.lab.setup
    step = 0 if setup.moves or setup.changes else session.lab.steps
    line = command_line(session.lab.now, step, for_anyone=not session.trusted)
    if not session.trusted and (line is None or setup.runs_python):
        raise InputError("No command can open this lab at home: it has a map, a file or a method of its own.")
    if line is None:
        raise InputError("No command can name this world. Press ctrl+s to save the lab, world and all.")
    return line


def show_command(session: Session) -> None:
    """Show the command that opens this setup, and say what it leaves out."""
    line = command_for(session)
    setup = session.lab.setup
    if setup.moves or setup.changes:
        fate = "need ctrl+s" if session.trusted else "are left out"
        line += f"   (Driven moves and changes from a step on {fate}.)"
    session.tell(line)
