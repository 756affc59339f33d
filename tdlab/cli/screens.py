"""The commands that open a screen. Each imports what it needs when it runs, to keep the others quick."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tdlab.cli.shared import Given, Look, offering, text_option
from tdlab.engine.engine import Engine
from tdlab.envs.readers.readings import AmbiguousError, Hints
from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.setup import STEPS, Setup, make_setup
from tdlab.lessons.script import BUILT_IN, load_lesson, titles
from tdlab.options import Option
from tdlab.outputs import check_not_redirected_to
from tdlab.tui.actions import lessons
from tdlab.tui.actions.opening import settle, show
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.pages.classroom import CHANGED_KEY, OPEN_UP
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.room import Room
from tdlab.tui.session import Session


def _session(setup: Setup, in_background: bool = True) -> Session:
    return Session(Lab(setup, engine=Engine(in_background)), Simulator)


def session_for(
    given: Given, steps: str | None = None, lesson: str | None = None, in_background: bool = True
) -> Session:
    if lesson:
        if steps or given != Given(allow_import=given.allow_import):
            raise InputError("A lesson sets its own world and methods, so give none with --lesson.")
        script = load_lesson(lesson, given.allow_import)
        session = _session(script.lab(0)[0], in_background)
        lessons.begin(session, script)
        return session
    setup, reached = given.opened()
    session = _session(setup, in_background)
    session.tell(setup.note)
    session.lab.go_to(reached if steps is None else int(STEPS.read(steps)))
    return session


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def need_terminal(otherwise: str = "Without a screen, use tdlab run.") -> None:
    if not _has_terminal():
        raise InputError(f"The simulator needs a terminal; over SSH, use ssh -t. {otherwise}")


def open_(
    given: Given,
    look: Look,
    steps: Annotated[str | None, text_option(help="Start at this step.")] = None,
    no_motion: Annotated[
        bool, typer.Option("--no-motion", help="Draw each step at once, with no animation.")
    ] = False,
) -> None:
    """Open the simulator."""
    from tdlab.tui.app import TdlabApp, run_app

    def attempt(hints: Hints) -> None:
        setup, reached = given.read(hints)
        show(session, setup, reached if steps is None else int(STEPS.read(steps)))

    palette, first = look.palette(), None
    try:
        session = session_for(given, steps)
    except AmbiguousError:
        if not _has_terminal():
            raise
        session = _session(make_setup())
        first = partial(settle, session, attempt, Hints())
    session.motion.enabled = not no_motion
    need_terminal()
    sys.exit(run_app(TdlabApp(session, palette, first)))


def host(
    given: Given,
    look: Look,
    port: Annotated[str, text_option(help="The port to listen on (2222); 0 takes any free one.")] = "2222",
    listen: Annotated[
        str, text_option(help="0.0.0.0 opens it to the room (127.0.0.1).", metavar="ADDRESS")
    ] = "127.0.0.1",
    code: Annotated[str | None, text_option("--code", help="The join code (random).", metavar="TEXT")] = None,
    copies: Annotated[
        str | None, text_option(help="How many students may have their own copy (100).")
    ] = None,
    lesson: Annotated[
        str | None, text_option(help="Teach this lesson: a name or a file.", metavar="NAME", choices=BUILT_IN)
    ] = None,
    self_paced: Annotated[
        bool, typer.Option("--self-paced", help="No teacher's screen: a lab for each student.")
    ] = False,
    record: Annotated[
        str | None,
        text_option(help="Where the class's answers go, as CSV (the data folder).", metavar="FILE"),
    ] = None,
) -> None:
    """Teach a class over SSH. Students need only ssh."""
    from tdlab.classroom import limits
    from tdlab.classroom.host import HostedClass
    from tdlab.classroom.teacher import TeacherApp
    from tdlab.tui.app import run_app

    session, palette = session_for(given, lesson=lesson), look.palette()
    number = int(Option("port", 0, "", 0, 65535, whole=True).read(port))
    most = int(
        Option("copies", 0, "", int(self_paced), limits.MAX_SEATS, whole=True).read(
            copies or limits.DEFAULT_COPIES
        )
    )
    if record:
        check_not_redirected_to(Path(record).expanduser())
    hosted = HostedClass(session, palette, listen, number, code, most, self_paced, record)
    try:
        with hosted:
            if not self_paced:
                need_terminal("Without one, use --self-paced.")
                sys.exit(run_app(TeacherApp(session, palette, hosted.room, hosted.link)))
            _announce(hosted.room, hosted.record)
            hosted.serve_unattended(_say)
    finally:
        if hosted.record.exists():
            _say(f"The class's answers are in {hosted.record}")


def _say(line: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        print(harmless(line), flush=True)


def _announce(room: Room, record: Path) -> None:
    _say(f"Students type:  {room.line}")
    _say(f"Join code:      {room.code}")
    _say(f"Host key:       {room.fingerprint}")
    _say(f"Answers go to:  {record}")
    _say(f"{CHANGED_KEY}  {room.other_line}")
    _say(OPEN_UP + " --self-paced" if room.private else "")
    _say("ctrl+c ends the class.")


def lesson(
    look: Look,
    name: Annotated[
        str | None,
        typer.Argument(
            help="A name or a file. Leave it out for the list.",
            show_default=False,
            autocompletion=offering(BUILT_IN),
        ),
    ] = None,
    allow_import: Annotated[
        bool, typer.Option("--allow-import", help="Let a lesson run the Python files that it names.")
    ] = False,
) -> None:
    """Take a guided lesson on the live simulator."""
    from tdlab.cli import output
    from tdlab.tui.app import TdlabApp, run_app

    palette = look.palette()
    if not name:
        output.Printer(palette).table(("lesson", "shows"), titles().items(), numbers=False)
        return
    session = session_for(Given(allow_import=allow_import), lesson=name)
    need_terminal("")
    sys.exit(run_app(TdlabApp(session, palette)))
