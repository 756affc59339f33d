"""Opening a file, or work that was kept."""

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

KINDS = {
    ".toml": "a world or a saved lab",
    **dict.fromkeys((".txt", ".csv", ".tsv", ".json", ".jsonl", ".log", ".py", ".map"), ""),
}
MAX_LISTED = 300


def pick_file(session: Session, folder: Path | None = None) -> None:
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
    choices = [*files[:MAX_LISTED], Choice("..", "../", "up a folder"), *folders[:MAX_LISTED]]

    def chosen(name: str) -> None:
        path = Path(os.path.normpath(here / os.path.expanduser(name)))
        if os.path.isdir(path):
            pick_file(session, path)
        else:
            open_file(session, path)

    session.dialogs.pick(
        f"Open a map, world, lab or episodes in {here.name or here}",
        choices,
        chosen,
        free_text_hint="or a path",
    )


def open_file(session: Session, path: Path) -> None:
    name = os.path.join(".", path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else str(path)

    def attempt(hints: Hints) -> None:
        setup, step = open_setup(name, options=hints.options, columns=hints.columns, legend=hints.legend)
        if setup.recording and setup.recording.source:
            _offer_here(session, setup, Path(name), hints.columns)
        else:
            show(session, setup, step)

    settle(session, attempt, Hints())


def _offer_here(session: Session, alone: Setup, path: Path, columns: str) -> None:
    try:
        here = with_recording(session.lab.now, path, columns)
    except InputError:  # they are not episodes of this world
        show(session, alone)
        return
    choices = [
        Choice("here", f"in {session.lab.world.name}", "with its map and truth"),
        Choice("alone", "on their own"),
    ]
    session.dialogs.pick(
        "Step through these episodes", choices, lambda how: show(session, here if how == "here" else alone)
    )


def settle(session: Session, attempt: Callable[[Hints], None], hints: Hints) -> None:
    """Try to open something. If a file could be read in several ways, ask which, and try again with that."""
    try:
        attempt(hints)
    except AmbiguousError as error:
        offered = {shlex.join(reading.hints.words): reading for reading in error.readings}

        def chosen(value: str) -> None:
            typed = Hints(legend=value) if "=" in value else Hints(columns=value)
            settle(session, attempt, hints.joined(offered[value].hints if value in offered else typed))

        choices = [
            Choice(value, one.hints.in_words, preview=[one.summary, "", *one.preview])
            for value, one in offered.items()
        ]
        own = f"pick one, or type your own {'legend' if error.readings[0].hints.legend else 'columns'}"
        session.dialogs.pick(
            "How should this be read?", choices, chosen, free_text_hint=own, explanation=error.args[0]
        )


def show(session: Session, setup: Setup, step: int = 0) -> None:
    session.open(setup, step)
    session.autosave.mark_saved(setup)
    session.documents.set_lab_path(None)
    session.tell(setup.note)


def offer_kept(session: Session) -> None:
    """At launch."""
    if fresh := kept.not_yet_offered():
        more = f", and {len(fresh) - 1} more" if fresh[1:] else ""
        session.tell(
            f"{session.notice.text} Kept from last time: {fresh[0].about}{more}. K opens it.".strip()
        )


def pick_kept(session: Session) -> None:
    session.autosave_now()
    found = {str(one.path): one for one in kept.listed()}
    if not found:
        raise InputError(
            "Nothing is kept. Driven moves, changes from a step on and edited maps are, if left unsaved."
        )
    choices = [
        Choice(name, f"{datetime.fromtimestamp(one.time):%d %b %H:%M}", one.about)
        for name, one in found.items()
    ]
    session.dialogs.pick("Work that was left unsaved", choices, lambda name: _reopen(session, Path(name)))


def _reopen(session: Session, path: Path) -> None:
    with reading(path):
        data = parse_toml(read_text(path))
        if FORMAT_KEY in data:
            show(session, *read_lab(data, allow_import=True))  # it was this user's own
        else:  # a map, which may not yet be a sound world
            session.documents.start_draft(Draft(shaped(data, Grid)))
            session.pages.open(Editor(session))
