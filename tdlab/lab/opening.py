"""Opening what a user names: a world, recorded episodes, or a saved lab."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from inspect import isbuiltin
from pathlib import Path
from typing import Any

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
from tdlab.envs.readers.readings import Hints
from tdlab.envs.readers.written import Written
from tdlab.envs.recording import Recording, own_world, record, with_estimated_states
from tdlab.envs.world import World
from tdlab.errors import InputError, expect, unknown
from tdlab.files import read_text, reading
from tdlab.lab.saving import FORMAT_KEY, read_lab
from tdlab.lab.setup import Setup, make_setup
from tdlab.lab.spec import MethodArgument, Spec
from tdlab.learning.first_estimates import read_init

SETTINGS = ("policy", "behaviour", "gamma", "alpha", "seed", "init", "max_steps", "weighting")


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
    """The setup and its step. Settings that are not None take the place of a saved lab's own.

    A method's file is run only if it is `named_by_user` here, or if they `allow_import`.
    """
    methods = [methods] if isinstance(methods, str | Path | Spec) or callable(methods) else methods
    expect("methods", methods, Sequence | None, "a name, a function or a list of them")
    methods = [str(method) if isinstance(method, Path) else method for method in methods or ()]
    for method in (method for method in methods if isbuiltin(method) or not callable(method)):
        expect("Each of methods", method, str | Spec, "a method's name, or a function")
    may_run = allow_import or (named_by_user and bool(methods))
    check_options(options)
    expect("episodes_file", episodes_file, str | Path | None, "a file's name")
    expect("allow_import", allow_import, bool, "True or False")
    given = {
        key.replace("behavior", "behaviour"): value for key, value in settings.items() if value is not None
    }
    for key in ("policy", "behaviour"):
        expect(key, given.get(key), str | None, "a policy's name")
    for key in given.keys() - set(SETTINGS):
        raise unknown("setting", key, SETTINGS, "A world's own go in options={...}.")
    hints = hints_of(options, legend, columns)
    of_world = replace(hints, columns="") if episodes_file else hints  # --columns is for the episodes, if any
    recording, step, saved = None, 0, None

    if isinstance(world, Path) or (isinstance(world, str) and is_file_name(world)):
        with reading(path := Path(world)):
            text = read_text(path)
            if FORMAT_KEY in text[:500]:
                if of_world.words:
                    raise InputError(
                        f"A saved lab holds its world, so {of_world.words[0]} cannot change it. "
                        "Open it, then press W."
                    )
                saved, step = read_lab(parse_toml(text), allow_import, not given.keys() & {"gamma", "policy"})
            elif isinstance(world := read_file(text, path, of_world), Written):
                if episodes_file:
                    raise InputError("It holds episodes, and so does --from. Name only one of them.")
                recording = _alone(world, path, hints, given.get("init"))
    elif world is None and episodes_file and not hints.legend:
        with reading(path := Path(episodes_file)):
            recording = _alone(_episodes(path, hints.columns), path, hints, given.get("init"))
    elif not isinstance(world, World):
        name = "gridworld" if world is None or (isinstance(world, str) and not world) else world
        world = load_world(name, options, legend=of_world.legend, columns=of_world.columns)

    if saved:
        setup = _overridden(saved, methods, given, may_run)
    else:
        world = recording.world if recording else world
        assert isinstance(world, World)
        setup = replace(make_setup(world, methods, may_run=may_run, **given), recording=recording)
    if episodes_file and not recording:
        setup, step = with_recording(setup.at(step), Path(episodes_file), hints.columns), 0
    if "init" in given:
        setup.check_init_is_used()
    setup.check()
    return setup, step


def with_recording(setup: Setup, path: Path, columns: str = "") -> Setup:
    with reading(path):
        recording = record(_episodes(path, columns, setup.world), setup.world)
    setup = replace(setup, recording=replace(recording, source=str(path), columns=columns))
    setup.check()
    return setup


def _episodes(path: Path, columns: str, world: World | None = None) -> Written:
    from tdlab.envs.readers.forms import read_episodes

    return read_episodes(read_text(path), columns, partial(record, world=world) if world else None)


def _alone(written: Written, path: Path, hints: Hints, init: object) -> Recording:
    """Episodes in a world that is made of their own names."""
    known = own_world(written, path.stem)
    if init is not None:
        with_every_name = build(structs.replace(known, states=tuple(written.names)))
        known = with_estimated_states(known, written, dict(read_init(with_every_name, init).named))
    world = build(with_options(known, hints.options))
    world.options = dict(hints.options)
    return replace(record(written, world), source=str(path), columns=hints.columns)


def _overridden(
    saved: Setup, methods: Sequence[MethodArgument], given: dict[str, Any], may_run: bool
) -> Setup:
    own: dict[str, Any] = {
        name: getattr(saved, name) for name in ("gamma", "seed", "init", "max_steps", "weighting")
    }
    alpha = {"alpha": given["alpha"]} if "alpha" in given else {}
    names = [spec.with_settings(alpha) if "alpha" in spec.settings else spec for spec in saved.specs]
    own["policy"], own["behaviour"] = str(saved.policy), str(saved.behaviour or "")
    setup = make_setup(saved.world, methods or names, may_run=may_run, **own | given)
    kept = [c for c in saved.changes if c.name not in given and not (methods and c.learner is not None)]
    history = {name: getattr(saved, name) for name in ("moves", "recording", "init_policy")}
    return replace(setup, changes=tuple(kept), **history)
