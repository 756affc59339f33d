"""Opening a file, or unsaved work that the autosave has kept."""

import os
import shlex
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from tdlab.envs.description import Grid
from tdlab.envs.documents import parse_toml, shaped
from tdlab.errors import InputError
from tdlab.files import read_text, reading
from tdlab.lab import kept
from tdlab.lab.opening import open_setup, with_recording
from tdlab.lab.saving import FORMAT_KEY, read_lab
from tdlab.lab.setup import Setup
from tdlab.tui.asking import Choice
from tdlab.tui.draft import Draft
from tdlab.tui.session import Session
lazy from tdlab.envs.readers.readings import AmbiguousError, Hints
lazy from tdlab.tui.pages.editor import Editor

LISTED_SUFFIXES = (".toml", ".txt", ".csv", ".tsv", ".json", ".jsonl", ".log", ".py", ".map")
MAX_LISTED = 300  # This limits the files and the folders separately. Any other can still be typed.


def pick_file(session: Session, folder: Path | None = None) -> None:
    """Ask for a file in a folder, by default the current one, and open it. Choosing a folder lists that."""
    folder = folder or Path.cwd()

    def open_entry(name: str) -> None:
        path = Path(os.path.normpath(folder / os.path.expanduser(name)))
        if os.path.isdir(path):
            pick_file(session, path)
        else:
            open_file(session, path)

    title = f"Open a map, world, lab or episodes in {folder.name or folder}"
    session.dialogs.pick(title, _folder_choices(folder), open_entry, free_text_hint="or a path")


def _folder_choices(folder: Path) -> list[Choice]:
    """Return the files that tdlab may be able to read, then the parent folder, and then the subfolders."""
    with reading(folder), os.scandir(folder) as entries:
        is_folder = {entry.name: entry.is_dir() for entry in entries if not entry.name.startswith(".")}
    files = []
    subfolders = []
    for name in sorted(is_folder):
        suffix = Path(name).suffix.lower()
        if is_folder[name]:
            subfolders.append(Choice(name, f"{name}/"))
        elif suffix in LISTED_SUFFIXES:
            files.append(Choice(name, name, "a world or a saved lab" if suffix == ".toml" else ""))
    return [*files[:MAX_LISTED], Choice("..", "../", "up a folder"), *subfolders[:MAX_LISTED]]


def open_file(session: Session, path: Path) -> None:
    """Open a map, a world file, a saved lab or recorded episodes."""
    name = str(path)
    if path.is_relative_to(Path.cwd()):
        name = os.path.join(".", path.relative_to(Path.cwd()))  # "./" keeps it from naming a built-in world.

    def open_with_hints(hints: Hints) -> None:
        setup, step = open_setup(name, options=hints.options, columns=hints.columns, legend=hints.legend)
        if setup.recording and setup.recording.source:
            _open_episodes(session, setup, Path(name), hints.columns)
        else:
            show_opened(session, setup, step)

    open_asking_how_to_read(session, open_with_hints, Hints())


def _open_episodes(session: Session, standalone: Setup, path: Path, columns: str) -> None:
    """Show recorded episodes. If they fit the present world, ask first whether to show them in it."""
    try:
        in_present_world = with_recording(session.lab.now, path, columns)
    except InputError:
        show_opened(session, standalone)
        return
    setups = {"here": in_present_world, "alone": standalone}
    choices = [
        Choice("here", f"in {session.lab.world.name}", "with its map and truth"),
        Choice("alone", "on their own"),
    ]
    session.dialogs.pick(
        "Step through these episodes", choices, lambda answer: show_opened(session, setups[answer])
    )


def open_asking_how_to_read(session: Session, open_with_hints: Callable[[Hints], None], hints: Hints) -> None:
    """Try to open a file. If it could be read in several ways, ask which is meant, and try again."""
    try:
        open_with_hints(hints)
    except AmbiguousError as error:
        readings = {shlex.join(option.hints.words): option for option in error.readings}

        def try_again(answer: str) -> None:
            if answer in readings:
                new_hints = readings[answer].hints
            elif "=" in answer:
                new_hints = Hints(legend=answer)
            else:
                new_hints = Hints(columns=answer)
            open_asking_how_to_read(session, open_with_hints, hints.joined(new_hints))

        choices = [
            Choice(value, option.hints.in_words, preview=[option.summary, "", *option.preview])
            for value, option in readings.items()
        ]
        unclear_part = "legend" if error.readings[0].hints.legend else "columns"
        session.dialogs.pick(
            "How should this be read?",
            choices,
            try_again,
            free_text_hint=f"pick one, or type your own {unclear_part}",
            explanation=error.args[0],
        )


def show_opened(session: Session, setup: Setup, step: int = 0) -> None:
    """Show a setup that has just been read from a file, and so has nothing unsaved in it."""
    session.open(setup, step)
    session.autosave.mark_saved(setup)
    session.documents.set_lab_path(None)
    session.tell(setup.note)


def offer_kept(session: Session) -> None:
    """Add a notice about any unsaved work from last time that the user has not yet been told of."""
    works = kept.not_yet_offered()
    if not works:
        return
    more = f", and {len(works) - 1} more" if len(works) > 1 else ""
    session.tell(f"{session.notice.text} Kept from last time: {works[0].about}{more}. K opens it.".strip())


def pick_kept(session: Session) -> None:
    """Ask which piece of unsaved work to open, and open it."""
    session.autosave_now()
    choices = [
        Choice(str(work.path), f"{datetime.fromtimestamp(work.time):%d %b %H:%M}", work.about)
        for work in kept.listed()
    ]
    if not choices:
        raise InputError(
            "Nothing is kept. Driven moves, changes from a step on and edited maps are, if left unsaved."
        )
    session.dialogs.pick("Work that was left unsaved", choices, lambda name: _open_kept(session, Path(name)))


def _open_kept(session: Session, path: Path) -> None:
    """Open a kept lab in the simulator, or a kept map, which may not be a valid world yet, in the editor."""
    with reading(path):
        data = parse_toml(read_text(path))
        if FORMAT_KEY in data:
            setup, step = read_lab(data, allow_import=True)  # This user made it, so it may run their code.
            show_opened(session, setup, step)
        else:
            session.documents.start_draft(Draft(shaped(data, Grid)))
            session.pages.open(Editor(session))
