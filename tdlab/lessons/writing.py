"""Adding a page to a lesson file: describing a lab as a page, checking that description, and appending it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdlab.engine.engine import Engine
from tdlab.envs.description import Unmodelled
from tdlab.envs.documents import parse_toml, toml_of
from tdlab.errors import InputError, quote
from tdlab.files import read_text, reading, replacing
from tdlab.lab.lab import Lab
from tdlab.lab.saving import lab_data
from tdlab.lab.setup import ON_POLICY, Change, Setup
from tdlab.lab.spec import Spec
from tdlab.lab.step_sizes import method_text
from tdlab.learning.first_estimates import read_init
from tdlab.lessons.script import LessonPage, NewLab, open_lab, parse_lesson, read_pages
from tdlab.lessons.staging import LAB_SLICE_SECONDS, catch_up, perform
from tdlab.options import spell
from tdlab.user_methods.loading import METHOD_FILE

CANNOT_EXPRESS = "A page cannot describe this lab exactly, so none was added. Press ctrl+s to save the lab."


# Describing a lab.


def describe_lab(setup: Setup, folder: Path) -> NewLab:
    """Return the `lab` table for a setup's first settings, in a lesson file that is in `folder`."""
    world = setup.world
    if world.options is None:
        raise InputError("A page names its world, and this one has no file. Save the world, and open that.")
    recording = setup.recording
    if recording and not recording.source:
        raise InputError("A page names its recorded episodes, and these have no file. Open them from one.")

    defaults = world.description
    episodes_file = _relative(recording.source, folder) if recording else None
    world_name = _relative(world.source, folder) if world.source else world.name
    is_made_from_episodes = isinstance(defaults, Unmodelled) and not defaults.environment
    return NewLab(
        world=None if is_made_from_episodes else world_name,
        methods=tuple(_describe_method(spec, setup, folder) for spec in setup.specs),
        options={name: str(value) for name, value in world.options.items()},
        episodes_file=episodes_file,
        columns=(recording.columns or None) if recording else _hint(world.hints, "--columns"),
        legend=_hint(world.hints, "--legend"),
        policy=_unless(str(setup.policy), defaults.policy),
        behaviour=_unless(str(setup.behaviour or ON_POLICY), defaults.behaviour or ON_POLICY),
        weighting=_unless(setup.weighting, "even"),
        gamma=_unless(setup.gamma, defaults.gamma),
        seed=_unless(setup.seed, 0),
        init=_unless(setup.init.data, read_init(world).data),  # type: ignore[arg-type]
        max_steps=_unless(setup.max_steps, world.max_steps),
    )


def _unless[Value](value: Value, default: object) -> Value | None:
    """Return the value, or None if it is the default and so need not be written."""
    return None if value == default else value


