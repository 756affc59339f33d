"""Saving, exporting and quitting."""

import os
import shlex
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from tdlab.errors import InputError
from tdlab.files import data_folder
from tdlab.lab.export import write_estimates, write_log
from tdlab.lab.lab import Lab
from tdlab.lab.saving import command_line, lab_text
from tdlab.tui.actions import editing
from tdlab.tui.actions.asking import ask_for_file, stem
from tdlab.tui.desk import Choice, Desk
from tdlab.tui.drawing.numbers import plural


def save(desk: Desk, then: Callable[[], object] = lambda: None) -> None:
    def write(path: Path) -> None:
        desk.lab.save(path)
        desk.mark_saved(desk.lab.setup)
        desk.path = path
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


def quit_(desk: Desk, spared: str = "") -> None:
    """Ask about an edited map, and then about driven moves, if either is not saved."""
    onward: Callable[[], None]
    if desk.trusted and desk.draft and desk.draft.unsaved and not spared:
        title, thing, keep, onward = (
            "Your edited map is not saved",
            "map",
            editing.save,
            partial(quit_, desk, "map"),
        )
    elif desk.trusted and (unsaved := desk.unsaved):
        title, thing = (
            f"{plural(len(unsaved[0].moves), 'driven move')} in {unsaved[0].world.name} not saved",
            "lab",
        )
        keep, onward = save, desk.dialogs.leave
    else:
        desk.dialogs.leave()
        return
    choices = [
        Choice("save", "save", f"save the {thing}, then quit"),
        Choice("quit", "quit", "quit without saving"),
        Choice("stay", "stay", "go back"),
    ]

    def chosen(what: str) -> None:
        if what == "save":
            if thing == "lab" and desk.unsaved and desk.unsaved[0] != desk.lab.setup:  # it was set aside
                (setup, step), desk.course = desk.unsaved, None
                desk.put(Lab(setup))
                desk.lab.go_to(step)
            keep(desk, onward)
        elif what == "quit":
            onward()

    desk.dialogs.pick(title, choices, chosen)


def rescue(desk: Desk) -> list[Path]:
    """Save what is not saved, when the program is told to end and cannot ask."""
    texts = {}
    if desk.trusted and desk.unsaved:
        texts["lab"] = lab_text(*desk.unsaved)
    if desk.trusted and desk.draft and desk.draft.unsaved:
        texts["map"] = desk.draft.text
    paths = [
        data_folder() / f"rescued-{kind}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.toml" for kind in texts
    ]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text, encoding="utf-8")
    return paths
