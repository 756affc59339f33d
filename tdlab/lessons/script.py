"""Reading and checking a lesson file. docs/lessons.md describes the format."""

import os
import re
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from msgspec import field
from msgspec.structs import force_setattr
from msgspec.structs import replace as replace_fields

from tdlab.engine.keys import algorithm_for
from tdlab.envs.description import Init, Record
from tdlab.envs.documents import parse_toml, shaped
from tdlab.envs.loading import is_file_name
from tdlab.errors import InputError, quote, unknown
from tdlab.files import read_text, reading
from tdlab.lab.opening import open_setup
from tdlab.lab.saving import lab_data, read_lab
from tdlab.lab.setup import Setup
from tdlab.learning.method import Algorithm
from tdlab.lessons.facts import check_expression, placeholders, uses_lab
from tdlab.lessons.spotlight import check_spotlight
lazy from tdlab.experiments.figures import find_figure
lazy from tdlab.user_methods.loading import METHOD_FILE

TOPICS = {
    "To begin with": ("tour", "monte-carlo", "td"),
    "Between MC and TD": ("bias-variance", "n-step", "traces", "endless", "aliasing", "filter"),
    "Control": ("gpi", "cliff"),
    "Off-policy, and features": ("off-policy", "features", "triad"),
}
BUILT_IN = tuple(name for names in TOPICS.values() for name in names)
MAX_PAGES = 200
MAX_CHOICES = 9

# An item of a page's `do`, as a verb and the rest of its text.
ACTION = re.compile(r"(step|episodes?|drive|tune|from now|restart)\b *(.*)")

# A phrase such as "press A, or e and then space". A key is a named key, or one character that stands alone.
_KEY = r"(?:ctrl\+\w|space|tab|[^\s,.](?![\w'’]))"
_KEY_SEPARATOR = r"(?:,?\s+(?:or|and|then|and then)|,)\s+"
_SUGGESTED_KEYS = re.compile(rf"\b[Pp]ress(?:ing)?\s+({_KEY}(?:{_KEY_SEPARATOR}{_KEY})*)")


class NewLab(Record, frozen=True, kw_only=True):
    """A page's `lab` table, which starts a new lab in place of the previous page's."""

    world: str | None = None
    methods: tuple[str, ...] = ()
    options: dict[str, float | int | str] = field(default_factory=dict)
    episodes_file: str | None = None
    columns: str | None = None
    legend: str | None = None
    policy: str | None = None
    behaviour: str | None = None
    weighting: str | None = None
    gamma: float | None = None
    seed: int | None = None
    init: Init | None = None
    max_steps: int | None = None


class ManyRuns(Record, frozen=True, kw_only=True):
    """A page's `compare` table, which runs the lab with many seeds and shows a chart."""

    runs: int | None = None
    episodes: int | None = None
    steps: int | None = None
    sweep: str | None = None
    chart: int = 1


class LessonPage(Record, frozen=True, kw_only=True):
    """One page of a lesson file."""

    text: str
    lab: NewLab | None = None
    do: tuple[str, ...] = ()
    highlight: str | None = None
    view: Literal["simulator", "inspector", "targets", "forward", "text"] = "simulator"
    update: int = 1  # the inspector's chosen update, counting down from the top
    time: int = 0  # the forward view's chosen time
    layer: Literal["values", "route", "error", "visits", "best fit", "fixed point"] = "values"
    maps: Literal["both", "estimates", "signals"] = "both"
    zoom: bool = False
    curves: bool = False
    focus: int | None = None
    truth: bool = True
    compare: ManyRuns | None = None
    figure: str | None = None  # the name of a textbook figure, which is shown in place of the lab
    chart: int = 1  # the first of the figure's charts to show
    log_scale: bool = False  # for a figure or a comparison
    hide: tuple[Literal["sums", "verdicts"], ...] = ()  # what would give away the answer to a question
    spotlight: tuple[str, ...] = ()  # the parts of the screen under discussion
    notes: str = ""  # These are for the lecturer, and are never sent to a class.
    ask: str | int = ""  # an expression for the answer, which is evaluated after the next page's steps
    choices: tuple[str, ...] = ()  # If there are any, `ask` gives the number of the right one.
    claims: tuple[str, ...] = ()  # expressions that must be true for the text to be right

    def __post_init__(self) -> None:
        force_setattr(self, "ask", str(self.ask))  # A file may give the number of a choice without quotes.

    @property
    def shows_lab(self) -> bool:
        """Whether the lab is on the screen, as it is unless the page is text alone or a figure."""
        return self.view != "text" and self.figure is None

    @property
    def suggested_keys(self) -> set[str]:
        """The keys that the page's text tells the student to press."""
        phrases = _SUGGESTED_KEYS.findall(self.text)
        words = " ".join(phrases).replace(",", " ").split()
        return set(words) - {"or", "and", "then"}


