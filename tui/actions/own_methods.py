"""Debugging a method of one's own: finding where it parts from its twin, and following its file."""

import os
from collections.abc import Iterator
from contextlib import suppress

from tdlab.errors import InputError
from tdlab.lab.twins import HORIZON, first_parting, twin_of
from tdlab.methods import read_spec
from tdlab.tui.actions.moving import SEARCHING
from tdlab.tui.session import SOLVING, Session


def has_own(session: Session) -> bool:
    return any(spec.method.function for spec in session.lab.setup.specs)


def go_to_parting(session: Session) -> None:
    specs = session.lab.setup.specs
    own = [index for index in (session.lead_index, *range(len(specs))) if specs[index].method.function]
    if (twin := twin_of(specs, own[0])) is None:
        raise InputError(
            f"{specs[own[0]].method.title} has no twin. Press M to add the method that it should be."
        )
    session.begin(SEARCHING, _search(session, own[0], twin))


def _search(session: Session, own: int, twin: int) -> Iterator[float]:
    lab, setup, step = session.lab, session.lab.setup, 0
    ours, theirs = lab.learners[own], lab.learners[twin]
    for step, parted in first_parting(ours, theirs):
        if session.lab.setup != setup:
            return
        if parted:
            if step != lab.steps:
                session.remember(setup, lab.steps)
            lab.go_to(step)
            session.look.focus = session.look.selected = None
            session.tell(f"Step {step:,} is the first at which they part.", public=True)
            return
        yield step / max(HORIZON, lab.steps)
    agreed = f"{ours.method.title} agrees with {theirs.method.title} for {step:,} steps."
    session.tell(f"{agreed} tdlab check tries other settings.", public=True)


def follow_files(session: Session) -> bool:
    """Load again each file that has been saved since it was last looked at. Returns whether any had."""
    if session.job and session.job.label == SOLVING:  # it would put the old code back
        return False
    saved = False
    for index, spec in enumerate(session.lab.setup.specs):
        name = spec.method.name
        if not (session.trusted and spec.method.function and spec.method.function.text):
            continue
        with suppress(OSError):  # an editor may remove it for a moment
            facts = os.stat(name)
            stamp = facts.st_mtime_ns, facts.st_size
            if session.stamps.setdefault((index, name), stamp) != stamp and facts.st_size:
                session.stamps[index, name], saved = stamp, True
                with session.guarded():
                    _reload(session, index)
    return saved


def _reload(session: Session, index: int) -> None:
    lab = session.lab
    old = lab.setup.specs[index]
    try:
        new = read_spec(old.method.name, old.settings, may_run=True)
    except InputError as error:
        raise InputError(f"{error} The panel keeps the last version that worked.") from error
    session.unmask()
    lab.adopt(lab.setup.with_method(index, new))
    session.tell(f"{new.method.title} was saved, so it has been loaded again and replayed.")
