"""Saving the screen as a picture, or a run of steps as a GIF."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError, quote
from tdlab.files import check_folder, replacing
from tdlab.options import Option
from tdlab.tui.actions.naming import ask_for_file_and_options, world_file_stem
from tdlab.tui.asking import Field
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import THEME, Palette
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import DRAWING, run_in_thread
lazy from tdlab.tui.drawing import raster, svg
lazy from tdlab.tui.frame import draw_frame  # That module imports the key table, which imports this one.

SUFFIXES = (".svg", ".png", ".gif")
SIZE_PATTERN = re.compile(r"(\d{1,3}) *[x×*, ] *(\d{1,3})")
MIN_COLUMNS, MIN_ROWS = sizes.TOO_SMALL_BELOW
MAX_COLUMNS = 400
MAX_ROWS = 120

GIF_STEPS = Option("frames", default=20, meaning="steps in a GIF", low=1, high=500, whole=True)
MAX_GIF_CELLS = 2_500_000  # This is for all the frames together. Writing takes about 200 bytes for each cell.
MAX_FRAMES_PER_ANIMATED_STEP = 11
SECONDS_PER_STEP = 0.8
SECONDS_PER_MOTION_FRAME = 0.04
SECONDS_FOR_LAST_FRAME = 3.0
CALCULATION_SLICE_SECONDS = 0.01


class PictureRequest(NamedTuple):
    """A picture to be saved, with settings that have been checked."""

    path: Path
    size: tuple[int, int]  # This is in columns and rows.
    palette: Palette
    step_count: int = 1  # Only a GIF shows more than one step.
    with_motion: bool = False
    with_footer: bool = False

    def draw(self, session: Session) -> Canvas:
        """Draw the session's screen as this picture shows it."""
        return draw_frame(session, *self.size, with_footer=self.with_footer)


class TimedFrame(NamedTuple):
    canvas: Canvas
    seconds: float


