"""Opening what a user names: a world, recorded episodes, or a saved lab."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdlab.envs.documents import parse_toml
from tdlab.envs.loading import build, check_options, is_file_name, is_world_file, read_world, with_options
from tdlab.envs.readers.episodes import Written, read_episodes
from tdlab.envs.recording import own_world, record
from tdlab.envs.world import World
from tdlab.errors import InputError, expect, unknown
from tdlab.files import read_text, reading
from tdlab.lab.saving import FORMAT_KEY, read_lab
from tdlab.lab.setup import Setup, make_setup
from tdlab.options import number

SETTINGS = ("policy", "gamma", "alpha", "seed", "init", "max_steps")


def open_setup(
    world: str | Path | World | None = None,
    methods: str | Sequence[str] | None = None,
    options: Mapping[str, object] | None = None,
    *,
    episodes_file: str | Path | None = None,
    allow_import: bool = False,
    **settings: Any,
) -> tuple[Setup, int]:
    """The setup and its step. Settings that are not None take the place of a saved lab's own."""
    expect("world", world, str | Path | World | None, "a name, a path or a World")
    expect("methods", methods, str | Sequence | None, "a name or a list of names")
    for method in () if isinstance(methods, str) else methods or ():
        expect("Each of methods", method, str, "a method's name")
    check_options(options)
    expect("episodes_file", episodes_file, str | Path | None, "a file's name")
    expect("allow_import", allow_import, bool, "True or False")
    expect("policy", settings.get("policy"), str | None, "a policy's name")
    given = {key: value for key, value in settings.items() if value is not None}
    for key in given.keys() - set(SETTINGS):
        raise unknown("setting", key, SETTINGS, "A world's own go in options={...}.")
    methods, step, written = [methods] if isinstance(methods, str) else methods, 0, None
    if isinstance(world, Path) or (isinstance(world, str) and is_file_name(world)):
        with reading(path := Path(world)):
            text = read_text(path)
            if FORMAT_KEY in text[:500]:
                if options:
                    raise InputError(
                        "A saved lab holds its world, so --set cannot change it. Open it, then press W."
                    )
                saved, step = read_lab(parse_toml(text), allow_import, not given.keys() & {"gamma", "policy"})
            elif not is_world_file(text, path) and not episodes_file and _looks_like_episodes(text):
                world, episodes_file = None, path
            else:
                world = read_world(text, path, options)
        if not isinstance(world, World | None):
            setup = _overridden(saved, methods, given)
            return (
                (with_recording(setup.at(step), Path(episodes_file)), 0) if episodes_file else (setup, step)
            )
    if episodes_file and world is None:
        with reading(path := Path(episodes_file)):
            written = read_episodes(read_text(path))
            world = build(with_options(own_world(written, path.stem), options or {}))
        world.options = dict(options or {})
    setup = make_setup(world or "gridworld", methods, options=options, **given)
    return with_recording(setup, Path(episodes_file), written) if episodes_file else setup, 0


def with_recording(setup: Setup, path: Path, written: Written | None = None) -> Setup:
    with reading(path):
        setup = replace(
            setup, recording=record(written or read_episodes(read_text(path)), setup.world, str(path))
        )
    setup.check()
    return setup


def _looks_like_episodes(text: str) -> bool:
    """So that a file of episodes may be opened like any other."""
    opening = text[:3000]
    if re.search(r"(?im)^.*[,;\t] *\"?rewards?\b|^\"?rewards?\"?[,;\t]|^episode \d", opening):
        return True
    rows = [
        re.split(r" *[,;\t] *", line.strip(" "))
        for line in opening.splitlines()
        if re.search(r"[,;\t]", line)
    ]

    def is_episode(row: list[str]) -> bool:
        rewarded = number(row[3 if len(row) == 4 else 1]) is not None
        return rewarded and any(re.match(r"(?i)(?![SFHGXC]$|none|inf|nan)[^\W\d_]", cell) for cell in row)

    return "[" not in opening and 2 * sum(map(is_episode, rows)) > len(rows)


def _overridden(saved: Setup, methods: Sequence[str] | None, given: dict[str, Any]) -> Setup:
    own: dict[str, Any] = {name: getattr(saved, name) for name in ("gamma", "seed", "init", "max_steps")}
    alpha = {"alpha": given["alpha"]} if "alpha" in given else {}
    names = [str(spec.with_settings(alpha) if "alpha" in spec.settings else spec) for spec in saved.specs]
    own["policy"] = str(saved.policy)
    setup = make_setup(saved.world, methods or names, **own | given)
    kept = [c for c in saved.changes if c.name not in given and not (methods and c.learner is not None)]
    history = {name: getattr(saved, name) for name in ("moves", "recording", "init_policy")}
    return replace(setup, changes=tuple(kept), **history)
