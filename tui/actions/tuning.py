"""Changing one parameter: by its key, by the mouse wheel, or by typing a value for it."""

from dataclasses import replace
from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.lab.setup import GAMMA, Setup
from tdlab.learning.parameters import ALPHA, LAMBDA, N
from tdlab.learning.policies import EPSILON
from tdlab.options import Option, Value, spell
from tdlab.tui.asking import Field
from tdlab.tui.drawing.canvas import Parameter
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.session import Session

TENTHS = tuple(tenths / 10 for tenths in range(1, 10))
# A key or the mouse wheel moves a parameter to the next of these values.
PRESET_VALUES: dict[str, tuple[float, ...]] = {
    ALPHA.name: (0.0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *TENTHS, 1.0),
    LAMBDA.name: (0.0, *TENTHS, 0.95, 0.99, 1.0),
    N.name: (1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 128, 256, 512, 1024),
    GAMMA.name: (0.0, *TENTHS, 0.95, 0.99, 0.999, 1.0),
    EPSILON.name: (0.0, 0.01, 0.02, 0.05, *TENTHS, 1.0),
}
TUNED_BY_KEY = {option.name: option for option in (ALPHA, LAMBDA, N, GAMMA, EPSILON)}


class Edit(NamedTuple):
    """A new value for one setting."""

    name: str
    value: Value
    panel: int | None = None  # This is None for a setting that all the panels share.


def with_edits(session: Session, setup: Setup, edits: list[Edit]) -> Setup:
    """Return a setup with these edits made, from the start or from now on as the user has chosen."""
    for name, value, panel in edits:
        setup = session.lab.tuned(setup, {name: value}, panel, session.options.from_now)
    return setup


def policy_epsilon_edit(setup: Setup, epsilon: Value) -> Edit:
    """Return the edit that gives the evaluated policy this chance of a random action."""
    return Edit("policy", str(replace(setup.policy, epsilon=float(epsilon))))


def press_tuning_key(session: Session, option: Option, up: bool) -> None:
    """Raise or lower a parameter for the focused panel, or else for every panel that has it."""
    if session.page.tune(option.name, up):
        return
    if option is GAMMA:
        nudge_parameter(session, Parameter(GAMMA.name, None), up)
        return

    now = session.lab.now
    focus = session.options.focus
    panels = range(len(now.specs)) if focus is None else [focus]
    edits = []
    new_values = []
    if option is EPSILON and not all(now.specs[panel].method.purpose.chooses_actions for panel in panels):
        new_values.append(_next_policy_epsilon(now, up))
        edits.append(policy_epsilon_edit(now, new_values[-1]))
    for panel in panels:
        settings = now.specs[panel].settings
        if option.name in settings:
            new_values.append(_next_value(option, settings[option.name], up))
            edits.append(Edit(option.name, new_values[-1], panel))
    if not edits:
        who = "No panel here has" if focus is None else f"{session.lead.method.title} has no"
        raise InputError(f"{who} {option.symbol}. Press m for a method that does, or 0 to tune all panels.")
    _apply(session, option, new_values, edits)


def nudge_parameter(session: Session, parameter: Parameter, up: bool) -> None:
    """Raise or lower one panel's parameter, or γ, whichever panel is in focus."""
    option, value = _option_and_value(session, parameter)
    _set_parameter(session, parameter, _next_value(option, value, up))


def ask_for_parameter(session: Session, parameter: Parameter) -> None:
    """Open a form for one panel's parameter, or for γ."""
    option, value = _option_and_value(session, parameter)
    if parameter.panel is None:
        owner = "all panels"
    else:
        owner = f"panel {parameter.panel + 1}, {session.lab.now.specs[parameter.panel].method.title}"
    field = Field(option.name, option.symbol, spell(value), f"{option.meaning}: {option.allowed}")

    def apply(typed: dict[str, str]) -> None:
        _set_parameter(session, parameter, option.read(typed[option.name]))

    session.dialogs.form(f"{option.symbol} for {owner}", [field], apply)


def tune_fallback(session: Session, name: str, up: bool) -> bool:
    """Change the λ or n of a view that needs one, and return True, unless a panel in focus has its own."""
    options = session.options
    owners = [panel for panel, spec in enumerate(session.lab.now.specs) if name in spec.settings]
    if name not in options.fallbacks or (owners and options.focus in (None, *owners)):
        return False
    option = TUNED_BY_KEY[name]
    value = _next_value(option, session.parameter(name), up)
    options.set_fallback(name, value)
    if owners:
        _apply(session, option, [value], [Edit(name, value, panel) for panel in owners])
    return True


def toggle_from_now(session: Session) -> None:
    """Switch between changes that replay from the start and changes that apply from this step on."""
    session.options.apply_changes_from_now(not session.options.from_now)
    if session.options.from_now:
        session.tell("Changes now apply from this step on, and keep what has been learned.")
    else:
        session.tell("Changes now replay the same experience from the start.")


def _option_and_value(session: Session, parameter: Parameter) -> tuple[Option, Value]:
    now = session.lab.now
    if parameter.panel is None:
        return GAMMA, now.gamma
    chosen = now.specs[parameter.panel].chosen
    return next((option, value) for option, value in chosen if option.name == parameter.name)


def _set_parameter(session: Session, parameter: Parameter, value: Value) -> None:
    option, _ = _option_and_value(session, parameter)
    _apply(session, option, [value], [Edit(parameter.name, value, parameter.panel)])


def _next_value(option: Option, value: Value, up: bool) -> Value:
    """Return the nearest preset value above or below this one, or the same value if there is none."""
    if isinstance(value, str):  # A step size of 1/n has no place among the numbers.
        return option.default
    presets = PRESET_VALUES.get(option.name) or PRESET_VALUES[N.name if option.whole else ALPHA.name]
    if up:
        return min((preset for preset in presets if preset > value), default=value)
    return max((preset for preset in presets if preset < value), default=value)


def _next_policy_epsilon(setup: Setup, up: bool) -> Value:
    if setup.policy.name == "uniform":
        raise InputError(
            "The uniform policy is already all random, so ε changes nothing. Press o for another."
        )
    return _next_value(EPSILON, setup.policy.epsilon, up)


def _apply(session: Session, option: Option, new_values: list[Value], edits: list[Edit]) -> None:
    """Make the edits, and then say which panels have which new values."""
    lab = session.lab
    setup = with_edits(session, lab.setup, edits)
    values = ", ".join(dict.fromkeys(map(setting, new_values)))
    notice = f"{option.symbol}={values} for {_name_panels(edits, len(setup.specs))}"
    if lab.steps:
        notice += ", from now on" if session.options.from_now else ", replayed"
    if setup != lab.setup:
        notice += ". ctrl+z undoes it."
    session.change(setup, notice)


def _name_panels(edits: list[Edit], panel_count: int) -> str:
    """Return the panels that some edits affect, as in "all panels" or "panels 1 and 3"."""
    numbers = [str(edit.panel + 1) for edit in edits if edit.panel is not None]
    is_shared = len(numbers) < len(edits)
    if is_shared or len(numbers) == panel_count > 1:
        return "all panels"
    *others, last = numbers
    return f"panels {', '.join(others)} and {last}" if others else f"panel {last}"