def read_request(
    path: Path,
    size: str,
    palette: Palette,
    gif_steps: str | None,
    with_motion: bool = False,
    with_footer: bool = False,
) -> PictureRequest:
    """Check the settings that the user typed for a picture, so that a mistake is found before any work."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A picture's name must end in .svg, .png or .gif, unlike {quote(path)}.")
    if not _is_gif(path) and (gif_steps or with_motion):
        raise InputError(f"Only a GIF has frames, and {quote(path.name)} is not one.")
    columns, rows = _read_size(size)
    step_count = _read_gif_steps(gif_steps, columns * rows, with_motion) if _is_gif(path) else 1
    check_folder(path)
    return PictureRequest(path, (columns, rows), palette, step_count, with_motion, with_footer)


def _is_gif(path: Path) -> bool:
    return path.suffix.lower() == ".gif"


def _read_size(text: str) -> tuple[int, int]:
    """Return the columns and rows in a size such as "120x36"."""
    if match := SIZE_PATTERN.fullmatch(text.strip().lower()):
        columns, rows = map(int, match.groups())
        if MIN_COLUMNS <= columns <= MAX_COLUMNS and MIN_ROWS <= rows <= MAX_ROWS:
            return columns, rows
    allowed = f"from {MIN_COLUMNS}x{MIN_ROWS} to {MAX_COLUMNS}x{MAX_ROWS}"
    raise InputError(f"A size is columns by rows, {allowed}, not {quote(text)}.")


def _read_gif_steps(text: str | None, cells_per_frame: int, with_motion: bool) -> int:
    """Return how many steps a GIF is to show, and raise InputError if they would take too much memory."""
    step_count = int(GIF_STEPS.read(text or GIF_STEPS.default))
    frames_per_step = MAX_FRAMES_PER_ANIMATED_STEP if with_motion else 1
    max_steps = MAX_GIF_CELLS // (cells_per_frame * frames_per_step)
    if step_count > max_steps:
        condition = " with motion" if with_motion else ""
        raise InputError(f"At this size a GIF holds up to {max_steps} steps{condition}.")
    return step_count


def draw_and_write(session: Session, request: PictureRequest) -> Iterator[float]:
    """Save the picture, yielding the fraction done. The lab ends at the step at which it began."""
    lab = session.lab
    first_step = lab.steps
    step_count = min(request.step_count, lab.setup.last_step - first_step + 1)
    was_animated = session.animation.enabled
    frames: list[TimedFrame] = []

    session.animation.enable(request.with_motion)
    try:
        for index in range(step_count):
            fraction_done = index / step_count
            if index > 0:
                yield from _take_step(session, fraction_done)
            frames += yield from _draw_step(session, request, fraction_done)
            yield fraction_done
    finally:
        session.animation.enable(was_animated)
        if lab.steps != first_step:
            session.show_whole_step()
            lab.go_to(first_step)
    yield from run_in_thread(lambda: _write_file(request, frames), meanwhile=1.0)


def _take_step(session: Session, fraction_done: float) -> Iterator[float]:
    """Advance the lab by one step and start its animation, yielding `fraction_done` while that takes time."""
    lab = session.lab
    session.show_whole_step()
    lab.step()
    while not lab.work(lab.patience):
        yield fraction_done
    session.animate_step()


def _draw_step(
    session: Session, request: PictureRequest, fraction_done: float
) -> Generator[float, None, list[TimedFrame]]:
    """Return the frames of any motion in the present step, followed by a frame of the finished step."""
    frames = []
    while session.animation.due:
        frames.append(TimedFrame(request.draw(session), SECONDS_PER_MOTION_FRAME))
        session.animation.advance(by_clock=False)

    # Drawing a page starts the calculations that it needs, so it is drawn again after each one.
    canvas = request.draw(session)
    while calculation := session.calculations.unfinished:
        calculation.work(CALCULATION_SLICE_SECONDS)
        yield fraction_done
        if calculation.done:
            canvas = request.draw(session)
    return [*frames, TimedFrame(canvas, SECONDS_PER_STEP)]


def _write_file(request: PictureRequest, frames: list[TimedFrame]) -> None:
    """Write all the frames as a GIF, or the last of them as an SVG or a PNG."""
    canvases = [frame.canvas for frame in frames]
    with replacing(request.path) as file:
        match request.path.suffix.lower():
            case ".svg":
                file.write(svg.svg_of(canvases[-1], request.palette).encode())
            case ".png":
                raster.write_png(canvases[-1], request.palette, file)
            case _:
                seconds = [frame.seconds for frame in frames]
                seconds[-1] = SECONDS_FOR_LAST_FRAME
                raster.write_gif(canvases, seconds, request.palette, file)


def save_picture(session: Session) -> None:
    """Ask for a picture's file, theme and size, and then save the screen in the background."""

    def save_and_report(request: PictureRequest) -> Iterator[float]:
        yield from draw_and_write(session, request)
        session.tell(f"Saved {request.path}.")

    def start_saving(path: Path, typed: dict[str, str]) -> None:
        can_step = session.page.SCOPE == "lab" and not session.open_poll
        if _is_gif(path) and not can_step:
            raise InputError("A GIF steps the lab, which cannot be done here. Save a .png or an .svg.")
        palette = Palette("full", dark=THEME.read(typed["theme"]) == "dark")
        gif_steps = typed["frames"] if _is_gif(path) else None
        request = read_request(path, typed["size"], palette, gif_steps)
        session.start_job(DRAWING, save_and_report(request))

    session.playback.pause()
    columns, rows = session.dialogs.screen_size()
    fields = [
        Field("theme", "theme", "dark" if session.options.dark else "light", THEME.allowed),
        Field("size", "size", f"{columns}x{rows}", "columns by rows"),
        Field(
            "frames", "GIF steps", str(GIF_STEPS.default), "only for a .gif: how many steps, from this one"
        ),
    ]
    suggested_name = f"{world_file_stem(session)}-{session.lab.steps}.png"
    ask_for_file_and_options(
        session, "Save a picture: .png, .svg or .gif", suggested_name, fields, start_saving
    )
