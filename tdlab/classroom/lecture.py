"""The rules of a class: who is in it, what each student sees, and what their keys do. It knows no SSH."""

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

from tdlab.classroom import limits, messages
from tdlab.classroom.broadcast import LatestPictures, Picture
from tdlab.classroom.copies import CopyEvent, CopyProcess, ForkServer, Stopped
from tdlab.classroom.lab_store import Identity, LabStore
from tdlab.classroom.record import Record
from tdlab.classroom.student import LabMenu, Student
from tdlab.classroom.student_screen import labs_per_page, menu_picture, status_line
from tdlab.classroom.terminal import StudentTerminal
from tdlab.tui.drawing.glyphs import clip, printable
from tdlab.tui.questions import Question
from tdlab.tui.session.classroom import Explorer, Vote

ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)")
KEY_NAMES = {
    "\r": "enter",
    "\n": "enter",
    "\x7f": "backspace",
    "\x08": "backspace",
    "\x1b": "escape",
    # Both ctrl+c and ctrl+d leave the class.
    "\x03": "q",
    "\x04": "q",
}
STATUS_DELAY_SECONDS = 0.05
ROSTER_SUMMARY_COLUMNS = 120


def _decode_keys(data: bytes) -> list[str]:
    """Return the names of the keys in a terminal's input, ignoring escape sequences such as the arrows."""
    characters = ESCAPE_SEQUENCE.sub("", data.decode(errors="replace"))
    return [KEY_NAMES.get(character, character) for character in characters]


