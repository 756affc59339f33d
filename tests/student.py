"""Driving a session with no app."""

import re
import time

from tdlab.lab.lab import Lab
from tdlab.tui import dispatch
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.modes.lesson.mode import lesson_progress
from tdlab.tui.modes.lesson.playing import PlayingSteps
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due, tick


class Student:
    """Presses keys, answers dialogs, and reads the screen once it has come to rest."""

    def __init__(self, *arguments, size=(80, 24), steps=0, **settings):
        self.session, self.size = (
            Session(Lab(*arguments, **settings).go_to(steps), Simulator, Exploring),
            size,
        )
        self.session.use_dialogs(self)
        self.asked = None
        self.left = False

    @classmethod
    def from_handout(cls, handout):
        """In a class, with a copy of their own."""
        from tdlab.classroom.own_copy import restore_session

        student = cls()
        student.session, student.materials = restore_session(handout)
        student.session.use_dialogs(student)
        student.wait()
        return student

    @property
    def lab(self):
        return self.session.lab

    @property
    def options(self):
        return self.session.options

    @property
    def lesson(self):
        """How far the student is through a lesson, or None."""
        return lesson_progress(self.session)

    @property
    def question(self):
        """The question that is being asked, or None."""
        guess = self.session.modes.guess
        return guess.question if guess else None

    @property
    def page(self):
        return type(self.session.page).__name__

    @property
    def notice(self):
        return self.session.notice.text

    @property
    def canvas(self):
        return draw_frame(self.session, *self.size)

    @property
    def screen(self):
        return str(self.canvas)

    @property
    def explanation(self):
        """The part of the simulator's screen from the heading under the maps down."""
        return self.screen.partition("\n─ ")[2]

    @property
    def words(self):
        """The screen with all spacing made alike."""
        return " ".join(self.screen.split())

    def press(self, names):
        for name in names.split():
            dispatch.press(self.session, name)
            self.wait()
        return self

    def wait(self):
        session = self.session
        session.finish_action()
        session.animation.stop()
        while session.playback.is_paused:
            draw_frame(session, *self.size)  # pages ask for their work as they draw
            session.autosave.due = session.autosave.due and 0.0  # as if the student had paused for thought
            if seconds_until_due(session) is None:
                break
            while (wait := seconds_until_due(session)) is not None and session.playback.is_paused:
                if playing := session.modes.find(PlayingSteps):
                    session.modes.leave(playing)
                    continue
                time.sleep(wait)
                tick(session)

    def click(self, text, occurrence=0):
        places = [(line.index(text), y) for y, line in enumerate(self.screen.splitlines()) if text in line]
        dispatch.click(self.session, self.canvas, *places[occurrence])
        self.wait()
        return self

    def scroll(self, text, by, occurrence=0):
        """Turn the mouse wheel over some text. `by` is negative for up."""
        dispatch.scroll(self.session, self.canvas, *self.places_of(text)[occurrence], by)
        self.wait()
        return self

    def places_of(self, text):
        """Return the column and row of each place where the screen shows this text."""
        lines = enumerate(self.screen.splitlines())
        return [(match.start(), y) for y, line in lines for match in re.finditer(re.escape(text), line)]

    def choose(self, value):
        (_, _, then), self.asked = self.asked, None
        with self.session.guarded():
            then(value)
        self.wait()
        return self

    def fill(self, values):
        (_, fields, then), self.asked = self.asked, None
        then({field.name: field.value for field in fields} | values)
        self.wait()
        return self

    def pick(self, title, choices, then, current="", free_text_hint="", explanation=""):
        self.asked = title, choices, then

    def form(self, title, fields, then):
        self.asked = title, fields, then

    def screen_size(self):
        return self.size

    def repaint(self):
        pass

    def leave(self):
        self.left = True
