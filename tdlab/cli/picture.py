"""`tdlab picture`, which saves the simulator's screen as an image without needing a terminal."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tdlab.cli.headless import draw_when_finished, make_headless
from tdlab.cli.screens import PageOption, start_session
from tdlab.cli.shared import DisplayOptions, SetupOptions, say, text_option
from tdlab.errors import InputError, quote, unknown
from tdlab.options import Option
from tdlab.outputs import check_outputs
from tdlab.tui.session import Session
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
    page: PageOption = None,
    footer: Annotated[bool, typer.Option("--footer", help="Show the row of keys, as the app does.")] = False,
) -> None:
    """Save a screen as SVG or PNG, or a run of steps as a GIF."""
    request = pictures.read_request(out, size, display.picture_palette(), frames, motion, footer)
    keys_to_press = _keys_that_open(view) + _parse_keys(keys)
    session = start_session(setup_options, steps, lesson, in_background=False, page=page)
    check_outputs(out)
    make_headless(session, request.palette.dark)
    draw = partial(request.draw, session)

    with output.progress("drawing") as show_progress:
        draw_when_finished(session, draw, show_progress)
        for key in keys_to_press:
            _press(session, key)
            draw_when_finished(session, draw, show_progress)
        if request.step_count > 1 and session.page.SCOPE != "lab":
            raise InputError("This view does not change from step to step. Save it as .png or .svg.")
        session.tell("")  # This clears the status message.
        for fraction_done in pictures.draw_and_write(session, request):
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
