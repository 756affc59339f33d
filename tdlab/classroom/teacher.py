"""The teacher's app, which sends its frames and polls to the gateway and receives the state of the class."""

import asyncio
import socket
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

from tdlab.classroom import messages
from tdlab.classroom.broadcast import canvas_to_frame
from tdlab.classroom.transport import encode_message, read_messages
from tdlab.classroom.work import handout_of, open_handout
from tdlab.errors import InputError
from tdlab.tui.actions.teaching import visit
from tdlab.tui.app import TdlabApp
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.frame import draw_frame
from tdlab.tui.pages.roster import Roster
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Classroom


class FrameInterval(NamedTuple):
    """The least time between frames that are sent to the class, which grows with the size of the class."""

    min_seconds: float
    seconds_per_follower: float

    def seconds_for(self, followers: int) -> float:
        return max(self.min_seconds, self.seconds_per_follower * followers)


# Frames that only continue an animation are sent less often, so a large class sees less of the motion.
CONTENT_INTERVAL = FrameInterval(min_seconds=0.03, seconds_per_follower=0.0002)
ANIMATION_INTERVAL = FrameInterval(min_seconds=0.11, seconds_per_follower=0.0006)


class TeacherApp(TdlabApp):
    """The ordinary app, with a link to the gateway of a class."""

    def __init__(
        self, session: Session, palette: Palette, classroom: Classroom, gateway_link: socket.socket
    ) -> None:
        super().__init__(session, palette)
        session.host(classroom)
        self._classroom = classroom
        self._gateway_link = gateway_link
        self._sizes_to_draw: set[messages.Size] = set()
        self._sent_canvases: dict[messages.Size, Canvas] = {}
        self._needs_broadcast = asyncio.Event()
        self._announced_poll = messages.PollState()

    def on_mount(self) -> None:
        self.run_worker(self._talk_to_gateway())

    def before_frame(self) -> None:
        """Note that the teacher's screen is being redrawn, so the class needs a new frame too."""
        self._needs_broadcast.set()

    def _send_to_gateway(self, message: messages.ToGateway) -> None:
        self._gateway_writer.write(encode_message(message))

    def _announce_poll(self) -> None:
        """Tell the gateway if a poll has opened or closed.

        Call this before sending a frame or a handout, so that the gateway refuses copies from the moment
        that anything of the poll can be seen.
        """
        poll = self._classroom.poll
        state = (
            messages.PollState(poll.number, poll.question, poll.revealed) if poll else messages.PollState()
        )
        if state.number != self._announced_poll.number or state.revealed != self._announced_poll.revealed:
            self._announced_poll = state
            self._send_to_gateway(state)

    async def _talk_to_gateway(self) -> None:
        """Broadcast frames and handle the gateway's messages. If the gateway stops, tell the teacher."""
        reader, self._gateway_writer = await asyncio.open_connection(sock=self._gateway_link)
        classroom = self._classroom
        classroom.connect(
            call_back=lambda reason: self._send_to_gateway(messages.Recall(reason)),
            fetch=lambda seat: self._send_to_gateway(messages.FetchLab(seat)),
        )
        broadcaster = self.run_worker(self._broadcast_frames())

        async for message in read_messages(reader, messages.ToTeacher):
            needs_redraw = self._handle_gateway_message(message)
            if needs_redraw:
                self.changed()

        broadcaster.cancel()
        classroom.set_attendance(watching=0, exploring=0, explorers=[])
        self.session.tell("The SSH server has stopped. Save the lab, and start tdlab host again.", alarm=True)
        self.changed()

    def _handle_gateway_message(self, message: messages.ToTeacher) -> bool:
        """Act on a message from the gateway, and return whether the screen must be redrawn."""
        match message:
            case messages.ClassStatus():
                return self._apply_class_status(message)
            case messages.FetchedLab():
                with self.session.guarded():
                    self._show_student_lab(message)
            case messages.Problem(text):
                self.session.tell(text, alarm=True)
        return True

    def _apply_class_status(self, status: messages.ClassStatus) -> bool:
        """Take in the counts, votes and sizes, and send a handout if one is wanted.

        Return whether the screen must be redrawn.
        """
        classroom = self._classroom
        counts_before = (classroom.watching, classroom.exploring, classroom.offers)
        classroom.set_attendance(status.watching, status.exploring, status.explorers)
        classroom.record_votes(status.new_votes)

        # Forget the canvases that the gateway does not have, so that they are sent even if unchanged.
        self._sizes_to_draw = status.sizes_to_draw
        sizes_with_frame = status.sizes_to_draw - status.sizes_without_frame
        self._sent_canvases = {
            size: canvas for size, canvas in self._sent_canvases.items() if size in sizes_with_frame
        }

        if status.wants_handout:
            self._announce_poll()
            self._send_to_gateway(handout_of(self.session))

        counts_changed = counts_before != (classroom.watching, classroom.exploring, classroom.offers)
        roster_is_shown = isinstance(self.session.page, Roster)
        return bool(counts_changed or status.new_votes or status.sizes_without_frame or roster_is_shown)

    def _show_student_lab(self, fetched: messages.FetchedLab) -> None:
        """Put a student's lab on the teacher's screen, or raise InputError if it is gone or invalid."""
        if fetched.handout is None:
            raise InputError("That lab is no longer on offer.")
        try:
            _, work, setup = open_handout(fetched.handout)
        except InputError as error:
            raise InputError(f"That lab cannot be shown. {error}") from error
        visit(self.session, fetched.seat, setup, work.step, work.options, work.display)

    async def _broadcast_frames(self) -> None:
        """Send frames to the class whenever the teacher's screen has been redrawn, at a limited rate."""
        last_sent_step = 0
        last_content_time = 0.0
        last_frame_time = 0.0
        while True:
            await self._needs_broadcast.wait()
            self._needs_broadcast.clear()

            is_mid_animation = self.session.animation.is_past_first_frame
            has_new_content = not is_mid_animation or self.session.lab.steps != last_sent_step
            if has_new_content:
                due = last_content_time + CONTENT_INTERVAL.seconds_for(self._classroom.watching)
            else:
                due = last_frame_time + ANIMATION_INTERVAL.seconds_for(self._classroom.watching)

            seconds_early = due - perf_counter()
            if seconds_early > 0:
                # A redraw cuts the wait short, because its frame may be due sooner.
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._needs_broadcast.wait(), seconds_early)
                self._needs_broadcast.set()
                continue

            last_sent_step = self.session.lab.steps
            last_frame_time = perf_counter()
            if has_new_content:
                last_content_time = last_frame_time
            await self._send_frames()

    async def _send_frames(self) -> None:
        """Draw the screen at each size that the class needs, and send the frames that have changed.

        This yields to the event loop after each size, so that the teacher's keys are not kept waiting.
        """
        self._announce_poll()
        for size in sorted(self._sizes_to_draw):
            self._announce_poll()  # A key may have opened one since the last size was drawn.
            canvas = draw_frame(self.session, *size, audience=True)
            if not canvas.looks_like(self._sent_canvases.get(size)):
                self._sent_canvases[size] = canvas
                self._send_to_gateway(canvas_to_frame(size, canvas))
            await asyncio.sleep(0)
        with suppress(ConnectionError):
            await self._gateway_writer.drain()
