"""Saving, exporting and quitting."""

from collections.abc import Iterator
from pathlib import Path

from tdlab import shell
from tdlab.errors import InputError
from tdlab.lab.export import write_estimates
from tdlab.lab.saving import FORMAT_KEY, command_line
from tdlab.tui.actions.naming import ask_for_file, has_toml_key, stem
from tdlab.tui.asking import Choice
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import EXPORTING
from tdlab.words import plural
lazy from tdlab.lab.log import write_log


def save(session: Session) -> None:
    def write(path: Path) -> None:
        session.lab.save(path)
        session.autosave.mark_saved(session.lab.setup)
        session.documents.set_lab_path(path)
        session.tell(f"Saved. To open it: tdlab open {shell.command([path])}")

    suggested = str(session.documents.lab_path or f"{stem(session)}-lab.toml")
    ask_for_file(session, "Save this lab", suggested, write, has_toml_key(FORMAT_KEY))


def pick_export(session: Session) -> None:
    session.playback.pause()

    def estimates(path: Path) -> None:
        write_estimates(session.lab.learners, path)
        caveats = dict.fromkeys(learner.caveat for learner in session.lab.learners)
        session.tell(" ".join([f"Wrote the estimates to {path}.", *caveats]))

    def log(path: Path) -> Iterator[float]:
        yield from write_log(session.lab.learners, path)
        session.tell(f"Wrote every update to {path}.")

    def chosen(what: str) -> None:
        write = estimates if what == "estimates" else lambda path: session.start_job(EXPORTING, log(path))
        ask_for_file(session, f"Export the {what}", f"{stem(session)}-{what}.csv", write)

    choices = [
        Choice("estimates", "estimates", "each panel's values now, beside the truth"),
        Choice("updates", "updates", "every transition, and every number of every update"),
    ]
    session.dialogs.pick("Export as CSV", choices, chosen)


def command_for(session: Session) -> str:
    """What opens this setup. It has the step too, unless driven moves or later changes led there."""
    setup = session.lab.setup
    exact = not setup.moves and not setup.changes
    line = command_line(session.lab.now, session.lab.steps if exact else 0, for_anyone=not session.trusted)
    if not session.trusted and (line is None or setup.runs_python):
        raise InputError("No command can open this lab at home: it has a map, a file or a method of its own.")
    if line is None:
        raise InputError("No command can name this world. Press ctrl+s to save the lab, world and all.")
    return line


def show_command(session: Session) -> None:
    line, setup = command_for(session), session.lab.setup
    if setup.moves or setup.changes:
        fate = "need ctrl+s" if session.trusted else "are left out"
        line += f"   (Driven moves and changes from a step on {fate}.)"
    session.tell(line)


def quit_(session: Session) -> None:
    """Unsaved work is kept, so it asks only about what leaving would really end."""
    at_stake = []
    try:
        session.autosave_now()
    except InputError as error:
        at_stake.append(Choice("stay", "stay", "ctrl+s saves it somewhere else"))
        session.tell(str(error), alarm=True)
        title = "Your unsaved work could not be kept. Quit?"
    if session.jobs.is_running(EXPORTING):
        at_stake.append(Choice("stay", "stay", "let it finish"))
        title = "An export is still being written. Quit?"
    if session.classroom and (students := session.classroom.watching + session.classroom.exploring):
        at_stake.append(Choice("stay", "stay", "go on teaching"))
        title = f"End the class for {plural(students, 'student')}?"
    if not at_stake:
        session.dialogs.leave()
        return
    choices = [at_stake[-1], Choice("quit", "quit", "quit all the same")]
    session.dialogs.pick(title, choices, lambda what: session.dialogs.leave() if what == "quit" else None)
