"""Asking the class. A poll's answer is known before anyone votes, and is shown only when it is revealed."""

import math
from collections.abc import Iterator

import numpy as np

from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.options import Option
from tdlab.tui.actions import lessons
from tdlab.tui.actions.predicting import TOO_SMALL, advance
from tdlab.tui.asking import Choice, Field
from tdlab.tui.panel_names import panel_names
from tdlab.tui.questions import Question
from tdlab.tui.room import Poll
from tdlab.tui.session import Session
from tdlab.tui.wording import title
from tdlab.words import plural
lazy from tdlab.lessons.script import MAX_CHOICES
lazy from tdlab.lessons.staging import answer_to, catch_up

PREPARING = "finding the answer"
STILL_REPLAYING = "The lab is still replaying. Ask when it has caught up."
EPISODES_ON, STEPS_ON = 100, 10_000


def _open(session: Session, question: Question, step: int | None = None, in_lesson: bool = False) -> None:
    room, lab = session.room, session.lab
    assert room
    room.poll = Poll(len(room.polls) + 1, question, lab.setup, lab.steps if step is None else step, in_lesson)
    room.polls.append(room.poll)


def ask(session: Session) -> None:
    """The lesson's question if there is one, or else the next value."""
    assert session.room
    if session.room.open_poll:
        return
    if session.question and not session.guessing.question:
        session.unmask()
        session.begin(PREPARING, _ask_page(session, session.question))
    else:
        _open(session, _hidden_step(session))


def _ask_page(session: Session, question: Question) -> Iterator[float]:
    course = session.course
    assert course
    page = course.page
    answer = yield from answer_to(course.lesson, page, *course.stages[page], session.lab.engine)
    if session.course is course and course.page == page and not session.off_script:
        _open(session, question._replace(answer=answer), in_lesson=True)


def _hidden_step(session: Session) -> Question:
    """About the step that is hidden; if there is none, take one."""
    was_replaying = session.lab.busy
    if not session.guessing.before:
        session.pop(down_to=1)
        advance(session, session.lab.step, hide=True)
    if not session.guessing.question:
        raise InputError(STILL_REPLAYING if was_replaying else TOO_SMALL)
    return session.guessing.question


def pick_question(session: Session) -> None:
    def chosen(kind: str) -> None:
        session.unmask()
        {"state": _ask_which_state, "method": _ask_which_method, "own": _ask_own}[kind](session)

    choices = [
        Choice("state", "which state", "does the next step change?"),
        Choice("method", "which method", "ends with the lowest error?"),
        Choice("own", "your own", "type a question and its choices"),
    ]
    session.dialogs.pick("Ask the class", choices, chosen)


def _ask_which_state(session: Session) -> None:
    panel = _hidden_step(session).panel
    learner, before, world = session.lab.learners[panel], session.guessing.before[panel], session.lab.world
    moved = ~((learner.q == before.q) | (np.isnan(learner.q) & np.isnan(before.q)))
    changed = np.unique(world.state_of[moved]).tolist()
    visits = learner.explain().visits
    recent = list(dict.fromkeys([visits[-1].landed, *(visit.state for visit in reversed(visits))]))
    likely = [
        *(changed if len(changed) == 1 else ()),
        *(state for state in recent if world.nonterminal[state]),
    ]
    states = sorted(list(dict.fromkeys(likely))[:4])
    several, none = len(states) + 1, len(states) + 2
    right = states.index(changed[0]) + 1 if len(changed) == 1 else several if changed else none
    choices = (*map(world.label, states), "more than one", "none")
    prompt = f"Which state's estimate does this step change, for {title(learner.spec, short=True)}?"
    session.guessing.question = Question(prompt, right, panel=panel, choices=choices)
    _open(session, session.guessing.question)


def _ask_which_method(session: Session) -> None:
    learners = session.lab.learners
    if len(learners) < 2:
        raise InputError("That question needs two panels. M adds one.")
    if all(math.isnan(learner.error_of(np.zeros_like(learner.values))) for learner in learners):
        raise InputError("This world has no true values, so no method has an error.")
    session.pop(down_to=1)
    session.begin(PREPARING, _look_ahead(session))


def _look_ahead(session: Session) -> Iterator[float]:
    setup, step = session.lab.setup, session.lab.steps
    ahead = Lab(setup, engine=session.lab.engine)
    ahead.patience = session.lab.patience
    yield from catch_up(ahead.go_to(step))
    episodes, by_step = ahead.learners[0].episodes, ahead.now.endless
    yield from catch_up(ahead.run(steps=STEPS_ON) if by_step else ahead.run(episodes=EPISODES_ON))
    if ahead.steps == step:
        raise InputError("The recording has ended, so there is nothing to look ahead to.")
    if (session.lab.setup, session.lab.steps) != (setup, step):
        return
    errors = np.nan_to_num([learner.rms for learner in ahead.learners], nan=math.inf, posinf=math.inf)
    best = np.flatnonzero(np.isclose(errors, errors.min(), rtol=1e-9, atol=1e-12))
    names = panel_names(ahead.now.specs)
    count, unit = (
        (ahead.steps - step, "step") if by_step else (ahead.learners[0].episodes - episodes, "episode")
    )
    prompt = f"Which method has the lowest error after {plural(count, f'more {unit}')}?"
    right = int(best[0]) + 1 if len(best) == 1 else len(names) + 1
    _open(session, Question(prompt, right, choices=(*names, "a tie")), ahead.steps)


def _ask_own(session: Session) -> None:
    def apply(typed: dict[str, str]) -> None:
        choices = tuple(filter(None, map(str.strip, typed["choices"].split(";"))))
        if not typed["question"]:
            raise InputError("Type the question.")
        if not 2 <= len(choices) <= MAX_CHOICES:
            raise InputError(f"Give 2 to {MAX_CHOICES} choices, with a semicolon between them.")
        right = Option("The right choice", 1, "", 1, len(choices), whole=True)
        answer = float(right.read(typed["right"])) if typed["right"] else math.nan
        _open(session, Question(typed["question"], answer, choices=choices))

    fields = [
        Field("question", "question", ""),
        Field("choices", "choices", "", "with semicolons, as in: up; down; it stays"),
        Field("right", "right one", "", "its number, or leave it out: a projector shows this form"),
    ]
    session.dialogs.form("Ask the class", fields, apply)


def reveal(session: Session) -> None:
    """A poll that is not about a hidden step."""
    room = session.room
    assert room and room.poll
    poll = room.poll
    session.unmask(keep_poll=True)
    if poll.in_lesson:
        lessons.go_on(session, then=lambda: setattr(room, "poll", poll))
    else:
        session.lab.go_to(poll.step)
