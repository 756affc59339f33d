"""Adding the present screen to a lesson file, as a new page."""

import os
from collections.abc import Iterator
from pathlib import Path

lazy from msgspec import structs

from tdlab import shell
from tdlab.errors import InputError
from tdlab.files import check_folder
from tdlab.outputs import check_outputs
from tdlab.tui.actions.naming import has_toml_key
from tdlab.tui.asking import Field
from tdlab.tui.modes.lesson.mode import lesson_progress
from tdlab.tui.modes.lesson.preparing import VIEWS
from tdlab.tui.modes.lesson.text_page import TextPage
from tdlab.tui.pages.compare import Compare
from tdlab.tui.pages.forward import Forward
from tdlab.tui.pages.inspector import Inspector
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import ADDING_PAGE
from tdlab.tui.session.options import DisplayOptions
lazy from tdlab.experiments.experiment import Experiment
lazy from tdlab.experiments.figures import FIGURES, Study
lazy from tdlab.lessons.script import LessonPage, ManyRuns
lazy from tdlab.lessons.writing import (
    append_page,
    check_gives_lab,
    contents_with_page,
    describe_lab,
    describe_steps,
)

SUGGESTED_FILE = "lecture.toml"
VIEWS_WITH_PARAMETERS = {"targets": ("lambda", "n"), "forward": ("lambda",)}


def add_page(session: Session) -> None:
    """Ask for a lesson file and a text, and then add the screen to that file."""
    session.playback.pause()
    screen = _describe_screen(session)

    def submit(typed: dict[str, str]) -> None:
        path = _checked_path(typed["file"])
        if not typed["text"]:
            raise InputError("Type what the page says.")
        page = structs.replace(screen, text=typed["text"], notes=typed["notes"])
        if page.shows_lab:
            lab = session.lab
            page = structs.replace(
                page, lab=describe_lab(lab.setup, path.parent), do=describe_steps(lab.setup, lab.steps)
            )
        contents_with_page(path, page)  # Any fault is reported now, while the form can still be corrected.
        session.start_job(ADDING_PAGE, _check_and_write(session, path, page))

    file = str(session.documents.lesson_path or SUGGESTED_FILE)
    fields = [
        Field("text", "text", "", "what the page says"),
        Field("notes", "notes", "", "for you alone, if you want any"),
        Field("file", "file", file, "a new lesson, or one to add the page to"),
    ]
    session.dialogs.form("Add this screen to a lesson", fields, submit)


def _checked_path(name: str) -> Path:
    if not name:
        raise InputError("Type a name for the file.")
    path = Path(os.path.expanduser(name))
    if path.name and not path.suffix:
        path = path.with_suffix(".toml")
    check_folder(path)
    check_outputs(path, is_earlier_version=has_toml_key("title"))
    return path


def _check_and_write(session: Session, path: Path, page: LessonPage) -> Iterator[float]:
    lab = session.lab
    if page.lab:
        yield from check_gives_lab(page, path.parent, lab.setup, lab.steps, lab.engine)
    number = append_page(path, page)
    session.documents.set_lesson_path(path)

    words: list[str | Path] = ["tdlab", "lesson", path, "--page", str(number)]
    if page.lab and lab.setup.runs_python:
        words.append("--allow-import")
    session.tell(f"Added page {number}. To see it: {shell.command(words)}")


def _describe_screen(session: Session) -> LessonPage:
    """Return a page that shows what the screen does, but has no text and no lab yet."""
    shown = session.page
    if isinstance(shown, TextPage):
        return LessonPage(text="", view="text")
    if isinstance(shown, Compare) and shown.study.title:
        return LessonPage(
            text="", figure=_figure_name(shown.study), chart=_chart_number(shown), log_scale=shown.log_scale
        )

    options = session.options
    display = simulator_of(session).display
    states = session.lab.world.states
    page = LessonPage(
        text="",
        layer=display.layer,
        maps=display.maps,
        zoom=display.zoomed,
        curves=display.curves,
        focus=None if options.focus is None else options.focus + 1,
        highlight=None if options.selected is None else states[options.selected],
        truth=options.shows_truth,
        update=shown.cursor + 1 if isinstance(shown, Inspector) else 1,
        time=shown.time if isinstance(shown, Forward) else 0,
    )
    if progress := lesson_progress(session):
        spotlight = () if progress.has_wandered else progress.current_page.spotlight
        page = structs.replace(page, hide=progress.current_page.hide, spotlight=spotlight)
    if isinstance(shown, Compare):
        measured_state = states[shown.study.experiment.state]
        many_runs = _describe_comparison(session, shown)
        return structs.replace(page, compare=many_runs, highlight=measured_state, log_scale=shown.log_scale)
    return structs.replace(page, view=_view_name(session))


def _view_name(session: Session) -> str:
    """Return the `view` for the screen, or raise InputError if a page could not show it as it is."""
    if session.pages.shows_first:
        return "simulator"
    name = next((name for name, page_class in VIEWS.items() if type(session.page) is page_class), None)
    if name is None:
        raise InputError("A lesson's page cannot show this view.")
    for parameter in VIEWS_WITH_PARAMETERS.get(name, ()):
        is_in_a_panel = any(parameter in spec.settings for spec in session.lab.now.specs)
        if not is_in_a_panel and session.parameter(parameter) != DisplayOptions().fallbacks[parameter]:
            raise InputError(f"A page takes this view's {parameter} from a panel. Add a method that has it.")
    return name


def _chart_number(shown: Compare) -> int:
    return shown.chart % len(shown.study.chart_makers) + 1


def _figure_name(study: Study) -> str:
    """Return the name of the figure that a study draws. Raise InputError if its settings were changed."""
    experiment = study.experiment
    for name, figure in FIGURES.items():
        if figure.title == study.title and _essentials(figure.plan()) == _essentials(experiment):
            return name
    raise InputError("A page shows a figure with the book's settings, and these have been changed.")


def _essentials(experiment: Experiment) -> tuple[object, ...]:
    """Return the settings of an experiment that the user can edit."""
    return experiment.runs, experiment.length, experiment.by_step, experiment.state, experiment.sweep


def _describe_comparison(session: Session, shown: Compare) -> ManyRuns:
    experiment = shown.study.experiment
    if experiment.setup != session.lab.now:
        raise InputError("A page compares its own lab, and these runs are of another. Press c twice.")
    return ManyRuns(
        runs=experiment.runs,
        episodes=None if experiment.by_step else experiment.length,
        steps=experiment.length if experiment.by_step else None,
        sweep=experiment.sweep.text if experiment.sweep else None,
        chart=_chart_number(shown),
    )
