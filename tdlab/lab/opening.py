"""Opening what a user names: a world, or a saved lab."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdlab.envs.catalogue import is_file_name
from tdlab.envs.documents import parse_toml
from tdlab.errors import InputError
from tdlab.files import read_text, reading
from tdlab.lab.saving import FORMAT_KEY, read_lab
from tdlab.lab.setup import Setup, make_setup


def open_setup(
    name: str,
    methods: Sequence[str] | None = None,
    options: Mapping[str, object] | None = None,
    **settings: Any,
) -> tuple[Setup, int]:
    """The setup and its step. Settings that are not None take the place of a saved lab's own."""
    given = {key: value for key, value in settings.items() if value is not None}
    if is_file_name(name):
        with reading(Path(name)):
            text = read_text(Path(name))
            saved = read_lab(parse_toml(text)) if FORMAT_KEY in text[:500] else None
        if saved:
            if options:
                raise InputError(
                    "A saved lab holds its world, so --set cannot change it. Open it, then press W."
                )
            return _overridden(saved[0], methods, given), saved[1]
    return make_setup(name, methods, options=options, **given), 0


def _overridden(saved: Setup, methods: Sequence[str] | None, given: dict[str, Any]) -> Setup:
    own: dict[str, Any] = {name: getattr(saved, name) for name in ("gamma", "seed", "init", "max_steps")}
    alpha = {"alpha": given["alpha"]} if "alpha" in given else {}
    names = [str(spec.with_settings(alpha) if "alpha" in spec.settings else spec) for spec in saved.specs]
    own["policy"] = str(saved.policy)
    setup = make_setup(saved.world, methods or names, **own | given)
    kept = [c for c in saved.changes if c.name not in given and not (methods and c.learner is not None)]
    return replace(setup, changes=tuple(kept), moves=saved.moves)
