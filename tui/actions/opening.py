"""The file picker."""

import os
from pathlib import Path

from tdlab.errors import InputError
from tdlab.files import reading
from tdlab.lab.lab import Lab
from tdlab.lab.opening import open_setup, with_recording
from tdlab.lab.setup import Setup
from tdlab.tui.desk import Choice, Desk

KINDS = {
    ".toml": "a world or a saved lab",
    **dict.fromkeys((".txt", ".csv", ".tsv", ".json", ".py", ".map"), ""),
}
MOST_LISTED = 300


def pick_file(desk: Desk, folder: Path | None = None) -> None:
    here = folder or Path.cwd()
    with reading(here), os.scandir(here) as found:
        entries = sorted(
            (not entry.is_dir(), entry.name) for entry in found if not entry.name.startswith(".")
        )
    files = [
        Choice(name, name, KINDS[kind])
        for is_file, name in entries
        if is_file and (kind := Path(name).suffix.lower()) in KINDS
    ]
    folders = [Choice(name, name + "/") for is_file, name in entries if not is_file]
    choices = [*files[:MOST_LISTED], Choice("..", "../", "up a folder"), *folders[:MOST_LISTED]]

    def chosen(name: str) -> None:
        path = Path(os.path.normpath(here / os.path.expanduser(name)))
        pick_file(desk, path) if os.path.isdir(path) else open_file(desk, path)

    desk.dialogs.pick(
        f"Open a map, world, lab or episodes in {here.name or here}", choices, chosen, other="or a path"
    )


def open_file(desk: Desk, path: Path) -> None:
    name = os.path.join(".", path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else str(path)
    setup, step = open_setup(name)
    if setup.recording and setup.recording.source:
        try:
            here = with_recording(desk.lab.now, Path(name))
        except InputError:  # they are not episodes of this world
            pass
        else:
            choices = [
                Choice("here", f"in {desk.lab.world.name}", "with its map and truth"),
                Choice("alone", "on their own"),
            ]
            desk.dialogs.pick(
                "Step through these episodes",
                choices,
                lambda how: show(desk, here if how == "here" else setup),
            )
            return
    show(desk, setup, step)


def show(desk: Desk, setup: Setup, step: int = 0) -> None:
    desk.put(Lab(setup))
    desk.lab.go_to(step)
    desk.keeper.on_file(setup)
    desk.path = None
    desk.tell(setup.note)
