"""Saving a setup, either as a TOML file that includes its world or as a command that opens it.

docs/files.md describes the file's format.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import field, to_builtins

from tdlab import shell
from tdlab.envs.catalogue import WORLDS
from tdlab.envs.description import Record, Unmodelled
from tdlab.envs.documents import check_toml_size, description_of, shaped, toml_of
from tdlab.envs.loading import build, load_world
from tdlab.envs.world import World
from tdlab.errors import InputError, quote, unknown
from tdlab.files import write_text
from tdlab.lab import format1
from tdlab.lab.saved_program import SavedProgram, as_saved_program, read_program
from tdlab.lab.setup import ON_POLICY, SHARED_SETTINGS, STEPS, Change, Setup, make_setup
from tdlab.lab.spec import read_spec
from tdlab.lab.step_sizes import method_text
from tdlab.learning.first_estimates import read_init
from tdlab.learning.policies import read_policy
from tdlab.options import Value, spell
lazy from tdlab.envs.readers.readings import Hints
lazy from tdlab.envs.recording import Recording, from_csv

FORMAT = 2
FORMAT_WITH_PROGRAM = 3  # Only a lab that holds a watched program's table is written in this format.
FORMAT_KEY = "tdlab_lab_format"


class SavedMove(Record, frozen=True, kw_only=True):
    """An action that the user chose in place of the policy."""

    after_step: int
    action: str


class SavedChange(Record, frozen=True, kw_only=True):
    """A change of one setting. `panel` counts learners from 1, and is None for a setting that all share."""

    after_step: int
    name: str
    value: float | int | str
    panel: int | None = None


class SavedLab(Record, frozen=True, kw_only=True):
    """The contents of a saved lab's file."""

    tdlab_lab_format: int
    step: int
    seed: int
    policy: str
    gamma: float
    init: float | str | dict[str, float | str]
    methods: tuple[str, ...]
    init_policy: str = ""
    behaviour: str = ""
    weighting: str = "even"
    max_steps: int | None = None
    changes: tuple[SavedChange, ...] = ()
    moves: tuple[SavedMove, ...] = ()
    options: dict[str, str] = field(default_factory=dict)  # those that made `world`, if it is built in
    code: dict[str, str] = field(default_factory=dict)  # the text of each method that is a file
    episodes: str = ""  # any recorded episodes, as CSV
    program: SavedProgram | None = None  # the table of a program that was watched as it took those steps
    world: dict[str, Any]
    end: dict[str, Any]  # an empty last table, so that a file cut short is noticed


# Writing a file.


def save_lab(setup: Setup, step: int, path: Path) -> None:
    """Write a lab to a file, or raise InputError if the file could not be opened again."""
    description = setup.world.description
    if isinstance(description, Unmodelled) and "(object " in description.environment:
        raise InputError("A live environment that was given as an object cannot be saved. Open it by its id.")
    for method in setup.user_methods:
        if not method.has_file:
            raise InputError(
                f"The function {method.name} cannot be saved in a lab. Put it in a file, and name that."
            )
    text = lab_text(setup, step)
    check_toml_size(text)
    write_text(path, text)


def lab_text(setup: Setup, step: int) -> str:
    """Return the text of the file that saves this setup at this step."""
    return "# Open with: tdlab open FILE\n" + toml_of(lab_data(setup, step))


def lab_data(setup: Setup, step: int) -> dict[str, Any]:
    """Return a setup and a step as plain dictionaries and lists, which `read_lab` reads back."""
    world = setup.world
    saved = SavedLab(
        tdlab_lab_format=FORMAT_WITH_PROGRAM if setup.program else FORMAT,
        step=step,
        seed=setup.seed,
        policy=str(setup.policy),
        gamma=setup.gamma,
        init=setup.init.data,
        init_policy=str(setup.init_policy or ""),
        behaviour=str(setup.behaviour or ""),
        weighting=setup.weighting,
        methods=tuple(spec.in_full for spec in setup.specs),
        max_steps=setup.max_steps,
        changes=tuple(map(_as_saved_change, setup.changes)),
        moves=tuple(
            SavedMove(after_step=after, action=world.actions[action]) for after, action in setup.moves
        ),
        options={key: str(value) for key, value in (world.options or {}).items()},
        code={method.name: method.function.text for method in setup.user_methods},
        world=world.description,  # type: ignore[arg-type]
        episodes=setup.recording.as_csv() if setup.recording else "",
        program=as_saved_program(setup.program) if setup.program else None,
        end={},
    )
    return dict(to_builtins(saved))


def _as_saved_change(change: Change) -> SavedChange:
    panel = None if change.learner is None else change.learner + 1
    return SavedChange(after_step=change.step, name=change.name, value=change.value, panel=panel)


# Reading a file.


def read_lab(data: dict[str, Any], allow_import: bool = False, as_saved: bool = True) -> tuple[Setup, int]:
    """Return the setup and the step that a parsed file holds. It may run code only with `allow_import`.

    A file in format 1 is adjusted so that it replays to the same numbers. A caller that is about to change
    its policy or γ passes `as_saved=False`, since those numbers will change anyway.
    """
    saved = _check_format(data)
    world = _read_world(saved, allow_import)
    setup = make_setup(
        world,
        [read_spec(name, {}, world, allow_import, saved.code) for name in saved.methods],
        policy=saved.policy,
        behaviour=saved.behaviour,
        weighting=saved.weighting,
        gamma=saved.gamma,
        seed=saved.seed,
        init=saved.init,
        max_steps=saved.max_steps,
    )
    for saved_change in sorted(saved.changes, key=lambda change: change.after_step):
        setup = setup.changed(_read_change(saved_change, len(setup.specs)))
    setup = replace(
        setup,
        moves=_read_moves(saved.moves, world),
        recording=_read_recording(saved, world),
        init_policy=read_policy(world, saved.init_policy) if saved.init_policy else None,
    )
    if saved.tdlab_lab_format == 1 and as_saved:
        setup = format1.migrated(setup)
    return setup, int(STEPS.read(saved.step))


