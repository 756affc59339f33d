"""Moving through time: stepping, driving, playing, restarting and undoing."""

from typing import Literal

from tdlab.envs.world import DIRECTIONS
from tdlab.errors import InputError
from tdlab.tui.actions.reloading import reload_saved_files
from tdlab.tui.asking import Choice
from tdlab.tui.modes.predicting import move_and_show
from tdlab.tui.session import Session
from tdlab.tui.session.session import END_OF_RECORDING

SEED_COUNT = 2**32


def step(session: Session) -> None:
    move_and_show(session, session.lab.step)


def drive(session: Session, direction: str) -> None:
    """Move the agent in a direction. If its actions are not directions, ask which one to take."""
    actions = _available_actions(session)
    if direction in actions:
        _take_action(session, direction)
    elif set(actions) <= set(DIRECTIONS):
        raise InputError(f"The agent can only go {' or '.join(actions)} here.")
    else:
        pick_action(session)


def pick_action(session: Session) -> None:
    """Ask which action the agent should take, and take it."""
    title = f"Action in {session.lab.world.label(session.lead.state)}"
    choices = [Choice(action, action) for action in _available_actions(session)]
    session.dialogs.pick(title, choices, lambda action: _take_action(session, action))


def _available_actions(session: Session) -> list[str]:
    world = session.lab.world
    return [world.action_name(pair) for pair in session.lead.open_pairs(session.lead.state)]


def _take_action(session: Session, action: str) -> None:
    earlier_moves = session.lab.setup.moves
    move_and_show(session, lambda: session.lab.drive(action, lead=session.lead_index))
    if not set(earlier_moves) <= set(session.lab.setup.moves):
        session.tell("This is a new branch. ctrl+z brings back the moves driven before.")


def back(session: Session) -> None:
    session.playback.pause()
    if not session.lab.steps:
        session.tell("This is the start: there is no step to take back.")
    session.lab.back()


def finish_episode(session: Session) -> None:
    session.playback.pause()
    if session.lab.steps == session.lab.setup.last_step:
        raise InputError(END_OF_RECORDING)
    session.record_for_undo()
    session.lab.finish_episode(session.lead_index)


def toggle_playback(session: Session, state: Literal["playing", "fast"]) -> None:
    """Start or stop playing or fast-forwarding. Undo returns to the step at which it started."""
    if session.playback.is_paused:
        session.record_for_undo()
    session.playback.toggle(state)


def change_speed(session: Session, by: int) -> None:
    """Change the playing speed. The header shows it while playing, and otherwise a notice does."""
    playback = session.playback
    playback.change_speed(by)
    if playback.state != "playing":
        session.tell(f"The speed is {playback.speed:,}/s. p plays.")


def restart(session: Session, new_seed: bool = False) -> None:
    """Go back to step 0 with the present settings, and without any driven moves."""
    setup = session.lab.setup
    if new_seed and setup.program:
        raise InputError("These are the steps that the program took, so there is no other seed.")
    session.playback.pause()
    session.record_for_undo()
    if setup.moves:
        session.tell("Restarted without the driven moves. ctrl+z brings them back.")
    elif session.lab.steps and not new_seed:
        session.tell(f"Restarted. ctrl+z returns to step {session.lab.steps:,}.")
    session.lab.restart((setup.seed + 1) % SEED_COUNT if new_seed else setup.seed)


def undo(session: Session) -> None:
    """Bring back the lab from before the latest change or jump. The focus stays if the panels do."""
    earlier = session.history.latest_other_than(session.snapshot)
    if earlier is None:
        raise InputError("There is nothing to undo. It takes back any change of setup, a restart or a jump.")
    has_same_panel_count = len(earlier.setup.specs) == len(session.lab.learners)
    focus = session.options.focus if has_same_panel_count else None
    session.open(earlier.setup, earlier.step, undoable=False)
    session.history.drop_latest()
    session.options.focus_on(focus)
    session.pages.follow_setup()
    reload_saved_files(session)
