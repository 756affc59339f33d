"""Choosing a world, or changing its options."""

from collections.abc import Callable, Mapping
from functools import partial

from tdlab.envs.catalogue import WORLDS
from tdlab.envs.loading import load_world
from tdlab.envs.world import World
from tdlab.errors import InputError, unknown
from tdlab.lab.setup import ON_POLICY, Setup, make_setup
from tdlab.lab.spec import Spec
from tdlab.learning.policies import policy_names
from tdlab.learning.recorded_program import RecordedTable
from tdlab.options import read_options, spell
from tdlab.tui.actions.fresh_start import confirm_fresh_start
from tdlab.tui.asking import Field
from tdlab.tui.catalogue import world_choices
from tdlab.tui.session import Session


def pick_world(session: Session) -> None:
    session.dialogs.pick(
        "Choose a world",
        world_choices(),
        partial(open_world, session),
        current=session.lab.world.name,
        free_text_hint="or a Gymnasium id" if session.trusted else "",
    )


def open_world(session: Session, name: str) -> None:
    """Start afresh in a built-in world or, for a trusted user, in a file's world or a Gymnasium one."""
    if not session.trusted and name not in WORLDS:
        raise unknown("world", name, WORLDS)
    _start_in_world(session, partial(load_world, name))


def world_options(session: Session) -> None:
    """Ask for the options of the present built-in world, and then start afresh with them."""
    world = session.lab.world
    if world.name not in WORLDS or world.options is None or world.source or session.lab.setup.recording:
        raise InputError(f"{world.name} has no options here. Use --set when you open it, or E to edit a map.")
    options = WORLDS[world.name].all_options
    defaults = {option.name: spell(option.default) for option in options}
    values: Mapping[str, object] = {**defaults, **world.options}

    def apply(typed: dict[str, str]) -> None:
        changed = {name: typed[name] for name, default in defaults.items() if typed[name] != default}
        read_options(world.name, options, changed)  # Check them now, while the form can show a mistake.
        load = partial(load_world, world.name, changed)
        confirm_fresh_start(
            session, "A changed world", lambda: _start_in_world(session, load, keep_task=True)
        )

    fields = [
        Field(option.name, option.name, str(values[option.name]), f"{option.meaning}: {option.allowed}")
        for option in options
    ]
    session.dialogs.form(f"Options of {world.name}", fields, apply)


def _start_in_world(session: Session, load: Callable[[], World], keep_task: bool = False) -> None:
    """Load a world and start afresh in it. A thread does the work, since the world may prove large."""
    old = session.lab.now

    def start(setup: Setup) -> None:
        session.open(setup)
        session.tell(setup.world.note)

    session.solve(lambda: _setup_in_world(old, load(), keep_task).solved(), start, is_slow=True)


def _setup_in_world(old: Setup, world: World, keep_task: bool) -> Setup:
    """Return a setup like the old one, in another world.

    The panels stay, unless the new world suggests other methods or cannot run these. With `keep_task`, so do
    the policies, the discount, the initial values and the limit on an episode's length.
    """
    suggests_other_methods = world.description.methods != old.world.description.methods
    methods_suit_world = not suggests_other_methods and all(_can_run(spec, world) for spec in old.specs)
    keeps_panels = keep_task or old.runs_python or methods_suit_world
    keeps_policies = keep_task and old.policy.name in policy_names(world)
    return make_setup(
        world,
        [spec.in_world(world) for spec in old.specs] if keeps_panels else None,
        seed=old.seed,
        policy=str(old.policy) if keeps_policies else None,
        behaviour=str(old.behaviour or ON_POLICY) if keeps_policies else None,
        weighting=old.weighting,
        gamma=old.gamma if keep_task else None,
        init=old.init.within(world) if keep_task else None,
        max_steps=old.max_steps if keep_task else None,
    )


def _can_run(spec: Spec, world: World) -> bool:
    lacks_model = spec.method.schedule.uses_model and not world.has_model
    lacks_features = spec.features == "own" and world.features is None
    is_too_large = len(world.states) > spec.method.rule.max_states
    is_recorded = isinstance(spec.method, RecordedTable)
    return not (lacks_model or lacks_features or is_too_large or is_recorded)
