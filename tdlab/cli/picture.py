"""`tdlab picture`, which saves the simulator's screen as an image without needing a terminal."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from tdlab.cli.screens import start_session
from tdlab.cli.shared import DisplayOptions, SetupOptions, say, text_option
from tdlab.errors import InputError, quote, unknown
from tdlab.options import Option
from tdlab.outputs import check_outputs
from tdlab.tui.frame import draw_frame
from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due, tick
lazy from tdlab.cli import output
lazy from tdlab.tui import dispatch
lazy from tdlab.tui.actions import pictures
lazy from tdlab.tui.bindings import find_key

# Each view has the keys that open it from the simulator.
VIEWS = {
    "simulator": "",
    "zoom": "z",
    "estimates": "Z",
    "signals": "Z Z",
    "curves": "V",
    "inspector": "i",
    "targets": "T",
    "forward": "F",
    "compare": "c",
    "editor": "E",
    "help": "?",
}
KEY_REPEATS = Option("A key's count", default=1, meaning="", low=1, high=1000, whole=True)


class NoDialogs:
    """Stands in for the app's dialogs, and raises an InputError if a key would open one."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError("It opens a dialog, which a picture cannot show. Use the command's options instead.")

    pick = form = palette = leave = screen_size = _refuse

    def repaint(self) -> None:
        """Do nothing, since there is no screen to repaint."""


def picture(
    setup_options: SetupOptions,
    display: DisplayOptions,
    out: Annotated[Path, text_option(help="The file to write: .svg, .png or .gif.", metavar="FILE")],
    steps: Annotated[str | None, text_option(help="At this step.")] = None,
    view: Annotated[
        str, text_option(help=f"{', '.join(VIEWS)}.", metavar="NAME", choices=VIEWS)
    ] = "simulator",
    size: Annotated[str, text_option(help="Columns by rows (120x36).", metavar="SIZE")] = "120x36",
    frames: Annotated[str | None, text_option(help="For a GIF: how many steps (20).")] = None,
    motion: Annotated[bool, typer.Option("--motion", help="For a GIF: play each step's motion.")] = False,
    keys: Annotated[
        str, text_option(help="Keys to press last, such as 'e*10 i left'.", metavar="NAMES")
    ] = "",
    lesson: Annotated[
        str | None, text_option(help="A lesson to show, in place of a world.", metavar="NAME")
    ] = None,
) -> None:
    """Save a screen as SVG or PNG, or a run of steps as a GIF."""
    shot = pictures.read_shot(out, size, display.picture_palette(), frames, motion)
    keys_to_press = _keys_that_open(view) + _parse_keys(keys)
    session = start_session(setup_options, steps, lesson, in_background=False)
    check_outputs(out)
    session.distrust()  # This disables the keys that read or write files.
    session.use_dialogs(NoDialogs())
    session.options.use_dark_theme(shot.palette.dark)
    session.animation.enable(False)

    with output.progress("drawing") as show_progress:
        _finish_pending_work(session, shot.size, show_progress)
        for key in keys_to_press:
            _press(session, key)
            _finish_pending_work(session, shot.size, show_progress)
        if shot.frames > 1 and session.page.SCOPE != "lab":
            raise InputError("This view does not change from step to step. Save it as .png or .svg.")
        session.tell("")  # This clears the status message.
        for fraction_done in pictures.take(session, shot):
            show_progress(fraction_done)
    say(f"Saved {out}.")


def _keys_that_open(view: str) -> list[str]:
    name = view.strip().lower()
    if name not in VIEWS:
        raise unknown("view", view, VIEWS)
    return VIEWS[name].split()


def _parse_keys(text: str) -> list[str]:
    """Return the keys that the text names, with repeats written out: "e*2 i" gives e, e and i."""
    keys = []
    for word in text.split():
        key, _, count = word.rpartition("*")
        if key:
            keys += [key] * int(KEY_REPEATS.read(count))
        else:
            keys.append(word)
    return keys


def _press(session: Session, key: str) -> None:
    """Press a key in the session, and raise an InputError if it does nothing or causes an error."""
    if not find_key(session, key) and not _types_an_answer(session, key):
        raise InputError(
            f"The key {quote(key)} does nothing there. Put spaces between keys, as in --keys 'space e i'."
        )
    dispatch.press(session, key)
    session.playback.pause()
    if session.notice.alarm:
        raise InputError(f"The key {quote(key)}: {session.notice.text}")


def _types_an_answer(session: Session, key: str) -> bool:
    """Return whether a question is on the screen, and this key edits the answer to it."""
    guess = dispatch.visible_guess(session)
    return guess is not None and guess.takes(key)


def _finish_pending_work(
    session: Session, size: tuple[int, int], show_progress: Callable[[float], None]
) -> None:
    """Run the session until its screen is complete, and raise any error that it shows.

    Drawing a page can start more work, so the page is drawn again until it starts none.
    """
    while True:
        draw_frame(session, *size)
        if seconds_until_due(session) is None:
            break
        while (seconds_to_wait := seconds_until_due(session)) is not None:
            time.sleep(seconds_to_wait)
            tick(session)
            show_progress(session.lab.progress if session.lab.busy else 0.0)
    if session.notice.alarm:
        raise InputError(session.notice.text)
