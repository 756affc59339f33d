"""`tdlab picture`: the simulator's screen, with no terminal."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from tdlab.cli.shared import Given, Look, say, text_option
from tdlab.errors import InputError, quote, unknown
from tdlab.options import Option
from tdlab.outputs import check_outputs
from tdlab.tui.frame import draw_frame
from tdlab.tui.session import Session

# Each is the keys that open it.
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
TIMES = Option("A key's count", 1, "", 1, 1000, whole=True)


class NoDialogs:
    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError("It opens a dialog, which a picture cannot show. Use the command's options instead.")

    pick = form = palette = leave = screen_size = _refuse

    def repaint(self) -> None:
        """Nothing is on show."""


def picture(
    given: Given,
    look: Look,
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
    from tdlab.cli import output, screens
    from tdlab.tui.actions.pictures import read_shot, take

    shot = read_shot(out, size, look.picture_palette(), frames, motion)
    if view.strip().lower() not in VIEWS:
        raise unknown("view", view, VIEWS)
    pressed = _keys_in(f"{VIEWS[view.strip().lower()]} {keys}")
    session = screens.session_for(given, steps, lesson, in_background=False)
    check_outputs(out)
    session.trusted, session.dialogs = False, NoDialogs()  # so that no key touches a file
    session.look.dark, session.motion.enabled = shot.palette.dark, False
    with output.progress("drawing") as show:
        _come_to_rest(session, shot.size, show)
        for key in pressed:
            _press(session, key)
            _come_to_rest(session, shot.size, show)
        if shot.frames > 1 and session.page.SCOPE != "lab":
            raise InputError("This view does not change from step to step. Save it as .png or .svg.")
        session.tell("")
        for share in take(session, shot):
            show(share)
    say(f"Saved {out}.")


def _keys_in(text: str) -> list[str]:
    keys = []
    for word in text.split():
        name, star, times = word.rpartition("*")
        keys += [name] * int(TIMES.read(times)) if name and star else [word]
    return keys


def _press(session: Session, key: str) -> None:
    from tdlab.tui import dispatch
    from tdlab.tui.keymap import find_key

    question = session.question
    if not (
        find_key(session, key) or (question and question.edited(session.guessing.typed, key) is not None)
    ):
        raise InputError(
            f"The key {quote(key)} does nothing there. Keys are apart, as in --keys 'space e i'."
        )
    dispatch.press(session, key)
    session.playback.pause()
    if session.notice.alarm:
        raise InputError(f"The key {quote(key)}: {session.notice.text}")


def _come_to_rest(session: Session, size: tuple[int, int], show: Callable[[float], None]) -> None:
    """A page asks for its work as it draws."""
    while draw_frame(session, *size) and session.wait is not None:
        while (wait := session.wait) is not None:
            time.sleep(wait)
            session.tick()
            show(session.lab.progress if session.lab.busy else 0.0)
    if session.notice.alarm:
        raise InputError(session.notice.text)
