"""A lab as one TOML file: its recipe, with the world itself. docs/files.md describes the format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import field, to_builtins

from tdlab import shell
from tdlab.envs.catalogue import WORLDS
from tdlab.envs.description import Record, Unmodelled
from tdlab.envs.documents import check_toml_size, description_of, shaped, toml_of
from tdlab.envs.loading import build, load_world
from tdlab.envs.readers.readings import Hints
from tdlab.envs.recording import from_csv
from tdlab.envs.world import World
from tdlab.errors import InputError, quote, unknown
from tdlab.files import write_text
from tdlab.lab import format1
from tdlab.lab.setup import ON_POLICY, SHARED, STEPS, Change, Setup, make_setup
from tdlab.lab.spec import read_spec
from tdlab.lab.step_sizes import method_text
from tdlab.learning.first_estimates import read_init
from tdlab.learning.policies import read_policy
from tdlab.options import spell

FORMAT = 2
FORMAT_KEY = "tdlab_lab_format"


class SavedMove(Record, frozen=True, kw_only=True):
    after_step: int
    action: str


class SavedChange(Record, frozen=True, kw_only=True):
    after_step: int
    name: str
    value: float | int | str
    panel: int | None = None


class SavedLab(Record, frozen=True, kw_only=True):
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
    options: dict[str, str] = field(default_factory=dict)  # as given; the world below is what counts
    code: dict[str, str] = field(default_factory=dict)  # the text of each method that is a file
    episodes: str = ""  # recorded ones, as CSV
    world: dict[str, Any]
    end: dict[str, Any]  # an empty last table, so that a file cut short is noticed


def lab_data(setup: Setup, step: int) -> dict[str, Any]:
    world = setup.world
    saved = SavedLab(
        tdlab_lab_format=FORMAT,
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
        changes=tuple(
            SavedChange(
                after_step=c.step,
                name=c.name,
                value=c.value,
                panel=None if c.learner is None else c.learner + 1,
            )
            for c in setup.changes
        ),
        moves=tuple(SavedMove(after_step=step, action=world.actions[action]) for step, action in setup.moves),
        options={key: str(value) for key, value in (world.options or {}).items()},
        code={method.name: method.function.text for method in setup.user_methods},
        world=world.description,  # type: ignore[arg-type]
        episodes=setup.recording.as_csv() if setup.recording else "",
        end={},
    )
    return dict(to_builtins(saved))


def lab_text(setup: Setup, step: int) -> str:
    return "# Open with: tdlab open FILE\n" + toml_of(lab_data(setup, step))


def save_lab(setup: Setup, step: int, path: Path) -> None:
    if isinstance(known := setup.world.description, Unmodelled) and "(object " in known.environment:
        raise InputError("A live environment that was given as an object cannot be saved. Open it by its id.")
    for method in setup.user_methods:
        if not method.has_file:
            raise InputError(
                f"The function {method.name} cannot be saved in a lab. Put it in a file, and name that."
            )
    text = lab_text(setup, step)
    check_toml_size(text)  # never write what could not be opened
    write_text(path, text)


def read_lab(data: dict[str, Any], allow_import: bool = False, as_saved: bool = True) -> tuple[Setup, int]:
    """The recipe and the step, from a parsed file. `as_saved` is off if its task is to be changed."""
    version = data.get(FORMAT_KEY)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"A newer tdlab saved it, in format {version}; this one reads up to {FORMAT}. Please upgrade."
        )
    if "end" not in data:
        raise InputError("It is cut short: a saved lab's last line is [end].")
    saved = shaped(data, SavedLab)
    if version not in (1, FORMAT) or not saved.methods:
        raise InputError(f"A saved lab needs {FORMAT_KEY} = {FORMAT}, and at least one method.")
    world = build(description_of(saved.world))
    if isinstance(known := world.description, Unmodelled):
        if not (known.environment or saved.episodes):
            raise InputError("Its world has no table, no environment and no episodes.")
        if ":" in known.environment and not allow_import:
            module = quote(known.environment.partition(":")[0])
            raise InputError(
                f"Opening it would run the Python module {module}. If you trust that, add --allow-import."
            )
    world.options = _options_if_built_in(world, saved.options)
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
    for change in sorted(saved.changes, key=lambda change: change.after_step):
        shared = change.name in SHARED
        if shared != (change.panel is None) or not (
            change.panel is None or 1 <= change.panel <= len(setup.specs)
        ):
            raise InputError(f"The change after step {change.after_step} names no setting of this lab.")
        learner = None if change.panel is None else change.panel - 1
        setup = setup.changed(Change(int(STEPS.read(change.after_step)), change.name, change.value, learner))
    moves = {}
    for move in saved.moves:
        if move.action not in world.actions:
            raise unknown("action", move.action, world.actions)
        moves[int(STEPS.read(move.after_step))] = world.actions.index(move.action)
    recording = from_csv(saved.episodes, world) if saved.episodes else None
    init_policy = read_policy(world, saved.init_policy) if saved.init_policy else None
    setup = replace(setup, moves=tuple(sorted(moves.items())), recording=recording, init_policy=init_policy)
    return format1.migrated(setup) if version == 1 and as_saved else setup, int(STEPS.read(saved.step))


def _options_if_built_in(world: World, options: dict[str, str]) -> dict[str, str] | None:
    """So that they can be changed again, as long as they still give this very world."""
    try:
        return (
            options
            if world.name in WORLDS and load_world(world.name, options).description == world.description
            else None
        )
    except InputError:
        return None


def command_line(setup: Setup, step: int = 0, for_anyone: bool = False) -> str | None:
    """What opens this setup, leaving out its driven moves and changes. None if only a file can."""
    world, usual = setup.world, setup.world.description
    recording = setup.recording
    if world.options is None or setup.init_policy or (recording and not recording.source):
        return None
    words = ["tdlab", "open", world.source or world.name, *world.hints]
    if recording:
        unnamed = isinstance(usual, Unmodelled) and not usual.environment
        words = [*(words[:2] if unnamed else words), "--from", recording.source]
        words += Hints(columns=recording.columns).words
    words += [word for key, value in world.options.items() for word in ("--set", f"{key}={value}")]
    words += [word for spec in setup.specs for word in ("-m", method_text(spec, world))]
    for flag, value, default in (
        ("--policy", str(setup.policy), usual.policy),
        ("--behaviour", str(setup.behaviour or ON_POLICY), usual.behaviour or ON_POLICY),
        ("--weighting", setup.weighting, "even"),
        ("--gamma", setup.gamma, usual.gamma),
        ("--seed", setup.seed, 0),
        ("--init", str(setup.init), str(read_init(world))),
        ("--max-steps", setup.max_steps or "none", world.max_steps or "none"),
        ("--steps", step, 0),
    ):
        words += [flag, spell(value)] if value != default else []
    return shell.command(words, for_anyone)
