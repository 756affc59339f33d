"""The commands that run the full-screen app: `open`, `host` and `lesson`."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tdlab.cli.shared import DisplayOptions, SetupOptions, completer_for, text_option
from tdlab.engine.engine import Engine
from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.setup import STEPS, Setup, make_setup
from tdlab.options import Option
from tdlab.outputs import check_not_redirected_to
from tdlab.tui.actions.opening import open_asking_how_to_read, show_opened
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.modes.lesson.mode import begin_lesson
from tdlab.tui.pages.classroom import CHANGED_KEY, OPEN_UP
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Classroom

# These are slow to import, and the commands that only print do not need them.
lazy from tdlab.classroom import limits
lazy from tdlab.classroom.host import HostedClass
lazy from tdlab.classroom.teacher import TeacherApp
lazy from tdlab.cli import output
lazy from tdlab.cli.handout import write_handout
lazy from tdlab.envs.readers.readings import AmbiguousError, Hints
lazy from tdlab.lessons.script import BUILT_IN, load_lesson, titles
lazy from tdlab.tui.app import TdlabApp
lazy from tdlab.tui.running import run_app

PORT = Option("port", default=0, meaning="", low=0, high=65535, whole=True)

PageOption = Annotated[str | None, text_option(help="Start at this page of the lesson (1).", metavar="N")]
NoMotionOption = Annotated[
    bool, typer.Option("--no-motion", help="Draw each step at once, with no animation.")
]


def start_session(
    setup_options: SetupOptions,
    steps: str | None = None,
    lesson: str | None = None,
    in_background: bool = True,
    page: str | None = None,
) -> Session:
    """Return a session at this page of the lesson, or else at this step of the setup that the options give.

    With no `steps`, a saved lab opens where it was saved. `in_background` is passed to the Engine.
    """
    if lesson:
        has_setup_options = setup_options != SetupOptions(allow_import=setup_options.allow_import)
        if steps or has_setup_options:
            raise InputError("A lesson sets its own world and methods, so give none with --lesson.")
        script = load_lesson(lesson, setup_options.allow_import)
        first_setup = script.lab(0)[0]
        session = _new_session(first_setup, in_background)
        page_number = Option("page", default=1, meaning="", low=1, high=len(script.pages), whole=True)
        page_index = 0 if page is None else int(page_number.read(page)) - 1
        begin_lesson(session, script, page_index, plays_steps=page is None)
        return session
    if page is not None:
        raise InputError("--page is a page of a lesson, so give --lesson too.")

    setup, saved_step = setup_options.open()
    session = _new_session(setup, in_background)
    session.tell(setup.note)
    session.lab.go_to(_starting_step(steps, saved_step))
    return session


def _new_session(setup: Setup, in_background: bool = True) -> Session:
    return Session(Lab(setup, engine=Engine(in_background)), Simulator, Exploring)


def _starting_step(steps_option: str | None, saved_step: int) -> int:
    """Return the step that --steps gives, or else the one at which the lab was saved."""
    if steps_option is None:
        return saved_step
    return int(STEPS.read(steps_option))


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _require_terminal(advice: str) -> None:
    """Raise an InputError that ends with this advice, unless input and output are both a terminal."""
    if not _has_terminal():
        raise InputError(f"The simulator needs a terminal; over SSH, use ssh -t. {advice}")


def open_(
    setup_options: SetupOptions,
    display: DisplayOptions,
    steps: Annotated[str | None, text_option(help="Start at this step.")] = None,
    no_motion: NoMotionOption = False,
) -> None:
    """Open the simulator."""

    def reopen_with_hints(hints: Hints) -> None:
        """Show the setup in the session, now that the user has said how to read its file."""
        setup, saved_step = setup_options.open_with_hints(hints)
        show_opened(session, setup, _starting_step(steps, saved_step))

    palette = display.terminal_palette()
    first_action = None
    try:
        session = start_session(setup_options, steps)
    except AmbiguousError:
        if not _has_terminal():
            raise
        # The file can be read in several ways. Open the default lab, and ask in a dialog which is meant.
        session = _new_session(make_setup())
        first_action = partial(open_asking_how_to_read, session, reopen_with_hints, Hints())
    session.animation.enable(not no_motion)
    _require_terminal("Without a screen, use tdlab run.")
    sys.exit(run_app(TdlabApp(session, palette, first_action)))


def host(
    setup_options: SetupOptions,
    display: DisplayOptions,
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
    page: PageOption = None,
    self_paced: Annotated[
        bool, typer.Option("--self-paced", help="No teacher's screen: a lab for each student.")
    ] = False,
    record: Annotated[
        str | None,
        text_option(help="Where the class's answers go, as CSV (the data folder).", metavar="FILE"),
    ] = None,
) -> None:
    """Teach a class over SSH. Students need only ssh."""
    session = start_session(setup_options, lesson=lesson, page=page)
    palette = display.terminal_palette()
    port_number = int(PORT.read(port))
    max_copies = _read_max_copies(copies, self_paced)
    if record:
        check_not_redirected_to(Path(record).expanduser())
    hosted = HostedClass(session, palette, listen, port_number, code, max_copies, self_paced, record)
    try:
        with hosted:
            if self_paced:
                _print_joining_instructions(hosted.classroom, hosted.record)
                hosted.serve_unattended(_print_if_possible)
            else:
                _require_terminal("Without one, use --self-paced.")
                sys.exit(run_app(TeacherApp(session, palette, hosted.classroom, hosted.link)))
    finally:
        if hosted.record.exists():
            _print_if_possible(f"The class's answers are in {hosted.record}")


def _read_max_copies(copies_option: str | None, is_self_paced: bool) -> int:
    """Return how many students may have their own copy of the lab. A self-paced class needs at least one."""
    fewest = 1 if is_self_paced else 0
    option = Option("copies", default=0, meaning="", low=fewest, high=limits.MAX_SEATS, whole=True)
    return int(option.read(copies_option or limits.DEFAULT_COPIES))


def _print_if_possible(line: str) -> None:
    """Print a line, and ignore any failure, since a class can outlive the terminal that started it."""
    with suppress(OSError):
        print(printable(line), flush=True)


def _print_joining_instructions(room: Classroom, record: Path) -> None:
    lines = [
        f"Students type:  {room.join_command}",
        f"Join code:      {room.code}",
        f"Host key:       {room.fingerprint}",
        f"Answers go to:  {record}",
        CHANGED_KEY,
        f"  {room.join_command_with_alias}",
        f"{OPEN_UP} --self-paced" if room.private else "",
        "ctrl+c ends the class.",
    ]
    for line in lines:
        _print_if_possible(line)


def lesson(
    display: DisplayOptions,
    name: Annotated[
        str | None,
        typer.Argument(
            help="A name or a file. Leave it out for the list.",
            show_default=False,
            autocompletion=completer_for(BUILT_IN),
        ),
    ] = None,
    page: PageOption = None,
    no_motion: NoMotionOption = False,
    allow_import: Annotated[
        bool, typer.Option("--allow-import", help="Let a lesson run the Python files that it names.")
    ] = False,
    out: Annotated[
        Path | None, text_option(help="Write the lesson as a handout, in this .html file.", metavar="FILE")
    ] = None,
) -> None:
    """Take a guided lesson on the live simulator, or write it as a handout."""
    setup_options = SetupOptions(allow_import=allow_import)
    if out:
        if not name:
            raise InputError("Name the lesson to write, as in: tdlab lesson td --out td.html")
        if page is not None:
            raise InputError("A handout has every page, so give no --page with --out.")
        write_handout(start_session(setup_options, lesson=name, in_background=False), out, display.ascii)
        return

    palette = display.terminal_palette()
    if not name:
        output.Printer(palette).print_table(("lesson", "shows"), titles().items(), is_numeric=False)
        return
    session = start_session(setup_options, lesson=name, page=page)
    session.animation.enable(not no_motion)
    _require_terminal("Without one, --out FILE.html writes a handout.")
    sys.exit(run_app(TdlabApp(session, palette)))
