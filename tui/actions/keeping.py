"""Saving, exporting and quitting."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from tdlab.envs.description import Grid
from tdlab.envs.documents import parse_toml, shaped
from tdlab.errors import InputError
from tdlab.files import read_text, reading
from tdlab.lab import kept
from tdlab.lab.export import write_estimates, write_log
from tdlab.lab.saving import FORMAT_KEY, command_line, read_lab
from tdlab.tui.actions import opening
from tdlab.tui.actions.asking import ask_for_file, stem
from tdlab.tui.desk import Choice, Desk
from tdlab.tui.draft import Draft
from tdlab.tui.drawing.numbers import plural

EXPORTING = "writing"


def save(desk: Desk) -> None:
    def write(path: Path) -> None:
        desk.lab.save(path)
        desk.keeper.on_file(desk.lab.setup)
        desk.path = path
        desk.tell(f"Saved. To open it: tdlab open {shlex.quote(str(path))}")

    ask_for_file(desk, "Save this lab", str(desk.path or f"{stem(desk)}-lab.toml"), write)


def pick_export(desk: Desk) -> None:
    desk.view.motion = "paused"

    def estimates(path: Path) -> None:
        write_estimates(desk.lab.learners, path)
        caveats = dict.fromkeys(learner.caveat for learner in desk.lab.learners)
        desk.tell(" ".join([f"Wrote the estimates to {path}.", *caveats]))

    def log(path: Path) -> Iterator[float]:
        yield from write_log(desk.lab.learners, path)
        desk.tell(f"Wrote every update to {path}.")

    def chosen(what: str) -> None:
        write = estimates if what == "estimates" else lambda path: desk.begin(EXPORTING, log(path))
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
    """Unsaved work is kept, so it asks only about what leaving would really end."""
    at_stake = []
    try:
        desk.keep()
    except InputError as error:
        at_stake.append(Choice("stay", "stay", "ctrl+s saves it somewhere else"))
        desk.tell(str(error), alarm=True)
        title = "Your unsaved work could not be kept. Quit?"
    if desk.job and desk.job.label == EXPORTING:
        at_stake.append(Choice("stay", "stay", "let it finish"))
        title = "An export is still being written. Quit?"
    if desk.room and (students := desk.room.watching + desk.room.exploring):
        at_stake.append(Choice("stay", "stay", "go on teaching"))
        title = f"End the class for {plural(students, 'student')}?"
    if not at_stake:
        desk.dialogs.leave()
        return
    choices = [at_stake[-1], Choice("quit", "quit", "quit all the same")]
    desk.dialogs.pick(title, choices, lambda what: desk.dialogs.leave() if what == "quit" else None)


def offer_kept(desk: Desk) -> None:
    """At launch."""
    if fresh := kept.not_yet_offered():
        more = f", and {len(fresh) - 1} more" if fresh[1:] else ""
        desk.tell(f"{desk.view.notice} Kept from last time: {fresh[0].about}{more}. K opens it.".strip())


def pick_kept(desk: Desk) -> None:
    desk.keep()
    found = {str(one.path): one for one in kept.listed()}
    if not found:
        raise InputError(
            "Nothing is kept. Driven moves, changes from a step on and edited maps are, if left unsaved."
        )
    choices = [
        Choice(name, f"{datetime.fromtimestamp(one.time):%d %b %H:%M}", one.about)
        for name, one in found.items()
    ]
    desk.dialogs.pick("Work that was left unsaved", choices, lambda name: _reopen(desk, Path(name)))


def _reopen(desk: Desk, path: Path) -> None:
    with reading(path):
        data = parse_toml(read_text(path))
        if FORMAT_KEY in data:
            opening.show(desk, *read_lab(data, allow_import=True))  # it was this user's own
        else:  # a map, which may not yet be a sound world
            desk.draft, desk.view.page = Draft(shaped(data, Grid)), "editor"
