"""Passing a key, a paste, a click or the mouse wheel to the mode or the page that it is meant for."""

from collections.abc import Callable
from functools import partial

from tdlab.tui.actions import tuning
from tdlab.tui.bindings import Binding, find_key
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.keys import Timing
from tdlab.tui.questions import Guess
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import Delays

SYNONYMS = {"=": "+", "_": "-", "f1": "?"}
KEYS_THAT_NEVER_WAIT = ("escape", "q", "ctrl+c", "ctrl+q")
TUNING_KEY = "a"  # The mouse wheel tunes only when this key would not have to wait.


def must_wait(session: Session, name: str) -> bool:
    """Return whether this key has to wait for the job or the replay that is under way."""
    job = session.jobs.current
    if name in KEYS_THAT_NEVER_WAIT or not (job or session.lab.busy):
        return False
    delays = job.kind.delays if job else Delays.NO_KEYS
    if delays is Delays.ALL_KEYS:
        return True
    binding = find_key(session, SYNONYMS.get(name, name))
    if binding is None or binding.key.timing is Timing.AT_ONCE:
        return False
    if delays is Delays.LAB_KEYS:
        return True
    if binding.key.timing is Timing.RESTARTS_REPLAY:
        return session.lab.finishing
    return session.lab.busy


def visible_guess(session: Session) -> Guess | None:
    """Return the answer that typing would edit. A page such as the help covers the question."""
    return session.modes.guess if session.page.shows_mode else None


def paste(session: Session, text: str) -> None:
    """Paste into a guess, if one is being typed. Pasted text is never taken for keys."""
    if guess := visible_guess(session):
        guess.paste(text)


def press(session: Session, name: str) -> None:
    """Type the key into a guess if it belongs there, and otherwise carry out its action."""
    name = SYNONYMS.get(name, name)
    session.tell("")
    if session.modes.active.intercept(name):
        return
    guess = visible_guess(session)
    if guess and guess.takes(name):
        guess.type(name)
        return

    session.animation.stop()
    binding = find_key(session, name)
    if binding is not None:
        run_binding(session, binding, name)


def run_binding(session: Session, binding: Binding, name: str) -> None:
    """Carry out the action of the key with this name, once any temporary mode has made way for it."""
    if not binding.key.keeps_mode and not _end_temporary_modes(session):
        return
    if session.page.shows_mode:
        for mode in session.modes:
            mode.before_key(binding.key)
    with session.guarded():
        binding.key.actions[name](binding.owner)


def click(session: Session, canvas: Canvas, x: int, y: int) -> None:
    """Carry out whatever was drawn at this cell: a key, a parameter, an action of its own, or a state."""
    target = canvas.click_target_at(x, y)
    if target is None or target.key:
        press(session, target.key if target else "")
    elif target.parameter:
        act(session, partial(tuning.ask_for_parameter, session, target.parameter))
    elif target.action:
        act(session, target.action)
    elif (state := target.state_at(x, y)) >= 0:
        act(session, partial(session.page.click, state))


def scroll(session: Session, canvas: Canvas, x: int, y: int, by: int) -> None:
    """Nudge the parameter at this cell, or else scroll what is there. `by` is negative for scrolling up."""
    target = canvas.click_target_at(x, y)
    if target and target.scroll:
        target.scroll(by)
    elif target is None or target.parameter is None:
        session.page.scroll(by)
    elif not must_wait(session, TUNING_KEY):
        act(session, partial(tuning.nudge_parameter, session, target.parameter, up=by < 0))


def drag(session: Session, canvas: Canvas, x: int, y: int) -> None:
    """Tell the page which state the mouse is being dragged over, if any."""
    target = canvas.click_target_at(x, y)
    if target is None or target.states is None:
        return
    if (state := target.state_at(x, y)) >= 0:
        with session.guarded():
            session.page.drag(state)


def act(session: Session, action: Callable[[], object]) -> None:
    """Carry out an action that did not come from a key."""
    session.tell("")
    if _end_temporary_modes(session):
        with session.guarded():
            action()


def _end_temporary_modes(session: Session) -> bool:
    """End any prediction or slow step before an action. If the mode refuses, say why and return False."""
    if session.page.OVERLAY:  # Nothing that is done on an overlay affects the lab beneath it.
        return True
    if refusal := session.modes.active.refusal():
        session.tell(refusal)
        return False
    session.show_whole_step()
    return True
