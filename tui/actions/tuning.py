"""Changing parameters, by key or in the form."""

from collections.abc import Callable
from dataclasses import replace

from tdlab.errors import InputError
from tdlab.lab.setup import GAMMA, MAX_STEPS, SEED, WEIGHTING, Setup
from tdlab.lab.spec import Spec
from tdlab.learning.first_estimates import INIT, read_init
from tdlab.learning.parameters import ALPHA, LAMBDA, N
from tdlab.learning.policies import EPSILON
from tdlab.options import Option, Value, spell
from tdlab.tui.actions.fresh_start import confirm_fresh_start
from tdlab.tui.asking import Field
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.session import Session

_TENTHS = tuple(tenths / 10 for tenths in range(1, 10))
LADDERS: dict[Option, tuple[float, ...]] = {
    ALPHA: (0.0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *_TENTHS, 1.0),
    LAMBDA: (0.0, *_TENTHS, 0.95, 0.99, 1.0),
    N: (1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 128, 256, 512, 1024),
    GAMMA: (0.0, *_TENTHS, 0.95, 0.99, 0.999, 1.0),
    EPSILON: (0.0, 0.01, 0.02, 0.05, *_TENTHS, 1.0),
}

TUNED = {option.name: option for option in LADDERS}


def _next(option: Option, value: Value, up: bool) -> Value:
    if isinstance(value, str):  # 1/n is not on the ladder
        return option.default
    rungs = [rung for rung in LADDERS[option] if (rung > value if up else rung < value)]
    return (min(rungs) if up else max(rungs)) if rungs else value


def nudge(session: Session, name: str, up: bool, then: Callable[[], None] | None = None) -> None:
    """One rung up or down, for the focused panel or for all that have the parameter."""
    option, lab, options, now = TUNED[name], session.lab, session.options, session.lab.now
    panels = range(len(now.specs)) if options.focus is None else [options.focus]
    edits: list[tuple[int | None, str, Value]] = []
    shown: list[Value] = []
    if option is GAMMA:
        shown.append(_next(option, now.gamma, up))
        edits.append((None, "gamma", shown[-1]))
    if option is EPSILON and not all(now.specs[panel].method.purpose.chooses_actions for panel in panels):
        if now.policy.name == "uniform":
            raise InputError(
                "The uniform policy is already all random, so ε changes nothing. Press o for another."
            )
        shown.append(_next(option, now.policy.epsilon, up))
        edits.append((None, "policy", str(replace(now.policy, epsilon=float(shown[-1])))))
    for panel in panels:
        if option.name in (settings := now.specs[panel].settings):
            shown.append(_next(option, settings[option.name], up))
            edits.append((panel, option.name, shown[-1]))
    if not edits:
        who = "No panel here has" if options.focus is None else f"{session.lead.method.title} has no"
        raise InputError(f"{who} {option.symbol}. Press m for a method that does, or 0 to tune all panels.")
    values = ", ".join(dict.fromkeys(map(setting, shown)))
    replayed = (
        "replayed from the start"
        if edits[0][1] == "policy" or option is GAMMA
        else "the same experience, replayed"
    )
    effect = f": {'from now on' if options.from_now else replayed}" if lab.steps else ""
    session.change(_edited(session, lab.setup, edits), f"{option.symbol}={values}{effect}", then)


def turn_dial(session: Session, name: str, up: bool) -> bool:
    """λ or n, for a view that needs one whether or not the panels in question have it."""
    options, specs = session.options, session.lab.now.specs
    owners = [panel for panel, spec in enumerate(specs) if name in spec.settings]
    if name not in options.fallbacks or (owners and options.focus in (None, *owners)):
        return False
    options.set_fallback(name, _next(TUNED[name], session.parameter(name), up))
    session.lab.adopt(
        _edited(session, session.lab.setup, [(panel, name, options.fallbacks[name]) for panel in owners])
    )
    return True


def toggle_from_now(session: Session) -> None:
    session.options.apply_changes_from_now(not session.options.from_now)
    session.tell(
        "Changes now apply from this step on, and keep what has been learned."
        if session.options.from_now
        else "Changes now replay the same experience from the start."
    )


def settings_form(session: Session) -> None:
    now = session.lab.now

    def field(name: str, option: Option, value: Value, owner: str = "") -> Field:
        label = f"{owner}{option.name} {option.symbol if option.symbol != option.name else ''}"
        return Field(name, label, spell(value), f"{option.meaning}: {option.allowed}")

    fields = [
        field(f"{panel} {option.name}", option, value, f"{panel + 1} {spec.method.title} ")
        for panel, spec in enumerate(now.specs)
        for option, value in _editable(spec, bool(now.behaviour))
    ]
    fields += [
        field("gamma", GAMMA, now.gamma),
        field("epsilon", EPSILON, now.policy.epsilon, "policy's "),
        field("seed", SEED, now.seed),
        field("init", INIT, str(now.init)),
        field("weighting", WEIGHTING, now.weighting, "error's "),
        field("max-steps", MAX_STEPS, now.max_steps or "none"),
    ]

    def apply(typed: dict[str, str]) -> None:
        edits: list[tuple[int | None, str, Value]] = []
        for name, text in ((f.name, typed[f.name]) for f in fields if typed[f.name] != f.value):
            if name == "epsilon":
                edits.append((None, "policy", str(replace(now.policy, epsilon=float(EPSILON.read(text))))))
            elif name == "gamma":
                edits.append((None, name, GAMMA.read(text)))
            elif " " in name:
                edits.append((int(name.split()[0]), name.split()[1], text))
        limit = MAX_STEPS.read(typed["max-steps"] or "none")
        setup = replace(
            session.lab.setup,
            seed=int(SEED.read(typed["seed"])),
            init=now.init if typed["init"] == str(now.init) else read_init(now.world, typed["init"]),
            weighting=str(WEIGHTING.read(typed["weighting"])),
            max_steps=None if limit == "none" else int(limit),
        )
        setup = _edited(session, setup, edits)
        if (setup.seed, setup.init, setup.max_steps) == (now.seed, now.init, now.max_steps):
            session.change(setup)
        else:
            confirm_fresh_start(session, "A new seed, init or max-steps", lambda: session.change(setup))

    session.dialogs.form("Settings", fields, apply)


def _editable(spec: Spec, off_policy: bool) -> list[tuple[Option, Value]]:
    """Its parameters, with the ratio wherever there is something to correct for."""
    unset = (
        option
        for option in spec.method.purpose.extra_options
        if option.name == "ratio" and "ratio" not in spec.settings
    )
    return [*spec.chosen, *((option, spec.ratio) for option in unset if off_policy)]


def _edited(session: Session, setup: Setup, edits: list[tuple[int | None, str, Value]]) -> Setup:
    for panel, name, value in edits:
        setup = session.lab.tuned(setup, {name: value}, panel, session.options.from_now)
    return setup
