"""Thousands of random keys, clicks, turns of the wheel and resizes, across every world, method and view."""

import random
from contextlib import suppress

import pytest
from helpers import assert_same, fresh
from student import Student

from tdlab import InputError
from tdlab.envs.catalogue import WORLDS
from tdlab.envs.loading import load_world
from tdlab.methods import METHODS
from tdlab.tui import dispatch, keymap
from tdlab.tui.asking import Choice
from tdlab.tui.drawing.ansi import encode
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.modes.lesson.mode import TakingLesson
from tdlab.tui.modes.poll import Polling
from tdlab.tui.modes.predicting import Predicting
from tdlab.tui.modes.slow_step import SlowStep
from tdlab.tui.session.classroom import Classroom, Explorer, Vote
from tdlab.tui.session.clock import seconds_until_due, tick

TABLES = [*(keys for _, _, keys in keymap.SHARED), *(owner.KEYS for owner in (*keymap.PAGES, *keymap.MODES))]
ALL_KEYS = sorted({name for keys in TABLES for key in keys for name in key.actions} - {"ctrl+o"})
COMMON = ["space"] * 12 + [
    "b",
    "e",
    "escape",
    "enter",
    "left",
    "right",
    "v",
    "i",
    "T",
    "F",
    "z",
    "Z",
    ">",
    "Q",
] * 3
TYPED = ["", "0", "1", "2", "3", ".5", "1/n", "-1", "17", "x", "true", "every", "[/x]", "1+2", "1e9", "é\x1b"]
SIZES = [(80, 24)] * 4 + [(120, 36), (200, 55), (61, 19), (40, 12), (31, 9), (5, 3), (95, 11), (33, 50)]
HOMEWORK = "A, go, 家, 1\n家, stop, A, -2\nA, stop, x, 3\n\n家, go, x, 0\n"
SLOW_FOR_BATCH_TD = ("taxi", "Blackjack-v1", "walk1000")
UNABLE_TO_CORRECT = ("batch-td", "lambda-return", "true-online")
MAX_STEPS = 3000
WAYS_INTO_MODES = {
    Predicting: "h space",
    SlowStep: ">",
    Polling: "Q",
    TakingLesson: "H",
}


def answer(student, chance):
    """Answer the open dialog at random. A form gets nonsense in about one of its fields."""
    _, items, then = student.asked
    student.asked = None
    if isinstance(items[0], Choice):
        with student.session.guarded():
            then(chance.choice(items).value)
        return
    typed = {}
    for field in items:
        is_changed = chance.random() < 1.5 / len(items)
        typed[field.name] = chance.choice(TYPED) if is_changed else field.value
    with suppress(InputError):
        then(typed)


def usable_methods(world):
    names = [name for name in METHODS if world in WORLDS or not METHODS[name].schedule.uses_model]
    if world in SLOW_FOR_BATCH_TD:
        names.remove("batch-td")
    if world in WORLDS and load_world(world).description.behaviour:
        names = [name for name in names if name not in UNABLE_TO_CORRECT]
    return names


def host_class(session):
    session.host(Classroom("ssh", "12-ab", "SHA256", True))
    session.classroom.explorers = [Explorer(seat, "家\x1b", "[/x]" * seat, seat < 3) for seat in range(40)]


def act_at_random(student, chance, canvas):
    """Answer a dialog if one is open. Otherwise resize, click, turn the wheel or, most often, press a key."""
    session = student.session
    draw = chance.random()
    if student.asked:
        answer(student, chance)
    elif draw < 0.06:
        student.size = chance.choice(SIZES)
    elif draw < 0.12:
        dispatch.click(session, canvas, chance.randrange(canvas.width), chance.randrange(canvas.height))
    elif draw < 0.16:
        areas = [target.area for target in canvas.click_targets if target.parameter]
        area = chance.choice([*areas, canvas.area])
        dispatch.scroll(session, canvas, area.x, area.y, by=chance.choice([-1, 1]))
    else:
        dispatch.press(session, chance.choice(chance.choice([ALL_KEYS, COMMON])))


def assert_modes_are_consistent(session):
    """Check that exploring is at the bottom, no mode is entered twice, and an open poll has its mode."""
    modes = [type(mode) for mode in session.modes]
    assert modes[-1] is Exploring
    assert len(set(modes)) == len(modes)
    assert (Polling in modes) == bool(session.open_poll)


def play(student, chance, presses):
    session = student.session
    palette = Palette("16", ascii=True)
    shown = student.canvas
    for count in range(presses):
        if poll := session.open_poll:
            typed = chance.choice([text for text in TYPED if poll.question.accepts(text)])
            poll.votes[count] = Vote(poll.number, count, chance.choice(TYPED), typed)
        act_at_random(student, chance, shown)
        if seconds_until_due(session) == 0 and chance.random() < 0.7:
            tick(session)
        assert_modes_are_consistent(session)
        canvas = draw_frame(session, *student.size, audience=count % 9 == 0)
        assert encode(palette, canvas, shown).isascii()
        shown = canvas
        if session.lab.steps > MAX_STEPS:
            session.playback.pause()
            session.lab.go_to(chance.randrange(50))
        if count % 25 == 24:
            assert_lab_equals_a_fresh_one(session)
    session.pages.return_to_first()


def assert_lab_equals_a_fresh_one(session):
    session.jobs.stop()
    with session.guarded():
        session.lab.work(0.2)
    if not session.lab.busy and session.lab.steps <= MAX_STEPS:
        assert_same(session.lab, fresh(session.lab))


@pytest.mark.parametrize(("seed", "world"), list(enumerate([*WORLDS, "Blackjack-v1", "hw.txt"])))
def test_no_key_crashes_and_the_lab_always_equals_its_recipe(seed, world, tmp_path):
    (tmp_path / "hw.txt").write_text(HOMEWORK)
    methods = usable_methods(world)
    student = Student(world, [methods[(seed + 5 * panel) % len(methods)] for panel in range(3)])
    if seed % 3 == 0:
        host_class(student.session)
    play(student, random.Random(seed), 300)


@pytest.mark.parametrize("mode", keymap.MODES)
def test_every_mode_is_reached_and_can_be_left_after_random_keys(mode):
    student = Student("gridworld")
    session = student.session
    host_class(session)
    student.press(WAYS_INTO_MODES[mode])
    if student.asked:
        student.choose("tour")
    assert isinstance(session.modes.active, mode)

    play(student, random.Random(0), 8)
    student.press("escape")
    if session.open_poll:
        student.press("space")
    student.press("escape escape escape")
    assert [type(mode) for mode in session.modes] == [Exploring]
