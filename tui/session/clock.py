"""The passing of time: which part of a session has work to do next, and doing a slice of it."""

from time import perf_counter

from tdlab.tui.session.animation import MAX_ANIMATED_SPEED
from tdlab.tui.session.playback import SLICE
from tdlab.tui.session.session import END_OF_RECORDING, Session


def seconds_until_due(session: Session) -> float | None:
    """Return how long it is until `tick` has something to do, or None if the session is idle."""
    if session.lab.busy or session.jobs.current or session.calculations.unfinished:
        return 0.0
    parts = (session.playback, session.animation, session.autosave, session.modes.active, session.page)
    times = [part.due for part in parts if part.due is not None]
    return max(0.0, min(times) - perf_counter()) if times else None


def tick(session: Session) -> bool:
    """Do a slice of the most urgent work, and return whether the screen may need drawing again."""
    with session.guarded():
        return _do_most_urgent_work(session)
    return True  # An error has become a notice.


def _do_most_urgent_work(session: Session) -> bool:
    lab = session.lab
    playback = session.playback
    if _has_come(session.autosave.due):
        session.autosave.write()
    elif lab.busy:
        lab.work(SLICE)
        playback.slow_down()
    elif not playback.is_paused and lab.steps == lab.setup.last_step:
        playback.pause()
        session.tell(END_OF_RECORDING)
    elif _has_come(session.animation.due):
        session.animation.advance()
    elif session.jobs.current:
        return session.jobs.work(SLICE)
    elif _has_come(playback.due):
        playback.advance(lab)
        if playback.state == "playing" and playback.speed <= MAX_ANIMATED_SPEED:
            session.animate_step()
    elif calculation := session.calculations.unfinished:
        return calculation.work(SLICE)
    elif _has_come(session.modes.active.due):
        session.modes.active.tick()
    elif _has_come(session.page.due):
        session.page.tick()
    return True


def _has_come(time: float | None) -> bool:
    return time is not None and perf_counter() >= time
