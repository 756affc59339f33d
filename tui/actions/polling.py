"""The questions that a teacher can put to the class. Each answer is known before anyone votes."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.options import Option
from tdlab.tui.asking import Choice, Field
from tdlab.tui.modes.lesson.mode import TakingLesson
from tdlab.tui.modes.poll import start_poll
from tdlab.tui.modes.predicting import TOO_SMALL, Predicting, move_and_ask
from tdlab.tui.panel_names import panel_names
from tdlab.tui.questions import Question
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Poll
from tdlab.tui.session.jobs import FINDING_ANSWER
from tdlab.tui.wording import title
from tdlab.words import plural
lazy from tdlab.lessons.script import MAX_CHOICES
lazy from tdlab.lessons.staging import answer_to, catch_up

STILL_REPLAYING = "The lab is still replaying. Ask when it has caught up."
MAX_STATES_OFFERED = 4
# The question "which method ends lowest" looks this far ahead, in steps if episodes never end.
EPISODES_AHEAD = 100
STEPS_AHEAD = 10_000


def ask(session: Session) -> None:
    """Ask the class the lesson's question if there is one, or else the next value."""
    if session.open_poll:
        return
    lesson = session.modes.find(TakingLesson)
    if lesson and lesson.guess and not session.modes.find(Predicting):
        session.show_whole_step()
        session.start_job(FINDING_ANSWER, _ask_lessons_question(session, lesson, lesson.guess.question))
    else:
        _poll_prediction(session, _hidden_step(session))


def pick_question(session: Session) -> None:
    askers = {"state": _ask_which_state, "method": _ask_which_method, "own": _ask_own_question}

    def ask_chosen(kind: str) -> None:
        session.show_whole_step()
        askers[kind](session)

    choices = [
        Choice("state", "which state", "does the next step change?"),
        Choice("method", "which method", "ends with the lowest error?"),
        Choice("own", "your own", "type a question and its choices"),
    ]
    session.dialogs.pick("Ask the class", choices, ask_chosen)


def _ask_lessons_question(session: Session, lesson: TakingLesson, question: Question) -> Iterator[float]:
    """Work out the answer on a copy of the lab, and open the poll if the page is still showing."""
    progress = lesson.progress
    setup, step = progress.stages[progress.page]
    answer = yield from answer_to(progress.lesson, progress.page, setup, step, session.lab.engine)

    def turn_page(poll: Poll) -> None:
        assert session.classroom
        lesson.go_on(then=partial(session.classroom.show_poll, poll))  # Turning the page hides the poll.

    is_still_showing = session.modes.active is lesson and lesson.progress is progress and lesson.guess
    if is_still_showing:
        start_poll(session, question._replace(answer=answer), turn_page, in_lesson=True)


def _hidden_step(session: Session) -> Predicting:
    """Return the prediction that is under way. If there is none, take a step with its updates hidden."""
    if prediction := session.modes.find(Predicting):
        return prediction
    was_replaying = session.lab.busy
    session.pages.return_to_first()
    if prediction := move_and_ask(session, session.lab.step):
        return prediction
    raise InputError(STILL_REPLAYING if was_replaying else TOO_SMALL)


def _poll_prediction(session: Session, prediction: Predicting) -> None:
    start_poll(session, prediction.guess.question, lambda poll: prediction.reveal())


def _ask_which_state(session: Session) -> None:
    prediction = _hidden_step(session)
    panel = prediction.guess.question.panel
    learner = session.lab.learners[panel]
    changed = _changed_states(learner, prediction.earlier_learners[panel])
    states = _plausible_states(learner, changed)
    choices = (*map(session.lab.world.label, states), "more than one", "none")
    if len(changed) == 1:
        right_index = states.index(changed[0])
    else:
        right_index = len(states) if changed else len(states) + 1

    prompt = f"Which state's estimate does this step change, for {title(learner.spec, short=True)}?"
    prediction.ask_instead(Question(prompt, right_index + 1, panel=panel, choices=choices))
    _poll_prediction(session, prediction)


def _changed_states(learner: Learner, earlier: Learner) -> list[int]:
    is_same = (learner.q == earlier.q) | (np.isnan(learner.q) & np.isnan(earlier.q))
    return [int(state) for state in np.unique(learner.setup.world.state_of[~is_same])]


def _plausible_states(learner: Learner, changed: list[int]) -> list[int]:
    """Return the states to offer as choices: the right one if there is one, and those visited last."""
    visits = learner.explain().visits
    latest_first = [visits[-1].landed, *(visit.state for visit in reversed(visits))]
    candidates = [state for state in latest_first if learner.setup.world.nonterminal[state]]
    if len(changed) == 1:
        candidates.insert(0, changed[0])
    return sorted(list(dict.fromkeys(candidates))[:MAX_STATES_OFFERED])


def _ask_which_method(session: Session) -> None:
    learners = session.lab.learners
    if len(learners) < 2:
        raise InputError("That question needs two panels. M adds one.")
    if all(math.isnan(learner.error_of(np.zeros_like(learner.values))) for learner in learners):
        raise InputError("This world has no true values, so no method has an error.")
    session.pages.return_to_first()
    session.start_job(FINDING_ANSWER, _look_ahead_and_ask(session))


def _look_ahead_and_ask(session: Session) -> Iterator[float]:
    """Run a copy of the lab onward, and then ask which method had the lowest error there."""
    setup = session.lab.setup
    step = session.lab.steps
    copy = Lab(setup, engine=session.lab.engine)
    copy.patience = session.lab.patience
    yield from catch_up(copy.go_to(step))
    if copy.now.endless:
        yield from catch_up(copy.run(steps=STEPS_AHEAD))
        distance = plural(copy.steps - step, "more step")
    else:
        episodes = copy.learners[0].episodes
        yield from catch_up(copy.run(episodes=EPISODES_AHEAD))
        distance = plural(copy.learners[0].episodes - episodes, "more episode")
    if copy.steps == step:
        raise InputError("The recording has ended, so there is nothing to look ahead to.")
    if (session.lab.setup, session.lab.steps) != (setup, step):
        return  # The teacher has moved on.

    errors = np.nan_to_num([learner.rms for learner in copy.learners], nan=math.inf, posinf=math.inf)
    winners = np.flatnonzero(np.isclose(errors, errors.min(), rtol=1e-9, atol=1e-12))
    choices = (*panel_names(copy.now.specs), "a tie")
    right = int(winners[0]) + 1 if len(winners) == 1 else len(choices)
    question = Question(f"Which method has the lowest error after {distance}?", right, choices=choices)
    start_poll(session, question, lambda poll: session.lab.go_to(poll.step), copy.steps)


def _ask_own_question(session: Session) -> None:
    def open_poll(typed: dict[str, str]) -> None:
        choices = tuple(choice.strip() for choice in typed["choices"].split(";") if choice.strip())
        if not typed["question"]:
            raise InputError("Type the question.")
        if not 2 <= len(choices) <= MAX_CHOICES:
            raise InputError(f"Give 2 to {MAX_CHOICES} choices, with a semicolon between them.")
        right = Option("The right choice", 1, "", 1, len(choices), whole=True)
        answer = float(right.read(typed["right"])) if typed["right"] else math.nan
        start_poll(session, Question(typed["question"], answer, choices=choices), lambda poll: None)

    fields = [
        Field("question", "question", ""),
        Field("choices", "choices", "", "with semicolons, as in: up; down; it stays"),
        Field("right", "right one", "", "its number, or leave it out: a projector shows this form"),
    ]
    session.dialogs.form("Ask the class", fields, open_poll)
