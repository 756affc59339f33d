"""Turns a session into a handout and back, so that a copy can start from it and a lab can be kept or shown.

A handout has two parts. The *materials* come from the teacher, and hold whatever is large or could run code:
a method's file, an environment, recorded episodes or a lesson. The *work* is a small recipe that may come
from a student's copy, so it is untrusted data, and it can only refer to the materials.
"""

from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct, msgpack, structs, to_builtins

from tdlab.classroom.messages import Handout
from tdlab.envs.catalogue import WORLDS
from tdlab.envs.description import Grid
from tdlab.envs.documents import description_of, shaped
from tdlab.envs.loading import load_world
from tdlab.envs.recording import Recording
from tdlab.envs.world import World
from tdlab.errors import InputError, quote, unknown
from tdlab.lab.saved_program import as_saved_program
from tdlab.lab.saving import SavedLab, lab_data, read_lab
from tdlab.lab.setup import Setup
from tdlab.learning.parameters import LAMBDA, N
from tdlab.lessons.script import BUILT_IN, Lesson, load_lesson
from tdlab.tui.modes.lesson.mode import lesson_progress
from tdlab.tui.modes.lesson.preparing import VIEWS
from tdlab.tui.modes.predicting import Predicting
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.session import Session
from tdlab.tui.session.options import MAX_PANELS, DisplayOptions
from tdlab.user_methods.loading import METHOD_FILE


class Materials(Struct, eq=False):
    """The world, episodes and code of the teacher's lab, and their lesson unless it is built in."""

    lab: dict[str, Any]
    lesson: Lesson | None

    @property
    def labs(self) -> list[dict[str, Any]]:
        """The teacher's lab, then the lesson's labs, each in the form of a saved file."""
        lesson_labs = self.lesson.labs.values() if self.lesson else ()
        return [self.lab, *lesson_labs]


class Recipe(Struct):
    """A lab's setup, with references to the materials in place of its world, episodes and code.

    An integer is an index into `Materials.labs`. The world may also be the name of a built-in one, or a grid
    that was drawn in the editor.
    """

    lab: SavedLab
    world: int | str | Grid
    episodes: int | None


class PageReference(Struct):
    """One page of a lesson."""

    name: str  # This names a built-in lesson. If it is empty, the lesson is in the materials.
    page: int


class LessonPlace(PageReference):
    """Where a student is in a lesson."""

    has_wandered: bool  # The student has taken the lab away from the lesson.
    is_ready: bool  # The page has finished loading.
    is_untouched: bool  # The lab is exactly as the page set it up.


class Work(Struct):
    """Everything that is needed, besides the materials, to restore a session."""

    recipe: Recipe
    step: int
    options: DisplayOptions
    display: Display
    view: str = ""  # This is the key in `VIEWS` of any view that is open over the simulator.
    masked: bool = False  # The last step's updates are hidden, for the student to predict.
    place: LessonPlace | None = None
    bookmark: PageReference | None = None  # The student left a lesson here.
    draft: Grid | None = None  # This is a map that is being edited.


class OpenedHandout(NamedTuple):
    """A handout that has been decoded and checked, with the setup that its recipe describes."""

    materials: Materials
    work: Work
    setup: Setup


# From a session to a handout.

_episodes_as_csv = lru_cache(maxsize=1)(Recording.as_csv)


def _is_built_in(world: World) -> bool:
    """Return whether the world can be rebuilt from just its name and options."""
    return world.name in WORLDS and world.options is not None and not world.source


def _saved_without_episodes(setup: Setup) -> dict[str, Any]:
    """Return the setup in the form of a saved file, at step 0 and without any recorded episodes."""
    return lab_data(replace(setup, recording=None), 0)


def handout_of(session: Session) -> Handout:
    """Encode the teacher's session, for students to start from."""
    setup = session.lab.setup
    saved = _saved_without_episodes(setup)
    lab = {
        "world": None if _is_built_in(setup.world) else saved["world"],
        "episodes": _episodes_as_csv(setup.recording) if setup.recording else "",
        "program": to_builtins(as_saved_program(setup.program)) if setup.program else None,
        "code": saved.get("code", {}),
    }
    progress = lesson_progress(session)
    lesson = None
    if progress and not progress.lesson.name:  # A copy can load a built-in lesson by its name.
        lesson = progress.lesson.without_notes()
    materials = Materials(lab, lesson)
    work = work_of(session, materials)
    return Handout(msgpack.encode(materials), msgpack.encode(work))


def work_of(session: Session, materials: Materials) -> Work:
    """Return a snapshot of the session that refers to the materials and does not include them."""
    # A student's unsaved map is kept. The teacher, whose session is trusted, does not hand theirs out.
    draft_grid = None
    if session.documents.draft and session.documents.draft.unsaved and not session.trusted:
        draft_grid = session.documents.draft.grid
    bookmark = None if session.trusted else session.documents.bookmark
    return Work(
        recipe=_recipe_of(session.lab.setup, materials),
        step=session.lab.steps,
        options=deepcopy(session.options),
        display=replace(simulator_of(session).display),
        view=_open_view_name(session),
        masked=session.modes.find(Predicting) is not None,
        place=_lesson_place(session),
        bookmark=PageReference(bookmark.lesson.name, bookmark.page) if bookmark else None,
        draft=draft_grid,
    )


def _open_view_name(session: Session) -> str:
    """Return the key in `VIEWS` of the page on the screen, or an empty string if it is not one of those."""
    for name, page_class in VIEWS.items():
        if type(session.page) is page_class:
            return name
    return ""


