"""Thousands of random keys, clicks and resizes, across every world, method and view."""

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


def answer(student, chance):
    _, items, _ = student.asked
    if isinstance(items[0], Choice):
        student.asked, (_, _, then) = None, student.asked
        with student.session.guarded():
            then(chance.choice(items).value)
    else:
        student.asked, (_, _, then) = None, student.asked
        with suppress(InputError):
            then(
                {
                    f.name: chance.choice(TYPED) if chance.random() < 1.5 / len(items) else f.value
                    for f in items
                }
            )


def play(world, seed, presses):
    chance = random.Random(seed)
    modelled = world in WORLDS
    usable = [
        m
        for m in METHODS
        if (modelled or not METHODS[m].schedule.uses_model)
        and (m != "batch-td" or world not in ("taxi", "Blackjack-v1", "walk1000"))
    ]
    if world in WORLDS and load_world(world).description.behaviour:
        unable_to_correct = ("batch-td", "lambda-return", "true-online")
        usable = [name for name in usable if name not in unable_to_correct]
    student, palette = (
        Student(world, [usable[(seed + 5 * i) % len(usable)] for i in range(3)]),
        Palette("16", ascii=True),
    )
    session, shown = student.session, None
    session.classroom = Classroom("ssh", "12-ab", "SHA256", True) if seed % 3 == 0 else None
    if session.classroom:
        session.classroom.explorers = [
            Explorer(seat, "家\x1b", "[/x]" * seat, seat < 3) for seat in range(40)
        ]
    for count in range(presses):
        if session.classroom and (poll := session.classroom.open_poll):
            typed = chance.choice([text for text in TYPED if poll.question.accepts(text)])
            poll.votes[count] = Vote(poll.number, count, chance.choice(TYPED), typed)
        if student.asked:
            answer(student, chance)
        elif chance.random() < 0.06:
            student.size = chance.choice(SIZES)
        elif chance.random() < 0.06:
            dispatch.click(
                session, student.canvas, chance.randrange(student.size[0]), chance.randrange(student.size[1])
            )
        else:
            dispatch.press(session, chance.choice(chance.choice([ALL_KEYS, COMMON])))
        if seconds_until_due(session) == 0 and chance.random() < 0.7:
            tick(session)
        canvas = draw_frame(session, *student.size, audience=count % 9 == 0)
        assert encode(palette, canvas, shown).isascii()
        shown = canvas
        if session.lab.steps > 3000:
            session.playback.pause()
            session.lab.go_to(chance.randrange(50))
        if count % 25 == 24:
            session.jobs.stop()
            with session.guarded():
                session.lab.work(0.2)
            if not session.lab.busy and session.lab.steps <= 3000:
                assert_same(session.lab, fresh(session.lab))
    session.pages.return_to_first()


@pytest.mark.parametrize(("seed", "world"), list(enumerate([*WORLDS, "Blackjack-v1", "hw.txt"])))
def test_no_key_crashes_and_the_lab_always_equals_its_recipe(seed, world, tmp_path):
    (tmp_path / "hw.txt").write_text(HOMEWORK)
    play(world, seed, 300)
