"""Making a setup from what a user names, which may be a world, recorded episodes or a saved lab."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from inspect import isbuiltin
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from tdlab.envs.documents import parse_toml
from tdlab.envs.loading import (
    build,
    check_options,
    hints_of,
    is_file_name,
    load_world,
    read_file,
    with_options,
)
from tdlab.envs.world import World
from tdlab.errors import InputError, expect, unknown
from tdlab.files import read_text, reading
from tdlab.lab.saving import FORMAT_KEY, read_lab
from tdlab.lab.setup import Setup, make_setup
from tdlab.lab.spec import MethodArgument, Spec
from tdlab.learning.first_estimates import read_init
lazy from tdlab.envs.readers.forms import read_episodes
lazy from tdlab.envs.readers.readings import Hints
lazy from tdlab.envs.readers.written import Written
lazy from tdlab.envs.recording import Recording, own_world, record, with_estimated_states

SETTINGS = ("policy", "behaviour", "gamma", "alpha", "seed", "init", "max_steps", "weighting")
DEFAULT_WORLD = "gridworld"
HEADER_LENGTH = 500  # A saved lab gives its format within this many characters of its start.


class _OpenedLab(NamedTuple):
    setup: Setup
    step: int


def open_setup(
    world: object = None,
    methods: MethodArgument | Sequence[MethodArgument] | None = None,
    options: Mapping[str, object] | None = None,
    *,
    episodes_file: str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    legend: str | Mapping[Any, Any] | None = None,
    allow_import: bool = False,
    named_by_user: bool = True,
    **settings: Any,
) -> tuple[Setup, int]:
    """Return a checked setup, and the step at which to open it, which is 0 unless a saved lab says otherwise.

    `world` is anything that `load_world` takes, or a file that holds episodes or a saved lab. The `settings`
    are those in SETTINGS, and any that is not None overrides a saved lab's. A method's Python file is run
    only if the methods were `named_by_user`, and not by a file, or if the user chose to `allow_import`.
    """
    methods = _as_method_list(methods)
    may_run = allow_import or (named_by_user and bool(methods))
    check_options(options)
    expect("episodes_file", episodes_file, str | Path | None, "a file's name")
    expect("allow_import", allow_import, bool, "True or False")
    settings = _checked_settings(settings)
    hints = hints_of(options, legend, columns)

    source = _open_source(world, options, hints, episodes_file, settings, allow_import)
    step = 0
    if isinstance(source, _OpenedLab):
        setup = _override_saved_setup(source.setup, methods, settings, may_run)
        step = source.step
    elif isinstance(source, Recording):
        setup = make_setup(source.world, methods, may_run=may_run, **settings)
        setup = replace(setup, recording=source)
    else:
        setup = make_setup(source, methods, may_run=may_run, **settings)

    if episodes_file and not isinstance(source, Recording):
        setup = with_recording(setup.at(step), Path(episodes_file), hints.columns)
        step = 0
    if "init" in settings:
        setup.check_init_is_used()
    setup.check()
    return setup, step


def with_recording(setup: Setup, path: Path, columns: str = "") -> Setup:
    """Return the setup with its experience taken from the episodes in a file, which must fit its world."""
    match_to_world = partial(record, world=setup.world)
    with reading(path):
        episodes = read_episodes(read_text(path), columns, match_to_world)
        recording = match_to_world(episodes)
    setup = replace(setup, recording=replace(recording, source=str(path), columns=columns))
    setup.check()
    return setup


def _as_method_list(methods: MethodArgument | Sequence[MethodArgument] | None) -> list[MethodArgument]:
    """Return no method, one method or several as a list, after checking the type of each."""
    if isinstance(methods, str | Path | Spec) or callable(methods):
        methods = [methods]
    expect("methods", methods, Sequence | None, "a name, a function or a list of them")

    method_list = [str(method) if isinstance(method, Path) else method for method in methods or ()]
    for method in method_list:
        is_python_function = callable(method) and not isbuiltin(method)
        if not is_python_function:
            expect("Each of methods", method, str | Spec, "a method's name, or a function")
    return method_list


def _checked_settings(keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that are not None, spelled as in SETTINGS. Raise InputError for any other name."""
    settings = {
        name.replace("behavior", "behaviour"): value for name, value in keywords.items() if value is not None
    }
    for name in ("policy", "behaviour"):
        expect(name, settings.get(name), str | None, "a policy's name")
    for name in settings:
        if name not in SETTINGS:
            raise unknown("setting", name, SETTINGS, "A world's own go in options={...}.")
    return settings