def _check_format(data: dict[str, Any]) -> SavedLab:
    """Return parsed TOML as a SavedLab, or raise InputError if it is incomplete or in an unknown format."""
    version = data.get(FORMAT_KEY)
    if isinstance(version, int) and version > FORMAT_WITH_PROGRAM:
        raise InputError(
            f"A newer tdlab saved it, in format {version}; this one reads up to {FORMAT_WITH_PROGRAM}. "
            "Please upgrade."
        )
    if "end" not in data:
        raise InputError("It is cut short: a saved lab's last line is [end].")
    saved = shaped(data, SavedLab)
    if version not in (1, FORMAT, FORMAT_WITH_PROGRAM) or not saved.methods:
        raise InputError(f"A saved lab needs {FORMAT_KEY} = {FORMAT}, and at least one method.")
    return saved


def _read_recording(saved: SavedLab, world: World) -> Recording | None:
    """Return a saved lab's recorded episodes, with the table of any program that took those steps."""
    if not saved.episodes:
        return None
    recording = from_csv(saved.episodes, world)
    return replace(recording, program=read_program(saved.program, recording)) if saved.program else recording


def _read_world(saved: SavedLab, allow_import: bool) -> World:
    """Build a saved lab's world. One that would import a Python module needs `allow_import`."""
    world = build(description_of(saved.world))
    if isinstance(world.description, Unmodelled):
        environment = world.description.environment
        if not (environment or saved.episodes):
            raise InputError("Its world has no table, no environment and no episodes.")
        module, colon, _ = environment.partition(":")
        if colon and not allow_import:
            raise InputError(
                f"Opening it would run the Python module {quote(module)}. "
                "If you trust that, add --allow-import."
            )
    # With its options, a built-in world can be changed again in the app.
    world.options = saved.options if _is_built_in_world(world, saved.options) else None
    return world


def _is_built_in_world(world: World, options: dict[str, str]) -> bool:
    """Return whether the built-in world of this name, with these options, is exactly this world."""
    if world.name not in WORLDS:
        return False
    try:
        return load_world(world.name, options).description == world.description
    except InputError:
        return False


def _read_change(saved: SavedChange, learner_count: int) -> Change:
    """Convert a saved change. It must name an existing panel, unless its setting is one that all share."""
    if saved.panel is None:
        learner = None
        is_valid = saved.name in SHARED_SETTINGS
    else:
        learner = saved.panel - 1
        is_valid = saved.name not in SHARED_SETTINGS and 0 <= learner < learner_count
    if not is_valid:
        raise InputError(f"The change after step {saved.after_step} names no setting of this lab.")
    return Change(int(STEPS.read(saved.after_step)), saved.name, saved.value, learner)


def _read_moves(saved_moves: tuple[SavedMove, ...], world: World) -> tuple[tuple[int, int], ...]:
    """Return saved moves as (step, index of the action), in order of step."""
    action_after_step = {}
    for move in saved_moves:
        if move.action not in world.actions:
            raise unknown("action", move.action, world.actions)
        step = int(STEPS.read(move.after_step))
        action_after_step[step] = world.actions.index(move.action)
    return tuple(sorted(action_after_step.items()))


# Writing a command.


def command_line(setup: Setup, step: int = 0, for_anyone: bool = False) -> str | None:
    """Return the `tdlab open` command for a setup, or None if only a saved file can describe it.

    The command leaves out driven moves and later changes. `for_anyone` is passed on to `shell.command`.
    """
    world = setup.world
    has_episodes_without_file = setup.recording and not setup.recording.source
    if world.options is None or setup.init_policy or has_episodes_without_file:
        return None

    words = ["tdlab", "open", *_source_arguments(setup)]
    for name, value in world.options.items():
        words += ["--set", f"{name}={value}"]
    for spec in setup.specs:
        words += ["-m", method_text(spec, world)]
    words += _setting_arguments(setup)
    if step:
        words += ["--steps", spell(step)]
    return shell.command(words, for_anyone)


def _source_arguments(setup: Setup) -> list[str]:
    """Return the command-line arguments that name the world and any file of episodes."""
    world = setup.world
    world_arguments = [world.source or world.name, *world.hints]
    if not setup.recording:
        return world_arguments

    episode_arguments = ["--from", setup.recording.source, *Hints(columns=setup.recording.columns).words]
    is_made_from_episodes = isinstance(world.description, Unmodelled) and not world.description.environment
    if is_made_from_episodes:
        return episode_arguments
    return world_arguments + episode_arguments


def _setting_arguments(setup: Setup) -> list[str]:
    """Return the command-line options for those settings that differ from their defaults in this world."""
    world = setup.world
    defaults = world.description
    value_and_default_by_flag: dict[str, tuple[Value, Value]] = {
        "--policy": (str(setup.policy), defaults.policy),
        "--behaviour": (str(setup.behaviour or ON_POLICY), defaults.behaviour or ON_POLICY),
        "--weighting": (setup.weighting, "even"),
        "--gamma": (setup.gamma, defaults.gamma),
        "--seed": (setup.seed, 0),
        "--init": (str(setup.init), str(read_init(world))),
        "--max-steps": (setup.max_steps or "none", world.max_steps or "none"),
    }
    arguments = []
    for flag, (value, default) in value_and_default_by_flag.items():
        if value != default:
            arguments += [flag, spell(value)]
    return arguments