class _LessonFile(Record, frozen=True, kw_only=True):
    title: str
    pages: tuple[LessonPage, ...]


@dataclass(frozen=True)
class Lesson:
    """A checked lesson. It holds its labs as saved data, so it no longer needs the files that it names."""

    title: str
    pages: tuple[LessonPage, ...]
    labs: dict[int, dict[str, Any]]  # by the index of the page that starts each
    allow_import: bool = False
    algorithm_keys: tuple[str, ...] = ()  # in order of first use
    name: str = ""  # Only a built-in lesson has one.

    def lab(self, page: int) -> tuple[Setup, int]:
        """Return the setup and the step of the lab that this page starts."""
        return read_lab(self.labs[page], self.allow_import)

    def without_notes(self) -> Lesson:
        """Return a copy that a student may be given."""
        return replace(self, pages=tuple(replace_fields(page, notes="") for page in self.pages))

    @property
    def next_name(self) -> str | None:
        """The name of the built-in lesson that follows this one, if any does."""
        following = dict(pairwise(BUILT_IN))
        return following.get(self.name)

    @property
    def algorithms(self) -> list[Algorithm]:
        """The algorithms that the lesson's labs use, so that they can be compiled in advance."""
        return [algorithm_for(key) for key in self.algorithm_keys]


def titles() -> dict[str, str]:
    """Return the title of each built-in lesson, by its name."""
    return {name: str(parse_toml(_built_in_text(name))["title"]) for name in BUILT_IN}


def load_lesson(name: str, allow_import: bool = False) -> Lesson:
    """Load the built-in lesson or the file with this name. A file may run code only with `allow_import`."""
    built_in_name = name.strip().lower()
    if built_in_name in BUILT_IN:
        lesson = parse_lesson(_built_in_text(built_in_name), Path())
        return replace(lesson, name=built_in_name)

    if not (os.path.exists(name) or name.endswith(".toml")):
        raise unknown("lesson", name, BUILT_IN, "A lesson file works too.")
    path = Path(name)
    with reading(path):
        return parse_lesson(read_text(path), path.parent, allow_import)


def _built_in_text(name: str) -> str:
    return files("tdlab.lessons").joinpath("course", f"{name}.toml").read_text("utf-8")


def parse_lesson(text: str, folder: Path, allow_import: bool = False) -> Lesson:
    """Parse a lesson, open its labs and check its pages. The files that it names are relative to `folder`."""
    title, pages = read_pages(text)
    _check_pages_before_first_lab(pages)

    labs = {}
    algorithm_keys = []
    previous_question = ""
    for index, page in enumerate(pages):
        try:
            if page.lab or index == 0:  # The default lab lies behind any text that comes before the first.
                setup, step = open_lab(page.lab or NewLab(), folder, allow_import)
                labs[index] = lab_data(setup, step)
                algorithm_keys += [algorithm.key for algorithm in setup.algorithms]
            _check_page(page, setup, previous_question)
        except InputError as error:
            raise InputError(f"Page {index + 1}: {error}") from error
        previous_question = str(page.ask)
    return Lesson(title, pages, labs, allow_import, tuple(dict.fromkeys(algorithm_keys)))


def read_pages(text: str) -> tuple[str, tuple[LessonPage, ...]]:
    """Return the title and the pages in a lesson's text, without opening any lab."""
    file = shaped(parse_toml(text), _LessonFile)
    if not 0 < len(file.pages) <= MAX_PAGES or file.pages[-1].ask:
        raise InputError(f"A lesson has 1 to {MAX_PAGES} pages, and the last cannot ask.")
    return file.title, file.pages


