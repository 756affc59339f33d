"""A session as a small recipe, and back again: for a copy to start from, to keep, and to show the class.

Work may come from a student's copy, so it is data and nothing more. Whatever could run code or is large (a
method's file, an environment, recorded episodes, a lesson) is among the teacher's Materials, and work can
only point at it.
"""

from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Any

from msgspec import Struct, msgpack, structs, to_builtins

from tdlab.classroom.messages import Handout
from tdlab.envs.catalogue import WORLDS
from tdlab.envs.description import Grid
from tdlab.envs.documents import description_of, shaped
from tdlab.envs.loading import load_world
from tdlab.envs.recording import Recording
from tdlab.envs.world import World
from tdlab.errors import InputError, quote, unknown
from tdlab.lab.saving import SavedLab, lab_data, read_lab
from tdlab.lab.setup import Setup
from tdlab.lessons.script import BUILT_IN, Lesson, load_lesson
from tdlab.methods import FILE, LAMBDA, N
from tdlab.tui.actions.lessons import VIEWS
from tdlab.tui.look import MAX_PANELS, Look
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.session import Session


class Materials(Struct, eq=False):
    lab: dict[str, Any]  # the world, episodes and code of the teacher's lab, as in a saved file
    lesson: Lesson | None

    @property
    def labs(self) -> list[dict[str, Any]]:
        return [self.lab, *(self.lesson.labs.values() if self.lesson else ())]


class Recipe(Struct):
    lab: SavedLab  # with no world, episodes, code or step
    world: int | str | Grid  # of one of the materials' labs, or built in, or drawn in the editor
    episodes: int | None  # of one of the materials' labs


class Place(Struct):
    """In a lesson."""

    name: str  # a built-in one; if empty, the materials'
    page: int
    off_script: bool
    is_ready: bool  # if not, the lab is on its way to the page
    is_untouched: bool  # the lab is just as the page put it


class Work(Struct):
    recipe: Recipe
    step: int
    look: Look
    display: Display
    view: str = ""  # one that looks inside the lab, by a lesson's name for it
    masked: bool = False
    place: Place | None = None
    draft: Grid | None = None  # a map being edited


def _is_built_in(world: World) -> bool:
    return world.name in WORLDS and world.options is not None and not world.source


_csv_of = lru_cache(maxsize=1)(Recording.as_csv)


def handout_of(session: Session) -> Handout:
    """The teacher's session, for students to start from."""
    setup, lesson = session.lab.setup, session.course.lesson if session.course else None
    saved = lab_data(replace(setup, recording=None), 0)
    lab = {
        "world": None if _is_built_in(setup.world) else saved["world"],
        "episodes": _csv_of(setup.recording) if setup.recording else "",
        "code": saved.get("code", {}),
    }
    materials = Materials(lab, None if lesson and lesson.name else lesson)
    return Handout(msgpack.encode(materials), msgpack.encode(work_of(session, materials)))


def work_of(session: Session, materials: Materials) -> Work:
    course, draft = session.course, session.draft
    return Work(
        _recipe_of(session.lab.setup, materials),
        session.lab.steps,
        deepcopy(session.look),
        replace(simulator_of(session).display),
        view=next((name for name, kind in VIEWS.items() if type(session.page) is kind), ""),
        masked=bool(session.guessing.before),
        place=Place(
            course.lesson.name,
            course.page,
            session.off_script,
            not session.turning_page,
            session.is_as_staged,
        )
        if course
        else None,
        draft=draft.grid if draft and draft.unsaved and not session.trusted else None,
    )


@lru_cache(maxsize=1)
def _recipe_of(setup: Setup, materials: Materials) -> Recipe:
    saved = shaped(lab_data(replace(setup, recording=None), 0), SavedLab)
    episodes = [lab.get("episodes") for lab in materials.labs]
    return Recipe(
        structs.replace(saved, world={}, code={}),
        _world_among(setup.world, materials),
        episodes.index(_csv_of(setup.recording)) if setup.recording else None,
    )


def _world_among(world: World, materials: Materials) -> int | str | Grid:
    if _is_built_in(world):
        return world.name
    for index, lab in enumerate(materials.labs):
        if lab["world"] and description_of(lab["world"]) == world.description:
            return index
    assert isinstance(world.description, Grid)  # a guest can come by no other kind
    return world.description


def open_handout(handout: Handout) -> tuple[Materials, Work, Setup]:
    """Whatever is wrong with the work raises InputError."""
    materials = msgpack.decode(handout.materials, type=Materials)
    try:
        work = msgpack.decode(handout.work, type=Work)
    except (ValueError, RecursionError) as error:
        raise InputError("It is not a lab.") from error
    setup = _setup_of(work, materials)
    look, live = work.look, setup.world.nonterminal
    if len(setup.specs) > MAX_PANELS or look.focus not in (None, *range(len(setup.specs))):
        raise InputError("It has panels that no screen could show.")
    if look.selected is not None and not 0 <= look.selected < len(live):
        raise InputError("It selects a state that its world does not have.")
    if work.view and (work.view not in VIEWS or not (look.selected is None or live[look.selected])):
        work.view = ""
    look.dials = {dial.name: dial.read(look.dials.get(dial.name, dial.default)) for dial in (LAMBDA, N)}
    return materials, work, setup


def _setup_of(work: Work, materials: Materials) -> Setup:
    recipe, labs = work.recipe, materials.labs

    def lent(index: int, part: str) -> Any:
        if not (0 <= index < len(labs) and labs[index].get(part)):
            raise InputError(f"The teacher has handed out no such {part}.")
        return labs[index][part]

    if isinstance(recipe.world, int):
        world = lent(recipe.world, "world")
    elif isinstance(recipe.world, Grid):
        world = recipe.world
    elif recipe.world in WORLDS:
        world = load_world(recipe.world, recipe.lab.options).description
    else:
        raise unknown("world", recipe.world, WORLDS)
    code = {name: text for lab in labs for name, text in lab.get("code", {}).items()}
    for file in filter(None, map(FILE.fullmatch, recipe.lab.methods)):
        if file[1] not in code:
            raise InputError(f"The teacher has handed out no method {quote(file[1])}.")
    episodes = "" if recipe.episodes is None else lent(recipe.episodes, "episodes")
    saved = structs.replace(recipe.lab, step=work.step, world=world, episodes=episodes, code=code)
    setup, work.step = read_lab(to_builtins(saved), allow_import=True)  # all that can run is the teacher's
    setup.check()
    return setup


def lesson_at(place: Place, materials: Materials) -> Lesson:
    lesson = load_lesson(place.name) if place.name in BUILT_IN else materials.lesson
    if not (lesson and 0 <= place.page < len(lesson.pages)):
        raise InputError("The teacher has handed out no such lesson.")
    return lesson
