"""Saving the screen as a picture, or a run of steps as a GIF."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError, quote
from tdlab.files import check_folder, replacing
from tdlab.options import Option
from tdlab.tui.actions.naming import ask_for_file_and, stem
from tdlab.tui.asking import Field
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import THEME, Palette
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import DRAWING, run_in_thread

FRAMES = Option("frames", 20, "steps in a GIF", 1, 500, whole=True)
SMALLEST, LARGEST = (30, 8), (400, 120)
MAX_CELLS = 2_500_000  # in all the frames of a GIF, which take 200 bytes a cell to write
STEP_SECONDS, BEAT_SECONDS, LAST_SECONDS, MAX_BEATS = 0.8, 0.04, 3.0, 10


class Shot(NamedTuple):
    path: Path
    size: tuple[int, int]
    palette: Palette
    frames: int = 1
    motion: bool = False


def read_shot(path: Path, size: str, palette: Palette, frames: str | None, motion: bool = False) -> Shot:
    """Checked before the work, so that none of it is wasted."""
    kind = path.suffix.lower()
    if kind not in (".svg", ".png", ".gif"):
        raise InputError(f"A picture's name must end in .svg, .png or .gif, unlike {quote(path)}.")
    if kind != ".gif" and (frames or motion):
        raise InputError(f"Only a GIF has frames, and {quote(path.name)} is not one.")
    sides = re.fullmatch(r"(\d{1,3}) *[x×*, ] *(\d{1,3})", size.strip().lower())
    columns, rows = map(int, sides.groups()) if sides else (0, 0)
    if not (SMALLEST[0] <= columns <= LARGEST[0] and SMALLEST[1] <= rows <= LARGEST[1]):
        raise InputError(f"A size is columns by rows, from 30x8 to 400x120, not {quote(size)}.")
    count = int(FRAMES.read(frames or FRAMES.default)) if kind == ".gif" else 1
    if count > (most := MAX_CELLS // (columns * rows * (MAX_BEATS + 1 if motion else 1))):
        raise InputError(f"At this size a GIF holds up to {most} steps{' with motion' if motion else ''}.")
    check_folder(path)
    return Shot(path, (columns, rows), palette, count, motion)


def take(session: Session, shot: Shot) -> Iterator[float]:
    """Yields the share done. The lab ends at the step at which it began."""
    from tdlab.tui.frame import draw_frame  # a frame shows the keys, and this is one of them

    lab, canvases, seconds = session.lab, list[Canvas](), list[float]()
    began, enabled = lab.steps, session.animation.enabled
    session.animation.enable(shot.motion)
    try:
        for frame in range(min(shot.frames, lab.setup.last_step - began + 1)):
            if frame:
                session.show_whole_step()
                lab.step()
                while not lab.work(lab.patience):
                    yield frame / shot.frames
                session.animate_step()
            while session.animation.due:
                canvases.append(draw_frame(session, *shot.size))
                seconds.append(BEAT_SECONDS)
                session.animation.advance(by_clock=False)
            canvas = draw_frame(session, *shot.size)
            while finding := session.calculations.unfinished:  # a page asks for its work as it draws
                finding.work(0.01)
                yield frame / shot.frames
                canvas = draw_frame(session, *shot.size) if finding.done else canvas
            canvases.append(canvas)
            seconds.append(STEP_SECONDS)
            yield frame / shot.frames
    finally:
        session.animation.enable(enabled)
        if lab.steps != began:
            session.show_whole_step()
            lab.go_to(began)
    yield from run_in_thread(lambda: _write(shot, canvases, [*seconds[:-1], LAST_SECONDS]), 1.0)


def _write(shot: Shot, canvases: list[Canvas], seconds: list[float]) -> None:
    from tdlab.tui.drawing import raster, svg

    with replacing(shot.path) as file:
        match shot.path.suffix.lower():
            case ".svg":
                file.write(svg.svg_of(canvases[-1], shot.palette).encode())
            case ".png":
                raster.write_png(canvases[-1], shot.palette, file)
            case _:
                raster.write_gif(canvases, seconds, shot.palette, file)


def save_picture(session: Session) -> None:
    session.playback.pause()

    def saving(shot: Shot) -> Iterator[float]:
        yield from take(session, shot)
        session.tell(f"Saved {shot.path}.")

    def write(path: Path, typed: dict[str, str]) -> None:
        is_gif = path.suffix.lower() == ".gif"
        if is_gif and (session.page.SCOPE != "lab" or session.open_poll):
            raise InputError("A GIF steps the lab, which cannot be done here. Save a .png or an .svg.")
        palette = Palette("full", THEME.read(typed["theme"]) == "dark")
        session.start_job(
            DRAWING, saving(read_shot(path, typed["size"], palette, typed["frames"] if is_gif else None))
        )

    more = [
        Field("theme", "theme", "dark" if session.options.dark else "light", THEME.allowed),
        Field("size", "size", "{}x{}".format(*session.dialogs.screen_size()), "columns by rows"),
        Field("frames", "GIF steps", str(FRAMES.default), "only for a .gif: how many steps, from this one"),
    ]
    name = f"{stem(session)}-{session.lab.steps}.png"
    ask_for_file_and(session, "Save a picture: .png, .svg or .gif", name, more, write)