def _lesson_place(session: Session) -> LessonPlace | None:
    """Return where the session is in its lesson, or None if it is not in one."""
    progress = lesson_progress(session)
    if not progress:
        return None
    return LessonPlace(
        name=progress.lesson.name,
        page=progress.page,
        has_wandered=progress.has_wandered,
        is_ready=not progress.is_turning,
        is_untouched=progress.is_as_staged,
    )


@lru_cache(maxsize=1)
def _recipe_of(setup: Setup, materials: Materials) -> Recipe:
    """Return the setup as a recipe. The last is cached, because a copy asks for it before every frame."""
    saved = shaped(_saved_without_episodes(setup), SavedLab)
    world = _world_reference(setup.world, materials)
    episodes_index = None
    if setup.recording:
        episodes_of_each_lab = [lab.get("episodes") for lab in materials.labs]
        episodes_index = episodes_of_each_lab.index(_episodes_as_csv(setup.recording))
    return Recipe(structs.replace(saved, world={}, code={}), world, episodes_index)


def _world_reference(world: World, materials: Materials) -> int | str | Grid:
    """Return a built-in world's name, the index of this world in the materials, or else its grid."""
    if _is_built_in(world):
        return world.name
    for index, lab in enumerate(materials.labs):
        if lab["world"] and description_of(lab["world"]) == world.description:
            return index
    assert isinstance(world.description, Grid)  # The editor is a student's only other source of worlds.
    return world.description


# From a handout to a setup. Everything in the work is checked here.


def open_handout(handout: Handout) -> OpenedHandout:
    """Decode a handout and check its work, which is untrusted. Raise InputError if the work is invalid."""
    materials = msgpack.decode(handout.materials, type=Materials)
    try:
        work = msgpack.decode(handout.work, type=Work)
    except (ValueError, RecursionError) as error:
        raise InputError("It is not a lab.") from error
    setup, work.step = _read_recipe(work.recipe, work.step, materials)

    options = work.options
    _check_panels_and_selection(options, setup)
    selects_terminal_state = options.selected is not None and not setup.world.nonterminal[options.selected]
    if work.view not in VIEWS or selects_terminal_state:
        work.view = ""
    for parameter in (LAMBDA, N):
        value = options.fallbacks.get(parameter.name, parameter.default)
        options.set_fallback(parameter.name, parameter.read(value))
    return OpenedHandout(materials, work, setup)


def _check_panels_and_selection(options: DisplayOptions, setup: Setup) -> None:
    """Raise InputError if there are too many panels, or the focused panel or selected state is missing."""
    panel_count = len(setup.specs)
    focus_is_valid = options.focus is None or 0 <= options.focus < panel_count
    if panel_count > MAX_PANELS or not focus_is_valid:
        raise InputError("It has panels that no screen could show.")
    state_count = len(setup.world.nonterminal)
    if options.selected is not None and not 0 <= options.selected < state_count:
        raise InputError("It selects a state that its world does not have.")


def _read_recipe(recipe: Recipe, step: int, materials: Materials) -> tuple[Setup, int]:
    """Fill in a recipe from the materials, and read it like a saved file. Return its setup and step.

    Any world, episodes, table or code in `recipe.lab` are overwritten, so all that can run is the teacher's.
    """
    world = _resolve_world(recipe, materials)
    code = _teachers_code(recipe, materials)
    episodes = ""
    program = None
    if recipe.episodes is not None:
        episodes = _part_of_materials(materials, recipe.episodes, "episodes")
        program = materials.labs[recipe.episodes].get("program")
    saved = structs.replace(recipe.lab, step=step, world=world, episodes=episodes, program=program, code=code)
    setup, checked_step = read_lab(to_builtins(saved), allow_import=True)
    setup.check()
    return setup, checked_step


def _resolve_world(recipe: Recipe, materials: Materials) -> Any:
    """Return the description of a recipe's world. A name must be that of a built-in world."""
    if isinstance(recipe.world, int):
        return _part_of_materials(materials, recipe.world, "world")
    if isinstance(recipe.world, Grid):
        return recipe.world
    if recipe.world in WORLDS:
        return load_world(recipe.world, recipe.lab.options).description
    raise unknown("world", recipe.world, WORLDS)


def _teachers_code(recipe: Recipe, materials: Materials) -> dict[str, str]:
    """Return the text of each method file in the materials. Raise InputError if the recipe names another."""
    code: dict[str, str] = {}
    for lab in materials.labs:
        code.update(lab.get("code", {}))
    for method in recipe.lab.methods:
        if file_match := METHOD_FILE.fullmatch(method):
            file_name = file_match[1]
            if file_name not in code:
                raise InputError(f"The teacher has handed out no method {quote(file_name)}.")
    return code


def _part_of_materials(materials: Materials, lab_index: int, part: str) -> Any:
    """Return the "world" or "episodes" of a lab in the materials, or raise InputError if there is none."""
    labs = materials.labs
    if not 0 <= lab_index < len(labs) or not labs[lab_index].get(part):
        raise InputError(f"The teacher has handed out no such {part}.")
    return labs[lab_index][part]


def lesson_at(place: PageReference, materials: Materials) -> Lesson:
    """Return the built-in or handed-out lesson of a place. Raise InputError if it or the page is missing."""
    lesson = load_lesson(place.name) if place.name in BUILT_IN else materials.lesson
    if not lesson or not 0 <= place.page < len(lesson.pages):
        raise InputError("The teacher has handed out no such lesson.")
    return lesson
