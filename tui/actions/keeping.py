"""Saving, exporting and quitting."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from tdlab.errors import InputError
from tdlab.files import data_folder
from tdlab.lab.export import write_estimates, write_log
from tdlab.lab.saving import command_line
from tdlab.tui.desk import Choice, Desk, Field
from tdlab.tui.drawing.numbers import plural


def ask_for_file(desk: Desk, title: str, suggested: str, write: Callable[[Path], object]) -> None:
    """Ask for a name, and ask again before replacing a file."""

    def named(typed: dict[str, str]) -> None:
        if not typed["file"]:
            raise InputError("Type a name for the file.")
        path = Path(os.path.expanduser(typed["file"]))
        path = path if path.suffix or not path.name else path.with_suffix(Path(suggested).suffix)
        if not os.path.lexists(path):
            write(path)
            return
        choices = [Choice("no", "no", "choose another name"), Choice("yes", "yes", "replace it")]

        def answered(answer: str) -> None:
            write(path) if answer == "yes" else ask_for_file(desk, title, str(path), write)

        desk.dialogs.pick(f"{path.name} exists. Replace it?", choices, answered)

    desk.dialogs.form(
        title, [Field("file", "file", suggested, f"in {Path.cwd()}, unless you give a folder")], named
    )


def stem(desk: Desk) -> str:
    return re.sub(r"[^\w.-]+", "-", desk.lab.world.name)[:40].strip("-.") or "world"


def save(desk: Desk, then: Callable[[], object] = lambda: None) -> None:
    def write(path: Path) -> None:
        desk.lab.save(path)
        desk.saved, desk.path = desk.lab.setup, path
        desk.tell(f"Saved. To open it: tdlab open {shlex.quote(str(path))}")
        then()

    ask_for_file(desk, "Save this lab", str(desk.path or f"{stem(desk)}-lab.toml"), write)


def pick_export(desk: Desk) -> None:
    def estimates(path: Path) -> None:
        if desk.lab.busy:
            raise InputError("The lab is still replaying. Try again when it has caught up.")
        write_estimates(desk.lab.learners, path)
        desk.tell(f"Wrote the estimates to {path}.")

    def log(path: Path) -> Iterator[float]:
        yield from write_log(desk.lab.learners, path)
        desk.tell(f"Wrote every update to {path}.")

    def chosen(what: str) -> None:
        write = estimates if what == "estimates" else lambda path: desk.begin("writing", log(path))
        ask_for_file(desk, f"Export the {what}", f"{stem(desk)}-{what}.csv", write)

    choices = [
        Choice("estimates", "estimates", "each panel's values now, beside the truth"),
        Choice("updates", "updates", "every transition, and every number of every update"),
    ]
    desk.dialogs.pick("Export as CSV", choices, chosen)


def show_command(desk: Desk) -> None:
    setup = desk.lab.setup
    exact = not setup.moves and not setup.changes
    line = command_line(setup, desk.lab.steps) if exact else command_line(desk.lab.now)
    if line is None:
        raise InputError("No command can name this world. Press ctrl+s to save the lab, world and all.")
    desk.tell(line if exact else f"{line}   (Driven moves and changes from a step on need ctrl+s.)")


def quit_(desk: Desk) -> None:
    if not desk.unsaved or not desk.trusted:
        desk.dialogs.leave()
        return
    choices = [
        Choice("save", "save", "save the lab, then quit"),
        Choice("quit", "quit", "quit without saving"),
        Choice("stay", "stay", "go back to the lab"),
    ]

    def chosen(what: str) -> None:
        if what == "save":
            save(desk, desk.dialogs.leave)
        elif what == "quit":
            desk.dialogs.leave()

    desk.dialogs.pick(f"{plural(len(desk.lab.setup.moves), 'driven move')} not saved", choices, chosen)


def rescue(desk: Desk) -> Path | None:
    """Save a driven lab when the program is told to end and cannot ask."""
    if not desk.unsaved or not desk.trusted:
        return None
    path = data_folder() / f"rescued-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.toml"
    desk.lab.save(path)
    return path
