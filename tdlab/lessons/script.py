"""A lesson file, read and checked. docs/lessons.md describes the form."""

import os
import re
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from msgspec import field
from msgspec.structs import force_setattr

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
from tdlab.lessons.facts import check_expression, placeholders
from tdlab.user_methods.loading import METHOD_FILE

TOPICS = {
    "To begin with": ("tour", "monte-carlo", "td"),
    "Between MC and TD": ("bias-variance", "n-step", "traces", "endless", "aliasing", "filter"),
    "Control": ("gpi", "cliff"),
    "Off-policy, and features": ("off-policy", "features", "triad"),
}
BUILT_IN = tuple(name for names in TOPICS.values() for name in names)
MAX_PAGES, MAX_CHOICES = 200, 9
_KEY = r"(?:ctrl\+\w|space|tab|[^\s,.](?![\w'’]))"
SUGGESTION = re.compile(rf"\b[Pp]ress(?:ing)?\s+({_KEY}(?:(?:,?\s+(?:or|and|then|and then)|,)\s+{_KEY})*)")
ACTION = re.compile(r"(step|episodes?|drive|tune|from now|restart)\b *(.*)")


class NewLab(Record, frozen=True, kw_only=True):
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
    runs: int | None = None
    episodes: int | None = None
    sweep: str | None = None
    chart: int = 1


class Page(Record, frozen=True, kw_only=True):
    text: str
    lab: NewLab | None = None
    do: tuple[str, ...] = ()
    highlight: str | None = None
    view: Literal["simulator", "inspector", "targets", "forward"] = "simulator"
    layer: Literal["values", "route", "error", "visits"] = "values"
    maps: Literal["both", "estimates", "signals"] = "both"
    zoom: bool = False
    focus: int | None = None
    truth: bool = True
    compare: ManyRuns | None = None
    ask: str | int = ""  # worked out on the next page, once its steps are taken
    choices: tuple[str, ...] = ()  # with these, `ask` gives the number of the right one
    claims: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "ask", str(self.ask))

    @property
    def suggested_keys(self) -> set[str]:
        """Those that its text says to press."""
        words = " ".join(SUGGESTION.findall(self.text)).replace(",", " ").split()
        return set(words) - {"or", "and", "then"}


class _File(Record, frozen=True, kw_only=True):
    title: str
    pages: tuple[Page, ...]


@dataclass(frozen=True)
class Lesson:
    title: str
    pages: tuple[Page, ...]
    labs: dict[int, dict[str, Any]]  # by page, as saved: a lesson once read needs no files
    allow_import: bool = False
    needs: tuple[str, ...] = ()  # the keys of its methods' loops, in order
    name: str = ""  # if it is built in

    def lab(self, page: int) -> tuple[Setup, int]:
        return read_lab(self.labs[page], self.allow_import)

    @property
    def algorithms(self) -> list[Algorithm]:
        return list(map(algorithm_for, self.needs))


def _text_of(name: str) -> str:
    return files("tdlab.lessons").joinpath("course", f"{name}.toml").read_text("utf-8")


def titles() -> dict[str, str]:
    return {name: str(parse_toml(_text_of(name))["title"]) for name in BUILT_IN}


def load_lesson(name: str, allow_import: bool = False) -> Lesson:
    """A built-in lesson, or the file with this name."""
    if name.strip().lower() in BUILT_IN:
        return replace(_read(_text_of(name.strip().lower()), Path()), name=name.strip().lower())
    if not (os.path.exists(name) or name.endswith(".toml")):
        raise unknown("lesson", name, BUILT_IN, "A lesson file works too.")
    with reading(Path(name)):
        return _read(read_text(Path(name)), Path(name).parent, allow_import)


def _read(text: str, folder: Path, allow_import: bool = False) -> Lesson:
    file, labs, needs = shaped(parse_toml(text), _File), {}, list[str]()
    if not 0 < len(file.pages) <= MAX_PAGES or file.pages[0].lab is None or file.pages[-1].ask:
        raise InputError(
            f"A lesson has 1 to {MAX_PAGES} pages. The first needs a lab, and the last cannot ask."
        )
    for index, page in enumerate(file.pages):
        try:
            if page.lab:
                setup, step = _lab(page.lab, folder, allow_import)
                labs[index] = lab_data(setup, step)
                needs += [algorithm.key for algorithm in setup.algorithms]
            _check_choices(page)
            # The last page, which is before the first here, cannot ask.
            asked = str(file.pages[index - 1].ask)
            quoted = placeholders("\n".join([page.text, *page.choices]))
            for expression in (*quoted, *page.claims, *filter(None, [asked])):
                check_expression(expression, setup)
            if strange := next((action for action in page.do if not ACTION.fullmatch(action)), None):
                raise InputError(
                    f"{quote(strange)} must begin with step, episodes, drive, tune, from now or restart."
                )
            if page.highlight is not None:
                setup.world.find_state(page.highlight)
        except InputError as error:
            raise InputError(f"Page {index + 1}: {error}") from error
    return Lesson(file.title, file.pages, labs, allow_import, tuple(dict.fromkeys(needs)))


def _check_choices(page: Page) -> None:
    if not page.choices:
        return
    if not 2 <= len(page.choices) <= MAX_CHOICES or not all(choice.strip() for choice in page.choices):
        raise InputError(f"A question has 2 to {MAX_CHOICES} choices, and none is empty.")
    ask, numbers = str(page.ask).strip(), [str(number + 1) for number in range(len(page.choices))]
    if ask not in numbers and (ask in ("", *page.choices) or ask.isdigit()):
        raise InputError(f"With choices, ask gives the number of the right one, from 1 to {numbers[-1]}.")


def _lab(lab: NewLab, folder: Path, allow_import: bool) -> tuple[Setup, int]:
    world: str | Path | None = lab.world
    if lab.world and (
        is_file_name(lab.world) or (is_file_name(str(folder / lab.world)) and (folder / lab.world).is_file())
    ):
        world = folder / lab.world
    elif lab.world and ":" in lab.world:
        raise InputError("A lesson is data, and may not import an environment's module.")
    names = ("policy", "behaviour", "weighting", "gamma", "seed", "init", "max_steps", "columns", "legend")
    settings = {name: getattr(lab, name) for name in names}
    episodes = folder / lab.episodes_file if lab.episodes_file else None
    methods = [os.path.join(folder, name) if METHOD_FILE.fullmatch(name) else name for name in lab.methods]
    return open_setup(
        world,
        methods,
        lab.options,
        episodes_file=episodes,
        allow_import=allow_import,
        named_by_user=False,
        **settings,
    )
