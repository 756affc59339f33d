"""The pickers: method, world and policy."""

from collections.abc import Mapping
from dataclasses import replace

from tdlab.envs.catalogue import WORLDS
from tdlab.envs.loading import load_world
from tdlab.envs.world import World
from tdlab.errors import InputError, unknown
from tdlab.lab.lab import Lab
from tdlab.lab.setup import make_setup
from tdlab.learning.catalogue import METHODS, read_spec
from tdlab.learning.policies import frozen, policy_names
from tdlab.options import spell
from tdlab.tui.desk import Choice, Desk, Field
from tdlab.tui.pages.story import title
from tdlab.tui.view import MOST_PANELS


def pick_method(desk: Desk) -> None:
    """For the focused panel; with none in focus, ask which first."""
    learners = desk.lab.learners
    if desk.view.focus is not None or len(learners) == 1:
        _pick_method_for(desk, desk.lead_index)
        return
    panels = [Choice(str(i), f"{i + 1} {title(learner.spec)}") for i, learner in enumerate(learners)]
    if len(learners) < MOST_PANELS:
        panels.append(Choice(str(len(learners)), f"{len(learners) + 1} a new panel"))
    desk.dialogs.pick(
        "Change the method of which panel?", panels, lambda panel: _pick_method_for(desk, int(panel))
    )


def add_panel(desk: Desk) -> None:
    if len(desk.lab.learners) >= MOST_PANELS:
        raise InputError(f"The screen holds {MOST_PANELS} panels. Focus one and press D to remove it.")
    _pick_method_for(desk, len(desk.lab.learners))


def remove_panel(desk: Desk) -> None:
    focus = desk.view.focus
    desk.lab.set_method(len(desk.lab.learners) - 1 if focus is None else focus, None)
    desk.view.focus = None


def _pick_method_for(desk: Desk, panel: int) -> None:
    lab = desk.lab
    old = lab.now.specs[min(panel, len(lab.learners) - 1)]

    def choose(name: str) -> None:
        # The newcomer takes over the settings that it shares, so that the comparison is fair.
        kept = {key: value for key, value in old.settings.items() if value != "1/n" and key != "sweeps"}
        lab.adopt(lab.setup.with_learner(panel, read_spec(name, kept)))

    choices = [Choice(name, name, method.summary) for name, method in METHODS.items()]
    desk.dialogs.pick(f"Method for panel {panel + 1}", choices, choose, old.method.name, "or nstep:n=8")


def pick_world(desk: Desk) -> None:
    def chosen(name: str) -> None:
        if not desk.trusted and name not in WORLDS:
            raise unknown("world", name, WORLDS)
        enter(desk, world := load_world(name))
        desk.tell(world.note)

    choices = [Choice(name, name, row.summary) for name, row in WORLDS.items()]
    other = "or a Gymnasium id" if desk.trusted else ""
    desk.dialogs.pick("World", choices, chosen, desk.lab.world.name, other)


def world_options(desk: Desk) -> None:
    world = desk.lab.world
    if world.name not in WORLDS or world.options is None or world.source or desk.lab.setup.recording:
        raise InputError(f"{world.name} has no options here. Use --set when you open it, or E to edit a map.")
    values: Mapping[str, object] = world.options
    fields = [
        Field(o.name, o.name, str(values.get(o.name, spell(o.default))), f"{o.meaning}: {o.allowed}")
        for o in WORLDS[world.name].all_options
    ]

    def apply(typed: dict[str, str]) -> None:
        given = {
            o.name: typed[o.name] for o in WORLDS[world.name].all_options if typed[o.name] != spell(o.default)
        }
        enter(desk, load_world(world.name, given), keep_task=True)

    desk.dialogs.form(f"Options of {world.name}", fields, apply)


def enter(desk: Desk, world: World, keep_task: bool = False) -> None:
    """Start afresh in another world. The panels stay, unless it suggests other methods than this one did."""
    now = desk.lab.now
    suggested = world.description.methods != now.world.description.methods or any(
        (spec.method.plans and not world.modelled) or len(world.states) > spec.method.most_states
        for spec in now.specs
    )
    kept = keep_task and now.policy.name in policy_names(world)
    setup = make_setup(
        world,
        None if suggested and not keep_task else [str(spec) for spec in now.specs],
        seed=now.seed,
        policy=str(now.policy) if kept else None,
        gamma=now.gamma if keep_task else None,
        init=now.init if keep_task else None,
        max_steps=now.max_steps if keep_task else None,
    )
    desk.put(Lab(setup))


def pick_policy(desk: Desk) -> None:
    lab = desk.lab
    details = {"uniform": "every action equally likely", "optimal": "always the best action"}
    choices = [
        Choice(
            name,
            name,
            details.get(name, "this world's own" if name in lab.world.policies else f"always {name}"),
        )
        for name in policy_names(lab.world)
    ]
    epsilon = spell(lab.now.policy.epsilon or 0.2)
    if lab.world.modelled:
        soft = Choice(f"optimal:epsilon={epsilon}", "ε-greedy", f"optimal, but random with chance {epsilon}")
        choices.insert([choice.value for choice in choices].index("optimal") + 1, soft)

    def choose(policy: str) -> None:
        lab.tune(policy=policy, from_now=desk.view.from_now)

    desk.dialogs.pick("Policy to evaluate", choices, choose, str(lab.now.policy), "or right:epsilon=0.1")


def use_greedy(desk: Desk) -> None:
    """Make a learner's greedy policy the one that MC and TD evaluate."""
    lab = desk.lab
    learner = next((x for x in (desk.lead, *lab.learners) if x.method.control), None)
    if learner is None:
        raise InputError(
            "No panel here has a greedy policy. Press m for a control method, such as q-learning."
        )
    if lab.setup.recording:
        raise InputError("Recorded episodes cannot follow another policy.")
    policy = frozen(lab.world, learner.greedy)
    if lab.setup.all_control:
        desk.put(Lab(replace(lab.now, policy=policy, specs=(read_spec("mc"), read_spec("td0")))))
    else:
        desk.remember(lab.setup, lab.steps)
        lab.tune(policy=str(policy), from_now=desk.view.from_now)
    desk.view.layer = "values"
    desk.tell(
        f"Now evaluating the greedy policy of {learner.method.title}. X adds ε; ctrl+z goes back.",
        public=True,
    )
