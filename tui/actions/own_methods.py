"""Debugging a user's method: finding the first step at which it differs from its built-in twin."""

from collections.abc import Iterator

from tdlab.errors import InputError
from tdlab.lab.twins import HORIZON, first_parting, twin_of
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import SEARCHING


def has_own(session: Session) -> bool:
    """Return whether any panel runs a method that the user wrote, or replays their program."""
    return session.lab.setup.has_own_panel


def go_to_first_difference(session: Session) -> None:
    """Search for the first difference, in the focused panel if the user wrote it, or else in the first."""
    specs = session.lab.setup.specs
    candidates = (session.lead_index, *range(len(specs)))
    panel = next(index for index in candidates if not specs[index].method.is_built_in)
    twin_panel = twin_of(specs, panel)
    if twin_panel is None:
        title = specs[panel].method.title
        raise InputError(f"{title} has no twin. Press M to add the method that it should be.")
    session.start_job(SEARCHING, _search(session, panel, twin_panel))


def _search(session: Session, panel: int, twin_panel: int) -> Iterator[float]:
    """Go to the first step at which two panels differ, yielding the fraction of the search that is done."""
    lab = session.lab
    setup = lab.setup
    learner = lab.learners[panel]
    twin = lab.learners[twin_panel]
    step = 0
    for step, differs in first_parting(learner, twin):
        if session.lab.setup != setup:
            return  # The user has changed the lab meanwhile.
        if differs:
            session.record_for_undo()
            lab.go_to(step)
            session.options.clear_selection()
            session.tell(f"Step {step:,} is the first at which they part.", public=True)
            return
        yield step / max(HORIZON, lab.steps)
    agreement = f"{learner.method.title} agrees with {twin.method.title} for {step:,} steps."
    advice = "" if setup.program else " tdlab check tries other settings."
    session.tell(agreement + advice, public=True)
