"""The class as the gateway runs it: who is here, what each one sees, and what their keys do. No SSH here."""

import asyncio
import math
import os
import re
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from tdlab.classroom import limits
from tdlab.classroom import messages as m
from tdlab.classroom.broadcast import Pictures
from tdlab.classroom.copies import Copy, ForkServer, News
from tdlab.classroom.follower import Follower
from tdlab.classroom.record import Record
from tdlab.classroom.shelf import Owner, Shelf
from tdlab.classroom.student import Menu, Student, bottom_line, menu_picture, menu_rows
from tdlab.tui.drawing.glyphs import clip, harmless
from tdlab.tui.questions import Question
from tdlab.tui.room import Explorer, Vote

SEQUENCES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)")
KEY_NAMES = {"\r": "enter", "\n": "enter", "\x7f": "backspace", "\x08": "backspace", "\x1b": "escape"}
KEY_NAMES |= {"\x03": "q", "\x04": "q"}
RECORDED = "Your answers to questions are recorded for the teacher, under the name that you join with."


class Lecture:
    def __init__(self, settings: m.Settings, forks: ForkServer, tell: Callable[[m.ToTeacher], None]) -> None:
        """`tell` sends to the teacher's process."""
        self.settings, self._forks, self._tell = settings, forks, tell
        self.students: dict[Student, None] = {}
        self._has_teacher = settings.own_lab is None
        self._record, self._shelf = Record(Path(os.fsdecode(settings.record))), Shelf()
        self._pictures, self._asking = Pictures(), m.Asking()
        self._seats = count(self._record.last_seat + 1)
        self._votes: list[Vote] = []
        self._report_is_due = self._painting_is_due = False

    @property
    def _open_question(self) -> Question | None:
        """The question of the poll that the class is answering, until it is revealed."""
        return None if self._asking.revealed else self._asking.question

    # From the teacher.

    def obey(self, message: m.ToGateway) -> None:
        match message:
            case m.Frame():
                self._pictures.add(message)
                self._paint_soon()
            case m.Asking():
                self._asking = message
                for student in self.students:
                    student.typed = student.message = ""
                    if self._open_question:  # A copy would show the answer, so close both ways to one.
                        student.menu = None
                        student.wants_copy = False
                    self._update(student)
            case m.Handout():
                for student in [student for student in self.students if student.wants_copy]:
                    self._explore(student, message)
            case m.Recall(why):
                for student in [x for x in self.students if x.copy or x.wants_copy or x.menu]:
                    self._follow(student, why)
            case m.Fetch(seat):
                offers = (x for x in self.students if x.owner.seat == seat and x.offers)
                handouts = (m.Handout(x.materials, x.progress.work) for x in offers if x.progress)
                self._tell(m.Fetched(seat, next(handouts, None)))

    def end(self) -> None:
        for student in list(self.students):
            self.dismiss(student, "The class has ended.")
        self._write_record()

    # Coming and going.

    def join(self, name: str, address: str, follower: Follower) -> Student:
        name = harmless(" ".join(name[: limits.LONGEST_NAME].split())) or "student"
        student = Student(Owner(name, next(self._seats), address), follower)
        self.students[student] = None
        self._regroup()
        if not self._has_teacher:
            self._offer_labs(student)
        self._update(student)
        return student

    def dismiss(self, student: Student, why: str = "") -> None:
        """However they go, their lab is kept."""
        if student in self.students:
            del self.students[student]
            self._close_copy(student)
            command = harmless(student.progress.command) if student.progress else ""
            home = ["To open your lab's setup at home:", f"  {command}"] if command else []
            student.follower.leave([why, *home] if why else home)
            self._regroup()

    def resize(self, student: Student, size: m.Size) -> None:
        student.follower.size = size
        if student.copy:
            student.copy.resize(size)
        else:
            student.follower.forget()
            self._regroup()
            self._update(student)

    # Keys.

    def type(self, student: Student, data: bytes) -> None:
        if student.copy:
            student.copy.type(data)
            return
        for key in SEQUENCES.sub("", data.decode(errors="replace")):
            if student in self.students and not (student.wants_copy or student.copy):
                self._press(student, KEY_NAMES.get(key, key))
        self._update(student)

    def _press(self, student: Student, key: str) -> None:
        student.message, follower = "", student.follower
        if key == "q":
            self.dismiss(student)
        elif key == "d":
            follower.palette = replace(follower.palette, dark=not follower.palette.dark)
            follower.forget()
        elif student.menu:
            self._choose(student, student.menu, key)
        elif question := self._open_question:
            self._answer(student, question, key)
        elif key == "y":
            self._offer_labs(student)

    def _answer(self, student: Student, question: Question, key: str) -> None:
        if (typed := question.edited(student.typed, key)) is not None:
            student.typed = typed
        elif key == "y":
            student.message = "A copy would give the answer away. Press y again after the reveal."
        elif key == "enter" and student.typed:
            typed, student.typed, poll = student.typed, "", self._asking.poll
            if not question.accepts(typed):
                student.message = f"{typed} is not a number. Write it as .5 or 1/2."
                return
            student.poll_attempts[poll] += 1
            if self._write_down(student, f"poll {poll}", question, typed, student.poll_attempts[poll]):
                student.answers[poll] = typed
                self._votes.append(Vote(poll, student.owner.seat, student.owner.name, typed))
                self._report_soon()

    def _write_down(self, student: Student, where: str, question: Question, typed: str, attempt: int) -> bool:
        if student.answer_count >= limits.ANSWERS:
            student.message = f"That is more than {limits.ANSWERS:,} answers, so it is not counted."
            return False
        student.answer_count += 1
        owner = student.owner
        if typed:
            self._record.add(owner.name, owner.seat, where, question, typed, attempt)
            self._write_record()
        return True

    def _settle(self, student: Student, right: float = math.nan) -> None:
        """An answer in a lesson. If its next page is never reached, it is recorded with no right answer."""
        answered, student.unsolved = student.unsolved, None
        if answered:
            attempt = self._record.count_attempt(student.owner.name, answered.where)
            question = answered.question._replace(answer=right)
            self._write_down(student, answered.where, question, answered.typed, attempt)

    def _write_record(self) -> None:
        try:
            self._record.write()
        except OSError as error:
            why = f"Cannot write the answers to {self._record.path}: {error.strerror}."
            self._tell(m.Trouble(f"{why} They are held, and tried again with the next one and at the end."))

    # Copies.

    def _offer_labs(self, student: Student, skip: int = 0) -> None:
        rows, name = menu_rows(student.follower.size[1]), student.owner.name.casefold()
        for other in self.students:  # a connection that has dropped is not missed for a minute or more
            if other.copy and other.owner.name.casefold() == name and not skip:
                self._keep_lab(other)
        if labs := self._shelf.labs_for(student.owner, skip, rows + 1):
            student.menu = Menu(labs[:rows], skip, len(labs) > rows)
        else:
            self._start_copy(student, None)

    def _choose(self, student: Student, menu: Menu, key: str) -> None:
        numbers = {str(number): lab.id for number, lab in enumerate(menu.labs, 1)}
        if lab := numbers.get("1" if key in ("enter", "y") else key):
            self._start_copy(student, lab)
        elif key == "n":
            self._start_copy(student, None)
        elif key == "m":
            self._offer_labs(student, menu.skipped + len(menu.labs) if menu.has_more else 0)
        elif key == "escape" and self._has_teacher:
            student.menu = None

    def _start_copy(self, student: Student, kept: int | None) -> None:
        student.menu, most = None, self.settings.copies
        if sum(bool(other.copy or other.wants_copy) for other in self.students) >= most:
            self._follow(student, f"All {most} copies are in use. Try again soon.")
        elif kept and (handout := self._shelf.take(kept)):
            self._explore(student, handout, kept)
        elif kept:
            self._offer_labs(student)
        elif self.settings.own_lab:
            self._explore(student, self.settings.own_lab)
        else:
            student.wants_copy = True
            self._report_soon()

    def _explore(self, student: Student, handout: m.Handout, kept: int | None = None) -> None:
        follower, owner = student.follower, student.owner
        greeting = f"Welcome, {owner.name}. Your answers to questions are recorded for the teacher."
        if self._has_teacher:
            what = "Here is your lab again." if kept else "This is your own copy: step and tune as you like."
            greeting = f"{what} y follows the teacher again, and Y offers your lab to the class."
        student.wants_copy, student.progress = False, None
        student.materials, student.resumed = handout.materials, kept
        follower.forget()

        def relay(data: bytes) -> None:
            follower.relay(data, copy.pause, copy.resume)

        try:
            start = m.Start(handout, follower.palette, owner.seat, self._has_teacher, greeting)
            student.copy = copy = Copy(self._forks, start, follower.size, relay, partial(self._hear, student))
        except OSError:
            self._hear(student, None)
        self._regroup()

    def _hear(self, student: Student, news: News) -> None:
        match news:
            case m.Progress():
                student.progress = news
                self._report_soon()
            case m.Answered():
                self._settle(student)
                student.unsolved = news
            case m.Solved(where, answer) if student.unsolved and student.unsolved.where == where:
                self._settle(student, answer)
            case m.Solved(where):
                self._record.note_solution_shown(student.owner.name, where)
            case m.Failed(why) if not self._has_teacher:  # A teacher's screen is taken to be the projector.
                self._tell(m.Trouble(f"In the copy of seat {student.owner.seat}: {harmless(why)}"))
            case m.Done(follows=True):
                self._follow(student, "")
            case m.Done():
                self.dismiss(student)
            case None:
                again = "y opens it again." if self._has_teacher else "Join again to go on."
                self._follow(student, f"Your copy has stopped. {again}")

    def _follow(self, student: Student, why: str) -> None:
        """By choice, when called back, or because there is no copy to be had."""
        if not self._has_teacher:
            self.dismiss(student, why)
            return
        student.wants_copy, student.menu, student.message = False, None, why
        self._close_copy(student)
        self._regroup()
        self._update(student)

    def _close_copy(self, student: Student) -> None:
        copy, student.copy = student.copy, None
        if not copy:
            return
        copy.close()
        student.follower.take_back()
        self._settle(student)
        self._keep_lab(student)

    def _keep_lab(self, student: Student) -> None:
        if student.progress and student.progress.changed:
            handout = m.Handout(student.materials, student.progress.work)
            try:
                about = student.progress.about
                student.resumed = self._shelf.keep(student.owner, about, handout, student.resumed)
            except sqlite3.Error:
                student.message = "There is no room to keep your lab."
                self._tell(m.Trouble("There is no room to keep any more of the students' labs."))

    # What they see.

    def _update(self, student: Student) -> None:
        """After anything of their own has changed."""
        if student in self.students and not student.copy:
            student.words = bottom_line(student, self._asking, self._has_teacher)
            self._paint(student)

    def _paint(self, student: Student) -> None:
        follower = student.follower
        picture = menu_picture(student, self._has_teacher) if student.menu else self._pictures[follower.size]
        follower.show(picture, student.words, partial(self._update, student))

    def _paint_soon(self) -> None:
        """Frames that have queued up behind the last painting are passed over."""
        if not self._painting_is_due:
            self._painting_is_due = True
            asyncio.get_running_loop().call_soon(self._paint_all)

    def _paint_all(self) -> None:
        self._painting_is_due = False
        for student in [student for student in self.students if not (student.copy or student.menu)]:
            self._paint(student)

    def _regroup(self) -> None:
        """After anyone has come, gone or resized."""
        if self._pictures.serve({x.follower.size for x in self.students if not x.copy}):
            self._paint_soon()
        self._report_soon()

    def _report_soon(self) -> None:
        """However busy the class, the teacher's process hears of it at most twenty times a second."""
        if not self._report_is_due:
            self._report_is_due = True
            asyncio.get_running_loop().call_later(0.05, self._report)

    def _report(self) -> None:
        exploring = sum(student.copy is not None for student in self.students)
        explorers = [
            Explorer(x.owner.seat, x.owner.name, clip(x.progress.about, 120), x.offers)
            for x in self.students
            if x.progress and (x.copy or x.offers)
        ]
        report = m.Report(
            watching=len(self.students) - exploring,
            exploring=exploring,
            explorers=explorers,
            votes=self._votes,
            sizes=self._pictures.sizes,
            missing=self._pictures.missing,
            wants_handout=any(student.wants_copy for student in self.students),
        )
        self._report_is_due, self._votes = False, []
        self._tell(report)
