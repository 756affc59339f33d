"""The form that has every setting of the lab."""

from dataclasses import replace

from tdlab.lab.setup import GAMMA, MAX_STEPS, SEED, WEIGHTING, Setup
from tdlab.lab.spec import Spec
from tdlab.learning.first_estimates import INIT, read_init
from tdlab.learning.policies import EPSILON
from tdlab.options import Option, Value, spell
from tdlab.tui.actions.fresh_start import confirm_fresh_start
from tdlab.tui.actions.tuning import Edit, policy_epsilon_edit, with_edits
from tdlab.tui.asking import Field
from tdlab.tui.session import Session


def edit_settings(session: Session) -> None:
    """Open a form with each panel's parameters, and then the settings that the panels share."""
    now = session.lab.now
    panel_fields = _panel_fields(now)
    shared_fields = _shared_fields(now)

    def apply(typed: dict[str, str]) -> None:
        changed = {
            field.name for field in (*panel_fields, *shared_fields) if typed[field.name] != field.value
        }
        edits = [
            edit._replace(value=typed[field.name])
            for field, edit in panel_fields.items()
            if field.name in changed
        ]
        if "gamma" in changed:
            edits.append(Edit("gamma", GAMMA.read(typed["gamma"])))
        if "epsilon" in changed:
            edits.append(policy_epsilon_edit(now, EPSILON.read(typed["epsilon"])))
        setup = with_edits(session, _with_run_settings(session.lab.setup, typed), edits)
        if (setup.seed, setup.init, setup.max_steps) == (now.seed, now.init, now.max_steps):
            session.change(setup)
        else:
            confirm_fresh_start(session, "A new seed, init or max-steps", lambda: session.change(setup))

    session.dialogs.form("Settings", [*panel_fields, *shared_fields], apply)


def _field(name: str, option: Option, value: Value, owner: str = "") -> Field:
    symbol = option.symbol if option.symbol != option.name else ""
    return Field(name, f"{owner}{option.name} {symbol}", spell(value), f"{option.meaning}: {option.allowed}")


def _panel_fields(setup: Setup) -> dict[Field, Edit]:
    """Return a field for each parameter of each panel, with the edit that would keep its present value."""
    fields = {}
    for panel, spec in enumerate(setup.specs):
        for option, value in _editable_parameters(spec, is_off_policy=bool(setup.behaviour)):
            field = _field(f"{panel} {option.name}", option, value, f"{panel + 1} {spec.method.title} ")
            fields[field] = Edit(option.name, value, panel)
    return fields


def _editable_parameters(spec: Spec, is_off_policy: bool) -> list[tuple[Option, Value]]:
    """Return a method's parameters, including its ratio if there is a behaviour policy to correct for."""
    parameters = list(spec.chosen)
    if is_off_policy and "ratio" not in spec.settings:
        extra_options = spec.method.purpose.extra_options
        parameters += [(option, spec.ratio) for option in extra_options if option.name == "ratio"]
    return parameters


def _shared_fields(setup: Setup) -> list[Field]:
    return [
        _field("gamma", GAMMA, setup.gamma),
        _field("epsilon", EPSILON, setup.policy.epsilon, "policy's "),
        _field("seed", SEED, setup.seed),
        _field("init", INIT, str(setup.init)),
        _field("weighting", WEIGHTING, setup.weighting, "error's "),
        _field("max-steps", MAX_STEPS, setup.max_steps or "none"),
    ]


def _with_run_settings(setup: Setup, typed: dict[str, str]) -> Setup:
    """Return a setup with the typed values of the settings that hold for a whole run."""
    max_steps = MAX_STEPS.read(typed["max-steps"] or "none")
    keeps_init = typed["init"] == str(setup.init)
    return replace(
        setup,
        seed=int(SEED.read(typed["seed"])),
        init=setup.init if keeps_init else read_init(setup.world, typed["init"]),
        weighting=str(WEIGHTING.read(typed["weighting"])),
        max_steps=None if max_steps == "none" else int(max_steps),
    )
