"""Debugging a method of one's own: finding where it parts from its twin."""

from collections.abc import Iterator

from tdlab.errors import InputError
from tdlab.lab.twins import HORIZON, first_parting, twin_of
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import SEARCHING


def has_own(session: Session) -> bool:
    return session.lab.setup.runs_python


def go_to_parting(session: Session) -> None:
    specs = session.lab.setup.specs
    own = [index for index in (session.lead_index, *range(len(specs))) if not specs[index].method.is_built_in]
    if (twin := twin_of(specs, own[0])) is None:
        raise InputError(
            f"{specs[own[0]].method.title} has no twin. Press M to add the method that it should be."
        )
    session.start_job(SEARCHING, _search(session, own[0], twin))


def _search(session: Session, own: int, twin: int) -> Iterator[float]:
    lab, setup, step = session.lab, session.lab.setup, 0
    ours, theirs = lab.learners[own], lab.learners[twin]
    for step, parted in first_parting(ours, theirs):
        if session.lab.setup != setup:
            return
        if parted:
            if step != lab.steps:
                session.history.record(setup, lab.steps)
            lab.go_to(step)
            session.options.clear_selection()
            session.tell(f"Step {step:,} is the first at which they part.", public=True)
            return
        yield step / max(HORIZON, lab.steps)
    agreed = f"{ours.method.title} agrees with {theirs.method.title} for {step:,} steps."
    session.tell(f"{agreed} tdlab check tries other settings.", public=True)
