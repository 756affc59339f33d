"""The teacher's app: it sends its picture and its questions to the gateway, and hears from the class."""

import asyncio
import socket
from contextlib import suppress
from time import perf_counter

from tdlab.classroom import messages as m
from tdlab.classroom.broadcast import frame_of
from tdlab.classroom.wire import messages, packed
from tdlab.classroom.work import handout_of, opened
from tdlab.errors import InputError
from tdlab.tui.actions.teaching import visit
from tdlab.tui.app import TdlabApp
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.frame import draw_frame
from tdlab.tui.pages.roster import Roster
from tdlab.tui.room import Room
from tdlab.tui.session import Session

# Seconds between frames to the class: at least, and for each follower. A large class sees less of the motion.
NEWS_GAP, MOTION_GAP = (0.03, 0.0002), (0.11, 0.0006)


class TeacherApp(TdlabApp):
    def __init__(self, session: Session, palette: Palette, room: Room, link: socket.socket) -> None:
        super().__init__(session, palette)
        self._room, self._link, session.room = room, link, room
        self._sizes: set[m.Size] = set()
        self._sent: dict[m.Size, Canvas] = {}
        self._stale = asyncio.Event()
        self._announced = m.Asking()

    def on_mount(self) -> None:
        self.run_worker(self._hear_class())

    def drawing(self) -> None:
        self._stale.set()

    def _send(self, message: m.ToGateway) -> None:
        self._gateway.write(packed(message))

    def _announce_poll(self) -> None:
        """Tell the gateway if a poll has opened or closed.

        Call this before sending a frame or a handout, so that the gateway refuses copies from the moment
        that anything of the poll can be seen.
        """
        poll = self._room.poll
        asking = m.Asking(poll.number, poll.question, poll.revealed) if poll else m.Asking()
        if (asking.poll, asking.revealed) != (self._announced.poll, self._announced.revealed):
            self._announced = asking
            self._send(asking)

    async def _hear_class(self) -> None:
        reader, self._gateway = await asyncio.open_connection(sock=self._link)
        room = self._room
        room.call_back = lambda why: self._send(m.Recall(why))
        room.fetch = lambda seat: self._send(m.Fetch(seat))
        broadcasting = self.run_worker(self._broadcast())
        async for message in messages(reader, m.ToTeacher):
            if isinstance(message, m.Report) and not self._take_report(message):
                continue
            if isinstance(message, m.Fetched):
                with self.session.guarded():
                    self._show(message)
            elif isinstance(message, m.Trouble):
                self.session.tell(message.why, alarm=True)
            self.changed()
        broadcasting.cancel()
        room.watching, room.exploring, room.explorers = 0, 0, []
        self.session.tell("The SSH server has stopped. Save the lab, and start tdlab host again.", alarm=True)
        self.changed()

    def _take_report(self, report: m.Report) -> bool:
        """True if anything has to be drawn for it."""
        room = self._room
        before = room.watching, room.exploring, room.offers
        room.watching, room.exploring, room.explorers = report.watching, report.exploring, report.explorers
        for vote in report.votes:
            room.polls[vote.poll - 1].votes[vote.seat] = vote
        self._sizes = report.sizes
        self._sent = {size: self._sent[size] for size in self._sent.keys() & report.sizes - report.missing}
        if report.wants_handout:
            self._announce_poll()
            self._send(handout_of(self.session))
        counts_differ = before != (room.watching, room.exploring, room.offers)
        return bool(counts_differ or report.votes or report.missing) or isinstance(self.session.page, Roster)

    def _show(self, fetched: m.Fetched) -> None:
        if fetched.handout is None:
            raise InputError("That lab is no longer on offer.")
        try:
            _, work, setup = opened(fetched.handout)
        except InputError as error:
            raise InputError(f"That lab cannot be shown. {error}") from error
        visit(self.session, fetched.seat, setup, work.step, work.look, work.display)

    async def _broadcast(self) -> None:
        """After the teacher's own frame, and one size at a time, so that the teacher's keys come first."""
        room, step, news_at, sent_at = self._room, 0, 0.0, 0.0
        while await self._stale.wait():
            self._stale.clear()
            motion = self.session.motion
            is_news = motion.held or not motion.index or self.session.lab.steps != step
            (least, each), since = (NEWS_GAP, news_at) if is_news else (MOTION_GAP, sent_at)
            if (early := since + max(least, each * room.watching) - perf_counter()) > 0:
                with suppress(TimeoutError):  # a newer frame may be more pressing
                    await asyncio.wait_for(self._stale.wait(), early)
                self._stale.set()
                continue
            step, sent_at = self.session.lab.steps, perf_counter()
            news_at = sent_at if is_news else news_at
            self._announce_poll()
            for size in sorted(self._sizes):
                self._announce_poll()  # A key may have opened one since the last size was drawn.
                canvas = draw_frame(self.session, *size, audience=True)
                if not canvas.looks_like(self._sent.get(size)):
                    self._sent[size] = canvas
                    self._send(frame_of(size, canvas))
                await asyncio.sleep(0)
            with suppress(ConnectionError):
                await self._gateway.drain()