def _open_source(
    world: object,
    options: Mapping[str, object] | None,
    hints: Hints,
    episodes_file: str | Path | None,
    settings: dict[str, Any],
    allow_import: bool,
) -> World | Recording | _OpenedLab:
    """Load whatever `world` names. With no world, load the episodes file alone, or else the default world."""
    if isinstance(world, World):
        return world

    # If there is a file of episodes, the columns describe that file and not the world's.
    world_hints = replace(hints, columns="") if episodes_file else hints

    if isinstance(world, Path) or (isinstance(world, str) and is_file_name(world)):
        path = Path(world)
        with reading(path):
            text = read_text(path)
            if FORMAT_KEY in text[:HEADER_LENGTH]:
                return _open_saved_lab(text, world_hints, settings, allow_import)
            contents = read_file(text, path, world_hints)
            if not isinstance(contents, Written):
                return contents
            if episodes_file:
                raise InputError("It holds episodes, and so does --from. Name only one of them.")
            return _record_without_world(contents, path, hints, settings.get("init"))

    if world is None and episodes_file and not hints.legend:
        path = Path(episodes_file)
        with reading(path):
            episodes = read_episodes(read_text(path), hints.columns, None)
            return _record_without_world(episodes, path, hints, settings.get("init"))

    if world is None or (isinstance(world, str) and not world):
        world = DEFAULT_WORLD
    return load_world(world, options, legend=world_hints.legend, columns=world_hints.columns)


def _open_saved_lab(
    text: str, world_hints: Hints, settings: dict[str, Any], allow_import: bool
) -> _OpenedLab:
    """Read the text of a saved lab. Options that say how to read or change a world are refused."""
    if world_hints.words:
        option = world_hints.words[0]
        raise InputError(f"A saved lab holds its world, so {option} cannot change it. Open it, then press W.")
    changes_task = "gamma" in settings or "policy" in settings
    setup, step = read_lab(parse_toml(text), allow_import, as_saved=not changes_task)
    return _OpenedLab(setup, step)


def _record_without_world(episodes: Written, path: Path, hints: Hints, init: object) -> Recording:
    """Return a recording of these episodes, in a world made of the states and actions that they name."""
    description = own_world(episodes, path.stem)
    if init is not None:
        # A state that `init` gives a value needs an estimate, even if no episode leaves it.
        world_with_every_state = build(structs.replace(description, states=tuple(episodes.names)))
        first_estimates = dict(read_init(world_with_every_state, init).named)
        description = with_estimated_states(description, episodes, first_estimates)
    world = build(with_options(description, hints.options))
    world.options = dict(hints.options)
    return replace(record(episodes, world), source=str(path), columns=hints.columns)


def _override_saved_setup(
    saved: Setup, new_methods: Sequence[MethodArgument], overrides: dict[str, Any], may_run: bool
) -> Setup:
    """Return a saved setup with some of its settings overridden, and with new methods if any are given.

    A change that the saved lab makes at a later step is dropped if its setting or its learner is replaced.
    """
    saved_settings: dict[str, Any] = {
        "gamma": saved.gamma,
        "seed": saved.seed,
        "init": saved.init,
        "max_steps": saved.max_steps,
        "weighting": saved.weighting,
        "policy": str(saved.policy),
        "behaviour": str(saved.behaviour or ""),
    }
    shared_alpha = {"alpha": overrides["alpha"]} if "alpha" in overrides else {}
    saved_methods = [
        spec.with_settings(shared_alpha) if "alpha" in spec.settings else spec for spec in saved.specs
    ]
    setup = make_setup(
        saved.world, new_methods or saved_methods, may_run=may_run, **(saved_settings | overrides)
    )

    changes = [change for change in saved.changes if change.name not in overrides]
    if new_methods:
        changes = [change for change in changes if change.learner is None]
    return replace(
        setup,
        changes=tuple(changes),
        moves=saved.moves,
        recording=saved.recording,
        init_policy=saved.init_policy,
    )