class Lecture:
    """One class, as the gateway runs it."""

    def __init__(
        self,
        settings: messages.Settings,
        fork_server: ForkServer,
        send_to_teacher: Callable[[messages.ToTeacher], None],
    ) -> None:
        self.settings = settings
        self.students: dict[Student, None] = {}  # This is a set that remembers the order of joining.
        self._fork_server = fork_server
        self._send_to_teacher = send_to_teacher
        self._has_teacher = settings.self_paced_handout is None
        self._record = Record(Path(os.fsdecode(settings.record_path)))
        self._lab_store = LabStore()
        self._pictures = LatestPictures()
        self._poll = messages.PollState()
        self._seat_numbers = count(self._record.last_seat + 1)
        self._unsent_votes: list[Vote] = []
        self._status_is_scheduled = False
        self._painting_is_scheduled = False

    @property
    def _open_question(self) -> Question | None:
        """The question of the poll that the class is answering, until it is revealed."""
        return None if self._poll.revealed else self._poll.question

    # Messages from the teacher.

    def handle_teacher_message(self, message: messages.ToGateway) -> None:
        match message:
            case messages.Frame():
                self._pictures.add_frame(message)
                self._schedule_painting()
            case messages.PollState():
                self._set_poll(message)
            case messages.Handout():
                waiting = [student for student in self.students if student.awaits_handout]
                for student in waiting:
                    self._start_copy(student, message)
            case messages.Recall(reason):
                not_following = [student for student in self.students if student.uses_copy or student.menu]
                for student in not_following:
                    self._return_to_teacher(student, reason)
            case messages.FetchLab(seat):
                self._send_to_teacher(messages.FetchedLab(seat, self._lab_offered_by(seat)))

    def _set_poll(self, poll: messages.PollState) -> None:
        """Show the students that a poll has opened, been revealed or gone."""
        self._poll = poll
        for student in self.students:
            student.typed_answer = ""
            student.notice = ""
            if self._open_question:
                # A copy would show the answer, so close both ways to one.
                student.menu = None
                student.awaits_handout = False
            self._refresh_screen(student)

    def _lab_offered_by(self, seat: int) -> messages.Handout | None:
        """Return the lab that the student in this seat is offering to the class, if there is one."""
        for student in self.students:
            if student.identity.seat == seat and student.progress and student.progress.offered:
                return messages.Handout(student.materials, student.progress.work)
        return None

    def end(self) -> None:
        """Dismiss every student, and write any answers that are not yet in the record."""
        for student in list(self.students):
            self.dismiss(student, "The class has ended.")
        self._flush_record()

    # Joining and leaving.

    def join(self, name: str, address: str, terminal: StudentTerminal) -> Student:
        """Give a new student the next seat. In a self-paced class, go straight on to opening a lab."""
        one_line_name = " ".join(name[: limits.MAX_NAME_LENGTH].split())
        identity = Identity(printable(one_line_name) or "student", next(self._seat_numbers), address)
        student = Student(identity, terminal)
        self.students[student] = None
        self._update_audience()
        if not self._has_teacher:
            self._show_menu_or_request_copy(student)
        self._refresh_screen(student)
        return student

    def dismiss(self, student: Student, reason: str = "") -> None:
        """Remove a student and keep their lab. Print the reason, and the command that opens it at home."""
        if student not in self.students:
            return
        del self.students[student]
        self._close_copy(student)
        farewell_lines = [reason] if reason else []
        command = printable(student.progress.command) if student.progress else ""
        if command:
            farewell_lines += ["To open your lab's setup at home:", f"  {command}"]
        student.terminal.close(farewell_lines)
        self._update_audience()

    def resize(self, student: Student, size: messages.Size) -> None:
        """Redraw a student's screen, or have their copy do so, for a new size of terminal."""
        student.terminal.size = size
        if student.copy:
            student.copy.resize(size)
        else:
            student.terminal.invalidate()
            self._update_audience()
            self._refresh_screen(student)

    # Keys.

    def handle_input(self, student: Student, data: bytes) -> None:
        """Pass what a student has typed to their copy or, if they have none, act on each key here."""
        if student.copy:
            student.copy.send_input(data)
            return
        for key in _decode_keys(data):
            # An earlier key may have left the class or asked for a copy.
            if student in self.students and not student.uses_copy:
                self._handle_key(student, key)
        self._refresh_screen(student)

    def _handle_key(self, student: Student, key: str) -> None:
        """Act on a key from a student who has no copy: q leaves, d switches theme, and y asks for a copy."""
        student.notice = ""
        if key == "q":
            self.dismiss(student)
        elif key == "d":
            terminal = student.terminal
            terminal.palette = replace(terminal.palette, dark=not terminal.palette.dark)
            terminal.invalidate()
        elif student.menu:
            self._handle_menu_key(student, student.menu, key)
        elif question := self._open_question:
            self._handle_poll_key(student, question, key)
        elif key == "y":
            self._show_menu_or_request_copy(student)

    def _handle_menu_key(self, student: Student, menu: LabMenu, key: str) -> None:
        """Act on a key in the menu of kept labs: a digit opens one, n starts afresh, and m turns the page."""
        lab_id_by_key = {str(number): lab.id for number, lab in enumerate(menu.labs, 1)}
        if key in ("enter", "y"):
            key = "1"
        if key in lab_id_by_key:
            self._request_copy(student, lab_id_by_key[key])
        elif key == "n":
            self._request_copy(student)
        elif key == "m":
            next_offset = menu.offset + len(menu.labs) if menu.has_more else 0
            self._show_menu_or_request_copy(student, next_offset)
        elif key == "escape" and self._has_teacher:
            student.menu = None

    def _handle_poll_key(self, student: Student, question: Question, key: str) -> None:
        """Edit or submit the student's answer to the open poll, and refuse a request for a copy."""
        edited_answer = question.edited(student.typed_answer, key)
        if edited_answer is not None:
            student.typed_answer = edited_answer
        elif key == "y":
            student.notice = "A copy would give the answer away. Press y again after the reveal."
        elif key == "enter" and student.typed_answer:
            self._submit_poll_answer(student, question)

    # Answers.

    def _submit_poll_answer(self, student: Student, question: Question) -> None:
        """Record the answer that the student has typed, if it is valid, and count it as their vote."""
        typed = student.typed_answer
        student.typed_answer = ""
        if not question.accepts(typed):
            student.notice = f"{typed} is not a number. Write it as .5 or 1/2."
            return
        poll_number = self._poll.number
        student.poll_attempts[poll_number] += 1
        attempt = student.poll_attempts[poll_number]
        if self._record_answer(student, f"poll {poll_number}", question, typed, attempt):
            student.poll_answers[poll_number] = typed
            self._unsent_votes.append(Vote(poll_number, student.identity.seat, student.identity.name, typed))
            self._schedule_status()

    def _record_lesson_answer(self, student: Student, right_answer: float = math.nan) -> None:
        """Record the student's unmarked answer to a lesson's question, if they have one.

        The right answer is NaN if the student never reached the page that works it out.
        """
        answered = student.unmarked_answer
        student.unmarked_answer = None
        if answered:
            attempt = self._record.count_attempt(student.identity.name, answered.asked_in)
            question = answered.question._replace(answer=right_answer)
            self._record_answer(student, answered.asked_in, question, answered.typed, attempt)

    def _record_answer(
        self, student: Student, asked_in: str, question: Question, typed: str, attempt: int
    ) -> bool:
        """Write an answer to the record and return True, or return False if the student has sent too many.

        A skipped question, with nothing typed, counts towards the limit but gets no row.
        """
        if student.answer_count >= limits.MAX_ANSWERS_PER_SEAT:
            student.notice = (
                f"That is more than {limits.MAX_ANSWERS_PER_SEAT:,} answers, so it is not counted."
            )
            return False
        student.answer_count += 1
        if typed:
            self._record.add(student.identity.name, student.identity.seat, asked_in, question, typed, attempt)
            self._flush_record()
        return True

    def _flush_record(self) -> None:
        """Write new answers to the record's file, and tell the teacher if that fails."""
        try:
            self._record.flush()
        except OSError as error:
            problem = messages.Problem(
                f"Cannot write the answers to {self._record.path}: {error.strerror}. "
                "They are held, and tried again with the next one and at the end."
            )
            self._send_to_teacher(problem)

    # Copies.

    def _show_menu_or_request_copy(self, student: Student, offset: int = 0) -> None:
        """List the labs kept under the student's name, from `offset` on. With none, request a fresh copy."""
        if offset == 0:
            self._keep_open_labs_of(student.identity.name)
        _, terminal_rows = student.terminal.size
        page_size = labs_per_page(terminal_rows)
        labs = self._lab_store.labs_for(student.identity, offset, page_size + 1)
        if labs:
            student.menu = LabMenu(labs[:page_size], offset, has_more=len(labs) > page_size)
        else:
            self._request_copy(student)

    def _keep_open_labs_of(self, name: str) -> None:
        """Store the lab of every copy that is open under this name.

        A dropped connection goes unnoticed for a minute or more, and its student may have rejoined by then.
        """
        for student in self.students:
            if student.copy and student.identity.name.casefold() == name.casefold():
                self._keep_lab(student)

    def _request_copy(self, student: Student, kept_lab_id: int | None = None) -> None:
        """Give the student a copy of a kept lab, or else of the teacher's, unless all copies are in use."""
        student.menu = None
        copies_in_use = sum(other.uses_copy for other in self.students)
        if copies_in_use >= self.settings.max_copies:
            reason = f"All {self.settings.max_copies} copies are in use. Try again soon."
            self._return_to_teacher(student, reason)
        elif kept_lab_id:
            self._resume_kept_lab(student, kept_lab_id)
        elif self.settings.self_paced_handout:
            self._start_copy(student, self.settings.self_paced_handout)
        else:
            # The next status asks the teacher for a handout, and the copy starts when that arrives.
            student.awaits_handout = True
            self._schedule_status()

    def _resume_kept_lab(self, student: Student, kept_lab_id: int) -> None:
        """Start a copy from a kept lab. If it has been replaced since it was listed, list the labs again."""
        if handout := self._lab_store.load(kept_lab_id):
            self._start_copy(student, handout, kept_lab_id)
        else:
            self._show_menu_or_request_copy(student)

    def _start_copy(
        self, student: Student, handout: messages.Handout, kept_lab_id: int | None = None
    ) -> None:
        """Fork a copy that starts from the handout, and connect it to the student's terminal."""
        student.awaits_handout = False
        student.progress = None
        student.materials = handout.materials
        student.kept_lab_id = kept_lab_id
        terminal = student.terminal
        terminal.invalidate()

        def relay_output(output: bytes) -> None:
            terminal.relay(output, copy.pause_output, copy.resume_output)

        greeting = self._greeting(student, is_resuming=bool(kept_lab_id))
        start = messages.Start(handout, terminal.palette, student.identity.seat, self._has_teacher, greeting)
        on_event = partial(self._handle_copy_event, student)
        try:
            copy = CopyProcess(self._fork_server, start, terminal.size, relay_output, on_event)
        except OSError:
            on_event(Stopped())
        else:
            student.copy = copy
        self._update_audience()

    def _greeting(self, student: Student, is_resuming: bool) -> str:
        """Return the notice that a student's copy shows when it opens."""
        if not self._has_teacher:
            return (
                f"Welcome, {student.identity.name}. Your answers to questions are recorded for the teacher."
            )
        key_help = "y follows the teacher again, and ^ offers your lab to the class."
        if is_resuming:
            return f"Here is your lab again. {key_help}"
        return f"This is your own copy: step and tune as you like. {key_help}"

    def _handle_copy_event(self, student: Student, event: CopyEvent) -> None:
        """Act on a message from a student's copy, or on its having stopped."""
        match event:
            case messages.Progress():
                student.progress = event
                self._schedule_status()
            case messages.Answered():
                self._record_lesson_answer(student)  # An earlier answer may still be unmarked.
                student.unmarked_answer = event
            case messages.Solved(asked_in, right_answer):
                if student.unmarked_answer and student.unmarked_answer.asked_in == asked_in:
                    self._record_lesson_answer(student, right_answer)
                else:
                    self._record.note_solution_shown(student.identity.name, asked_in)
            case messages.Failed(error):
                # A teacher's screen is taken to be the projector, so only a self-paced host shows the error.
                if not self._has_teacher:
                    text = f"In the copy of seat {student.identity.seat}: {printable(error)}"
                    self._send_to_teacher(messages.Problem(text))
            case messages.Done(follows=True):
                self._return_to_teacher(student)
            case messages.Done():
                self.dismiss(student)
            case Stopped():
                advice = "y opens it again." if self._has_teacher else "Join again to go on."
                self._return_to_teacher(student, f"Your copy has stopped. {advice}")

    def _return_to_teacher(self, student: Student, reason: str = "") -> None:
        """Close the student's copy or menu, and show them the teacher's screen and the reason.

        A self-paced class has no teacher to follow, so there the student is dismissed.
        """
        if not self._has_teacher:
            self.dismiss(student, reason)
            return
        student.awaits_handout = False
        student.menu = None
        student.notice = reason
        self._close_copy(student)
        self._update_audience()
        self._refresh_screen(student)

    def _close_copy(self, student: Student) -> None:
        """End the student's copy, if they have one, and keep its lab and any unmarked answer."""
        copy = student.copy
        if not copy:
            return
        student.copy = None
        copy.close()
        student.terminal.reset_after_copy()
        self._record_lesson_answer(student)
        self._keep_lab(student)

    def _keep_lab(self, student: Student) -> None:
        """Store the student's lab for them to resume, if they have changed it."""
        progress = student.progress
        if not progress or not progress.changed:
            return
        handout = messages.Handout(student.materials, progress.work)
        try:
            student.kept_lab_id = self._lab_store.keep(
                student.identity, progress.summary, handout, replaces=student.kept_lab_id
            )
        except sqlite3.Error:
            student.notice = "There is no room to keep your lab."
            self._send_to_teacher(
                messages.Problem("There is no room to keep any more of the students' labs.")
            )

    # Students' screens.

    def _refresh_screen(self, student: Student) -> None:
        """Rebuild a student's status line and paint their screen, unless they have left or have a copy."""
        if student in self.students and not student.copy:
            student.status_line = status_line(student, self._poll, self._has_teacher)
            self._paint(student)

    def _paint(self, student: Student) -> None:
        """Show a student their menu, or else the teacher's screen, above their status line."""
        picture: Picture | None
        if student.menu:
            picture = menu_picture(student, self._has_teacher)
        else:
            picture = self._pictures.picture_for(student.terminal.size)
        student.terminal.show(picture, student.status_line, retry=partial(self._refresh_screen, student))

    def _schedule_painting(self) -> None:
        """Paint the followers once the waiting messages are handled, so that outdated frames are skipped."""
        if not self._painting_is_scheduled:
            self._painting_is_scheduled = True
            asyncio.get_running_loop().call_soon(self._paint_followers)

    def _paint_followers(self) -> None:
        """Show the latest frame to every student who is watching the teacher's screen."""
        self._painting_is_scheduled = False
        followers = [student for student in self.students if not student.copy and not student.menu]
        for student in followers:
            self._paint(student)

    def _update_audience(self) -> None:
        """Work out which sizes to draw, and tell the teacher, after anyone starts or stops following."""
        terminal_sizes = {student.terminal.size for student in self.students if not student.copy}
        sizes_changed = self._pictures.set_terminal_sizes(terminal_sizes)
        if sizes_changed:
            self._schedule_painting()
        self._schedule_status()

    # The status that the teacher receives.

    def _schedule_status(self) -> None:
        """Send the teacher the class's status shortly, so that one message covers a burst of changes."""
        if not self._status_is_scheduled:
            self._status_is_scheduled = True
            asyncio.get_running_loop().call_later(STATUS_DELAY_SECONDS, self._send_status)

    def _send_status(self) -> None:
        """Tell the teacher who is in the class, the new votes, and which frames or handout are needed."""
        exploring = sum(student.copy is not None for student in self.students)
        status = messages.ClassStatus(
            watching=len(self.students) - exploring,
            exploring=exploring,
            explorers=self._explorers(),
            new_votes=self._unsent_votes,
            sizes_to_draw=self._pictures.sizes_to_draw,
            sizes_without_frame=self._pictures.sizes_without_frame,
            wants_handout=any(student.awaits_handout for student in self.students),
        )
        self._status_is_scheduled = False
        self._unsent_votes = []
        self._send_to_teacher(status)

    def _explorers(self) -> list[Explorer]:
        """Return a row of the teacher's roster for each student who has a copy open or a lab on offer."""
        explorers = []
        for student in self.students:
            if student.progress and (student.copy or student.is_offering_lab):
                identity = student.identity
                summary = clip(student.progress.summary, ROSTER_SUMMARY_COLUMNS)
                explorers.append(Explorer(identity.seat, identity.name, summary, student.is_offering_lab))
        return explorers
