"""The pickers: method, world and policy."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from tdlab.envs.catalogue import TOPICS, WORLDS
from tdlab.envs.loading import load_world
from tdlab.envs.world import World
from tdlab.errors import InputError, unknown
from tdlab.lab.lab import Lab
from tdlab.lab.setup import ON_POLICY, Setup, make_setup
from tdlab.lab.spec import read_spec
from tdlab.lab.step_sizes import STEP_SIZES
from tdlab.learning.parameters import FEATURES
from tdlab.learning.policies import frozen, policy_names
from tdlab.methods import METHODS
from tdlab.options import Value, assignments, read_options, spell
from tdlab.tui.actions.fresh_start import confirm_fresh_start
from tdlab.tui.asking import Choice, Field
from tdlab.tui.session import Session
from tdlab.tui.session.options import MAX_PANELS
from tdlab.tui.wording import policy_words, title
lazy from tdlab.user_methods.loading import METHOD_FILE

OWN_SETTINGS = (
    "sweeps",
    "beta",
    "ratio",
    *(option.name for option in FEATURES),
)  # these mean other things elsewhere


def _for_a_panel(
    session: Session, question: str, then: Callable[[Session, int], None], may_add: bool = False
) -> None:
    """The focused one; with none in focus, ask which first."""
    learners = session.lab.learners
    if session.options.focus is not None or len(learners) == 1:
        then(session, session.lead_index)
        return
    panels = [Choice(str(i), f"{i + 1} {title(learner.spec)}") for i, learner in enumerate(learners)]
    if may_add and len(learners) < MAX_PANELS:
        panels.append(Choice(str(len(learners)), f"{len(learners) + 1} a new panel"))
    session.dialogs.pick(question, panels, lambda panel: then(session, int(panel)))


def pick_method(session: Session) -> None:
    _for_a_panel(session, "Change the method of which panel?", _pick_method_for, may_add=True)


def add_panel(session: Session) -> None:
    if len(session.lab.learners) >= MAX_PANELS:
        raise InputError(f"The screen holds {MAX_PANELS} panels. Focus one and press D to remove it.")
    _pick_method_for(session, len(session.lab.learners))


def remove_panel(session: Session) -> None:
    focus = session.options.focus
    session.lab.set_method(len(session.lab.learners) - 1 if focus is None else focus, None)
    session.options.focus_on(None)


def _pick_method_for(session: Session, panel: int) -> None:
    lab = session.lab
    old = lab.now.specs[min(panel, len(lab.learners) - 1)]

    def choose(name: str) -> None:
        # The newcomer takes over the settings that it shares, so that the comparison is fair.
        kept = {
            key: value for key, value in old.settings.items() if value != "1/n" and key not in OWN_SETTINGS
        }
        for step_size in set(STEP_SIZES) - old.named_by_user:
            kept.pop(step_size, None)  # It was only a default, and the newcomer has its own.
        if METHOD_FILE.fullmatch(name) and not session.trusted:
            raise unknown("method", name, METHODS)
        spec = read_spec(name, kept, lab.world, may_run=session.trusted)
        if "features" in old.settings and spec.accepts("features") and "features" not in name:
            spec = spec.with_settings(
                {o.name: old.settings[o.name] for o in FEATURES if o.name in old.settings}
            )
        if old.ratio == "off" and spec.ratio and "ratio" not in name:
            spec = spec.with_settings({"ratio": "off"})
        session.change(lab.setup.with_learner(panel, spec))

    other = "or nstep:n=8, or mine.py" if session.trusted else "or nstep:n=8"
    choices = [Choice(name, name, method.summary, topic=method.topic) for name, method in METHODS.items()]
    session.dialogs.pick(f"Method for panel {panel + 1}", choices, choose, old.method.name, other)


def pick_world(session: Session) -> None:
    def chosen(name: str) -> None:
        if not session.trusted and name not in WORLDS:
            raise unknown("world", name, WORLDS)
        enter(session, partial(load_world, name))

    choices = [
        Choice(name, name, WORLDS[name].summary, topic=topic)
        for topic, names in TOPICS.items()
        for name in names
    ]
    other = "or a Gymnasium id" if session.trusted else ""
    session.dialogs.pick("World", choices, chosen, session.lab.world.name, other)


def world_options(session: Session) -> None:
    world = session.lab.world
    if world.name not in WORLDS or world.options is None or world.source or session.lab.setup.recording:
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
        read_options(world.name, WORLDS[world.name].all_options, given)  # while the form can still say so
        load = partial(load_world, world.name, given)
        confirm_fresh_start(session, "A changed world", lambda: enter(session, load, keep_task=True))

    session.dialogs.form(f"Options of {world.name}", fields, apply)


def enter(session: Session, load: Callable[[], World], keep_task: bool = False) -> None:
    """Start afresh in another world, whose size is not known until it is loaded."""
    now = session.lab.now

    def start(setup: Setup) -> None:
        session.open(setup)
        session.tell(setup.world.note)

    session.solve(lambda: _moved(now, load(), keep_task).solved(), start, is_slow=True)


def _moved(now: Setup, world: World, keep_task: bool) -> Setup:
    """The panels stay, unless the world suggests other methods than the last one did."""
    suggested = world.description.methods != now.world.description.methods or any(
        (spec.method.schedule.uses_model and not world.has_model)
        or len(world.states) > spec.method.rule.max_states
        or (spec.features == "own" and world.features is None)
        for spec in now.specs
    )
    kept = keep_task and now.policy.name in policy_names(world)
    return make_setup(
        world,
        None
        if suggested and not (keep_task or now.runs_python)
        else [spec.in_world(world) for spec in now.specs],
        seed=now.seed,
        policy=str(now.policy) if kept else None,
        behaviour=str(now.behaviour or ON_POLICY) if kept else None,
        weighting=now.weighting,
        gamma=now.gamma if keep_task else None,
        init=now.init.within(world) if keep_task else None,
        max_steps=now.max_steps if keep_task else None,
    )


def _policies(lab: Lab) -> list[Choice]:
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
    if lab.world.has_model:
        soft = Choice(f"optimal:epsilon={epsilon}", "ε-greedy", f"optimal, but random with chance {epsilon}")
        choices.insert([choice.value for choice in choices].index("optimal") + 1, soft)
    return choices


def pick_policy(session: Session) -> None:
    lab = session.lab

    def choose(policy: str) -> None:
        session.change(lab.tuned(lab.setup, {"policy": policy}, None, session.options.from_now))

    session.dialogs.pick(
        "Policy to evaluate", _policies(lab), choose, str(lab.now.policy), "or right:epsilon=0.1"
    )


def pick_behaviour(session: Session) -> None:
    lab = session.lab

    def choose(behaviour: str) -> None:
        setup, told = lab.tuned(lab.setup, {"behaviour": behaviour}, None, session.options.from_now), ""
        if followed := setup.at(lab.steps).behaviour:
            b, pi = policy_words(followed), policy_words(lab.now.policy)
            told = f"The agent follows {b}; the panels learn {pi}. ρ corrects for that, and s turns it off."
        session.change(setup, told)

    choices = [Choice(ON_POLICY, ON_POLICY, "follow the policy that is evaluated"), *_policies(lab)]
    current = str(lab.now.behaviour or ON_POLICY)
    session.dialogs.pick("Policy for the agent to follow", choices, choose, current, "or right:epsilon=0.5")


def pick_features(session: Session) -> None:
    _for_a_panel(session, "Features for which panel?", _pick_features_for)


def _pick_features_for(session: Session, panel: int) -> None:
    lab = session.lab
    spec, side = lab.now.specs[panel], max(lab.world.layout.cells.shape[1:])
    count = spec.settings.get("count", max(2, min(10, side // 2)))
    spec.with_settings({"features": "table"})  # which refuses a method that cannot have any

    def choose(text: str) -> None:
        kind, _, rest = text.partition(",")
        settings: dict[str, Value] = {"features": kind, **assignments(rest.split(","))}
        if spec.settings.get("ratio") == "weighted" and kind != "table":
            settings["ratio"] = "ordinary"
        setup = lab.tuned(lab.setup, settings, panel, from_now=False)
        confirm_fresh_start(session, "A change of features", lambda: lab.adopt(setup))

    choices = [
        Choice("table", "table", "an estimate for each state"),
        *([Choice("own", "own", "this world's own features")] if lab.world.features is not None else []),
        Choice(f"groups,count={count}", "groups", f"neighbours share a weight: {count} groups a side"),
        Choice(f"tiles,count={count}", "tiles", "layers of groups, each shifted a little"),
        Choice(
            f"fourier,count={count}", "fourier", f"{count} cosines a side: every update reaches all states"
        ),
    ]
    current = next(choice.value for choice in choices if choice.label == spec.features)
    session.dialogs.pick(f"Features for panel {panel + 1}", choices, choose, current, "or groups,count=5")


def use_greedy(session: Session) -> None:
    """Make a learner's greedy policy the one that MC and TD evaluate."""
    lab = session.lab
    learner = next((x for x in (session.lead, *lab.learners) if x.method.purpose.chooses_actions), None)
    if learner is None:
        raise InputError(
            "No panel here has a greedy policy. Press m for a control method, such as q-learning."
        )
    if lab.setup.recording:
        raise InputError("Recorded episodes cannot follow another policy.")
    policy = frozen(lab.world, learner.greedy)
    if lab.setup.all_control:
        session.open(replace(lab.now, policy=policy, specs=(read_spec("mc"), read_spec("td0"))))
    else:
        session.record_for_undo()
        lab.tune(policy=str(policy), from_now=session.options.from_now)
    session.tell(
        f"Now evaluating the greedy policy of {learner.method.title}. X adds ε; ctrl+z goes back.",
        public=True,
    )
