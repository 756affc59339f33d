"""Choosing a panel's method or features, and adding or removing a panel."""

from collections.abc import Callable
from functools import partial

from tdlab.errors import InputError, unknown
from tdlab.lab.spec import Spec, read_spec
from tdlab.lab.step_sizes import STEP_SIZES
from tdlab.learning.parameters import FEATURES
from tdlab.methods import METHODS
from tdlab.options import Value, assignments
from tdlab.tui.actions.fresh_start import confirm_fresh_start
from tdlab.tui.asking import Choice
from tdlab.tui.catalogue import method_choices
from tdlab.tui.session import Session
from tdlab.tui.session.options import MAX_PANELS
from tdlab.tui.wording import title
lazy from tdlab.user_methods.loading import METHOD_FILE

FEATURE_SETTINGS = tuple(option.name for option in FEATURES)
# These settings mean different things to different methods, so a new method does not simply inherit them.
METHOD_SPECIFIC_SETTINGS = ("sweeps", "beta", "ratio", *FEATURE_SETTINGS)
# The number of features that is offered for each side of the map stays in this range.
MIN_FEATURES_PER_SIDE = 2
MAX_FEATURES_PER_SIDE = 10


def _with_panel(session: Session, question: str, then: Callable[[int], None], may_add: bool = False) -> None:
    """Call `then` with the index of the focused or only panel, or else ask the question to get one."""
    learners = session.lab.learners
    if session.options.focus is not None or len(learners) == 1:
        then(session.lead_index)
        return
    choices = [
        Choice(str(index), f"panel {index + 1}", f"now {title(learner.spec)}", name=str(index + 1))
        for index, learner in enumerate(learners)
    ]
    if may_add and len(learners) < MAX_PANELS:
        number = len(learners) + 1
        choices.append(Choice(str(len(learners)), f"panel {number}", "add a new panel", name=str(number)))
    session.dialogs.pick(question, choices, lambda index: then(int(index)))


def pick_method(session: Session) -> None:
    _with_panel(
        session, "Change the method of which panel?", partial(_pick_method_for, session), may_add=True
    )


def use_method(session: Session, name: str) -> None:
    """Give a panel the built-in method with this name, asking which panel if that is not clear."""
    question = f"Use {METHODS[name].title} in which panel?"
    _with_panel(session, question, lambda panel: _set_method(session, panel, name), may_add=True)


def add_panel(session: Session) -> None:
    if len(session.lab.learners) >= MAX_PANELS:
        raise InputError(f"The screen holds {MAX_PANELS} panels. Focus one and press D to remove it.")
    _pick_method_for(session, len(session.lab.learners))


def remove_panel(session: Session) -> None:
    """Remove the focused panel, or else the last one."""
    focus = session.options.focus
    session.lab.set_method(len(session.lab.learners) - 1 if focus is None else focus, None)
    session.options.focus_on(None)


def _spec_to_inherit_from(session: Session, panel: int) -> Spec:
    """Return the panel's method and settings, or the last panel's if this panel is a new one."""
    specs = session.lab.now.specs
    return specs[min(panel, len(specs) - 1)]


def _pick_method_for(session: Session, panel: int) -> None:
    session.dialogs.pick(
        f"Choose a method for panel {panel + 1}",
        method_choices(),
        partial(_set_method, session, panel),
        current=_spec_to_inherit_from(session, panel).method.name,
        free_text_hint="or nstep:n=8, or mine.py" if session.trusted else "or nstep:n=8",
    )


def _set_method(session: Session, panel: int, text: str) -> None:
    """Give a panel the method that `text` specifies, such as "td0", "nstep:n=8" or "mine.py".

    The new method keeps the settings that it shares with the old one, so that comparing them is fair.
    """
    if METHOD_FILE.fullmatch(text) and not session.trusted:
        raise unknown("method", text, METHODS)
    lab = session.lab
    old = _spec_to_inherit_from(session, panel)
    spec = read_spec(text, _inheritable_settings(old), lab.world, may_run=session.trusted)
    if "features" in old.settings and spec.accepts("features") and "features" not in text:
        features = {name: old.settings[name] for name in FEATURE_SETTINGS if name in old.settings}
        spec = spec.with_settings(features)
    if old.ratio == "off" and spec.ratio and "ratio" not in text:
        spec = spec.with_settings({"ratio": "off"})
    session.change(lab.setup.with_learner(panel, spec))


def _inheritable_settings(spec: Spec) -> dict[str, Value]:
    """Return the settings that any other method may take over. A default step size is not one of them."""
    default_step_sizes = set(STEP_SIZES) - spec.named_by_user
    return {
        name: value
        for name, value in spec.settings.items()
        if value != "1/n" and name not in METHOD_SPECIFIC_SETTINGS and name not in default_step_sizes
    }


def pick_features(session: Session) -> None:
    _with_panel(session, "Change the features of which panel?", partial(_pick_features_for, session))


def _pick_features_for(session: Session, panel: int) -> None:
    lab = session.lab
    spec = lab.now.specs[panel]
    spec.with_settings({"features": "table"})  # This raises an InputError if the method cannot have features.

    def set_features(text: str) -> None:
        kind, _, options = text.partition(",")
        settings: dict[str, Value] = {"features": kind, **assignments(options.split(","))}
        if spec.settings.get("ratio") == "weighted" and kind != "table":
            settings["ratio"] = "ordinary"
        setup = lab.tuned(lab.setup, settings, panel, from_now=False)
        confirm_fresh_start(session, "A change of features", lambda: lab.adopt(setup))

    longest_side = max(lab.world.layout.cells.shape[1:])
    default_count = max(MIN_FEATURES_PER_SIDE, min(MAX_FEATURES_PER_SIDE, longest_side // 2))
    count = spec.settings.get("count", default_count)
    choices = {"table": Choice("table", "table", "an estimate for each state")}
    if lab.world.features is not None:
        choices["own"] = Choice("own", "own", "this world's own features")
    for kind, detail in (
        ("groups", f"neighbours share a weight: {count} groups a side"),
        ("tiles", "layers of groups, each shifted a little"),
        ("fourier", f"{count} cosines a side: every update reaches all states"),
    ):
        choices[kind] = Choice(f"{kind},count={count}", kind, detail)
    session.dialogs.pick(
        f"Choose features for panel {panel + 1}",
        list(choices.values()),
        set_features,
        current=choices[spec.features].value,
        free_text_hint="or groups,count=5",
    )