def _check_pages_before_first_lab(pages: tuple[LessonPage, ...]) -> None:
    """Raise InputError if a page uses the lab before any page has started one."""
    previous_question = ""
    for number, page in enumerate(pages, 1):
        if page.lab:
            return
        expressions = [*placeholders("\n".join([page.text, *page.choices])), *page.claims, previous_question]
        if page.shows_lab or page.do or page.highlight or any(map(uses_lab, expressions)):
            raise InputError(f"Page {number} needs a lab, since no page before it has one.")
        previous_question = str(page.ask)


def _check_page(page: LessonPage, setup: Setup, previous_question: str) -> None:
    """Raise InputError if a page has a fault that can be found without running its lab.

    `previous_question` is the `ask` of the page before, which is evaluated in this page's lab.
    """
    _check_choices(page)
    _check_view(page)
    check_spotlight(page.spotlight, len(setup.specs))

    shown_text = "\n".join([page.text, *page.choices])
    expressions = [*placeholders(shown_text), *page.claims]
    if previous_question:
        expressions.append(previous_question)
    for expression in expressions:
        check_expression(expression, setup)

    for action in page.do:
        if not ACTION.fullmatch(action):
            raise InputError(
                f"{quote(action)} must begin with step, episodes, drive, tune, from now or restart."
            )
    if page.highlight is not None:
        setup.world.find_state(page.highlight)


def _check_view(page: LessonPage) -> None:
    """Raise InputError if a page names an unknown figure, or asks for views that exclude each other."""
    if page.figure is not None:
        chart_count = len(find_figure(page.figure).charts)
        if page.compare or page.view != "simulator":
            raise InputError("A page with a figure has no compare and no view.")
        if not 1 <= page.chart <= chart_count:
            raise InputError(f"This figure has no chart {page.chart}. Its last is {chart_count}.")
    elif page.chart != 1:
        raise InputError("chart goes with a figure, or else inside compare.")
    if page.view == "text" and page.compare:
        raise InputError("A page of text alone has no compare.")
    if page.update != 1 and (page.update < 1 or page.view != "inspector"):
        raise InputError('update counts from 1, and goes with view = "inspector".')
    if page.time != 0 and (page.time < 0 or page.view != "forward"):
        raise InputError('time counts from 0, and goes with view = "forward".')


def _check_choices(page: LessonPage) -> None:
    """Raise InputError if a page has choices, but is not a valid multiple-choice question."""
    if not page.choices:
        return
    choice_count = len(page.choices)
    if not 2 <= choice_count <= MAX_CHOICES or not all(choice.strip() for choice in page.choices):
        raise InputError(f"A question has 2 to {MAX_CHOICES} choices, and none is empty.")

    answer = str(page.ask).strip()
    is_number_of_choice = answer in [str(number) for number in range(1, choice_count + 1)]
    may_be_expression = bool(answer) and answer not in page.choices and not answer.isdigit()
    if not (is_number_of_choice or may_be_expression):
        raise InputError(f"With choices, ask gives the number of the right one, from 1 to {choice_count}.")


def open_lab(lab: NewLab, folder: Path, allow_import: bool) -> tuple[Setup, int]:
    """Return the setup and the step for a page's `lab` table, whose files are relative to `folder`."""
    methods = [os.path.join(folder, name) if METHOD_FILE.fullmatch(name) else name for name in lab.methods]
    return open_setup(
        _locate_world(lab.world, folder),
        methods,
        lab.options,
        episodes_file=folder / lab.episodes_file if lab.episodes_file else None,
        columns=lab.columns,
        legend=lab.legend,
        allow_import=allow_import,
        named_by_user=False,
        policy=lab.policy,
        behaviour=lab.behaviour,
        weighting=lab.weighting,
        gamma=lab.gamma,
        seed=lab.seed,
        init=lab.init,
        max_steps=lab.max_steps,
    )


def _locate_world(name: str | None, folder: Path) -> str | Path | None:
    """Return a path in `folder` if the world's name refers to a file, and otherwise the name itself."""
    if not name:
        return name
    path = folder / name
    if is_file_name(name) or (is_file_name(str(path)) and path.is_file()):
        return path
    if ":" in name:  # Gymnasium would import the module that is named before the colon.
        raise InputError("A lesson is data, and may not import an environment's module.")
    return name