def _relative(file: str, folder: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()


def _describe_method(spec: Spec, setup: Setup, folder: Path) -> str:
    text = method_text(spec, setup.world)
    if spec.method.is_built_in:
        return text
    return _relative(spec.method.name, folder) + text.removeprefix(spec.method.name)


def _hint(arguments: list[str], flag: str) -> str | None:
    """Return the value of a flag among command-line arguments, where it may follow a space or a `=`."""
    for index, argument in enumerate(arguments):
        if argument == flag:
            return arguments[index + 1]
        if argument.startswith(f"{flag}="):
            return argument.removeprefix(f"{flag}=")
    return None


def describe_steps(setup: Setup, last_step: int) -> tuple[str, ...]:
    """Return the `do` list that takes a new lab to this step, with its driven moves and its changes."""
    setup = _up_to(setup, last_step)
    driven_actions = dict(setup.moves)
    event_steps = {*driven_actions, *(change.step for change in setup.changes), last_step}

    actions: list[str] = []
    reached = 0
    for step in sorted(event_steps):
        if step > reached:
            actions.append(f"step {step - reached}")
            reached = step
        actions += [_describe_change(change) for change in setup.changes if change.step == step]
        if step in driven_actions:
            is_driving = bool(actions) and actions[-1].startswith("drive ")
            earlier_words = actions.pop() if is_driving else "drive"
            actions.append(f"{earlier_words} {setup.world.actions[driven_actions[step]]}")
            reached += 1
    return tuple(actions)


def _describe_change(change: Change) -> str:
    panel = "" if change.learner is None else f"panel={change.learner + 1} "
    return f"from now {panel}{change.name}={spell(change.value)}"


def _up_to(setup: Setup, step: int) -> Setup:
    """Return a setup without the driven moves and the changes that lie beyond this step."""
    moves = tuple((move_step, action) for move_step, action in setup.moves if move_step < step)
    changes = tuple(change for change in setup.changes if change.step <= step)
    return replace(setup, moves=moves, changes=changes)


# Checking the description.


def check_gives_lab(
    page: LessonPage, folder: Path, setup: Setup, step: int, engine: Engine
) -> Iterator[float]:
    """Play a page, yielding progress, and raise InputError unless it gives this step of this setup."""
    assert page.lab
    try:
        # The only code that the page names is that of the methods which are running already.
        first_setup, first_step = open_lab(page.lab, folder, allow_import=True)
        lab = Lab(first_setup, engine=engine)
        lab.patience = LAB_SLICE_SECONDS
        yield from catch_up(lab.go_to(first_step))
        yield from perform(lab, page)
    except InputError as error:
        raise InputError(f"{CANNOT_EXPRESS} ({error})") from error

    expected = _up_to(setup, step)
    change_steps = {0, *(change.step for change in (*expected.changes, *lab.setup.changes))}
    has_same_settings = all(_settings(lab.setup, at) == _settings(expected, at) for at in change_steps)
    if not (has_same_settings and lab.setup.moves == expected.moves and lab.steps == step):
        raise InputError(CANNOT_EXPRESS)


def _settings(setup: Setup, step: int) -> dict[str, Any]:
    """Return all that is in force at a step, in a form that does not depend on how paths are spelled."""
    in_force = setup.at(step)
    data = lab_data(in_force, 0)
    data["code"] = list(data.get("code", {}).values())
    data["methods"] = [(spec.method.title, spec.settings) for spec in in_force.specs]
    return data


# Writing the file.


def append_page(path: Path, page: LessonPage) -> int:
    """Add a page to the end of a lesson file, which is created if need be, and return the page's number.

    The file's own bytes are kept as they are. It is replaced in one step, and only if the result loads.
    """
    contents, page_count = contents_with_page(path, page)
    with replacing(path) as file:
        file.write(contents)
    return page_count


def contents_with_page(path: Path, page: LessonPage) -> tuple[bytes, int]:
    """Return a lesson file's bytes with a page added, and its number of pages, without writing anything."""
    with reading(path):
        contents = path.read_bytes() if path.exists() else b""
        if contents:
            old_text = read_text(path)
            _check_can_append(contents, old_text)
        else:
            old_text = toml_of({"title": path.stem})
            contents = old_text.encode()

        separator = "\n" if old_text.endswith("\n") else "\n\n"
        # The writer would put a list of short tables on one line, so the page is written as a single table.
        addition = separator + toml_of({"pages": page}).replace("[pages]", "[[pages]]", 1)
        page_count = _check_loads(old_text + addition, addition, path.parent)

    line_end = "\r\n" if b"\r\n" in contents else "\n"
    return contents + addition.replace("\n", line_end).encode(), page_count


def _check_can_append(contents: bytes, text: str) -> None:
    """Raise InputError unless a file is a lesson, or the start of one, to which text can be appended."""
    try:
        contents.decode()
    except UnicodeDecodeError as error:
        raise InputError("A page can be added only to a file in UTF-8. Save it in that encoding.") from error
    if other_keys := parse_toml(text).keys() - {"title", "pages"}:
        raise InputError(f"It is not a lesson, since it has {quote(min(other_keys))}. Choose another name.")
    try:
        parse_toml(f"{text}\n[[pages]]")
    except InputError as error:
        raise InputError("A page can be added only if each of the others begins with [[pages]].") from error


def _check_loads(text: str, last_page_text: str, folder: Path) -> int:
    """Raise InputError unless a lesson loads, and return its number of pages.

    Loading would run any method files that earlier pages name, so then only the last page is loaded.
    """
    _title, pages = read_pages(text)
    methods = [method for page in pages if page.lab for method in page.lab.methods]
    if any(METHOD_FILE.fullmatch(method) for method in methods):
        parse_lesson(f'title = ""{last_page_text}', folder, allow_import=True)
    else:
        parse_lesson(text, folder)
    return len(pages)
