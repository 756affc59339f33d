"""The SSH server, in a process of its own. Run as `python -m`, by the host."""

import asyncio
import gc
import resource
import signal
import socket
import sys
from contextlib import suppress

import asyncssh

from tdlab.classroom import limits
from tdlab.classroom.broadcast import Picture, canvas_sizes
from tdlab.classroom.copies import ForkServer
from tdlab.classroom.door import Door, host_key_path
from tdlab.classroom.seat import Seat
from tdlab.classroom.wire import Handout, Size, messages, packed, receive
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.questions import Question


class Visitor(asyncssh.SSHServer):
    """One connection. All that is not granted here, forwarding included, asyncssh refuses."""

    def __init__(self, gateway: "Gateway") -> None:
        self._gateway = gateway

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        self._gateway.connections.add(conn)

    def connection_lost(self, exc: Exception | None) -> None:
        self._gateway.connections.discard(self._connection)

    def password_auth_supported(self) -> bool:
        return True

    async def validate_password(self, username: str, password: str) -> bool:
        address = self._connection.get_extra_info("peername")[0]
        return await self._gateway.door.admits(address, password)

    def auth_completed(self) -> None:
        if len(self._gateway.connections) > limits.SEATS + limits.WAITING_LOGINS:
            self._connection.close()

    def session_requested(self) -> Seat:
        return Seat(self._gateway)


class Gateway:
    def __init__(
        self, code: str, palette: Palette, copies: int, methods: list[str], own_lab: Handout | None
    ) -> None:
        """With `own_lab`, there is no teacher, and each guest starts from that."""
        self.door, self.palette, self.fork_server = Door(code), palette, ForkServer(methods)
        self.self_paced, self._own_lab, self._most_copies = own_lab is not None, own_lab, copies
        self.seats: dict[Seat, None] = {}
        self.connections: set[asyncssh.SSHServerConnection] = set()
        self.question: Question | None = None
        self.revealed = False
        self._pictures: dict[Size, Picture] = {}
        self._sizes: dict[Size, Size] = {}
        self._report_is_due = False

    async def serve(self, link: socket.socket, listener: socket.socket, key: asyncssh.SSHKey) -> None:
        reader, self._teacher = await asyncio.open_connection(sock=link)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._teacher.close)
        server = await asyncssh.listen(
            sock=listener,
            backlog=limits.WAITING_LOGINS,
            server_factory=lambda: Visitor(self),
            server_host_keys=[key],
            config=None,
            encoding=None,
            line_editor=False,
            agent_forwarding=False,
            public_key_auth=False,
            kbdint_auth=False,
            gss_host=None,
            accept_env=["LANG", "LC_ALL", "COLORTERM", "NO_COLOR"],
            max_sessions=1,
            max_auth_tries=6,
            max_startups=limits.WAITING_LOGINS,
            login_timeout=limits.LOGIN_SECONDS,
            keepalive_interval=20,
            keepalive_count_max=3,
            window=1 << 15,
            # Clients prefer no compression, so it is not offered: frames shrink by more than half.
            compression_algs=["zlib@openssh.com", "zlib"],
            encryption_algs=["aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes128-ctr", "aes256-ctr"],
        )
        self._teacher.write(packed("ready", key.get_fingerprint()))
        async for kind, *body in messages(reader):
            getattr(self, f"_on_{kind}")(*body)
        server.close()
        for seat in list(self.seats):
            seat.send_away("The class has ended.")
        await asyncio.sleep(0.2 * bool(self.connections))  # for the farewells to arrive

    # From the teacher.

    def _on_frame(self, size: Size, canvas: Canvas) -> None:
        self._pictures[size] = Picture(canvas, self._pictures.get(size))
        for seat in self.seats:
            if self._sizes.get(seat.size) == size:
                seat.paint(only_picture=True)

    def _on_question(self, question: Question | None, revealed: bool) -> None:
        self.question, self.revealed = question, revealed
        for seat in self.seats:
            if not revealed:
                seat.typed = seat.answer = seat.message = ""
            seat.paint()

    def _on_handout(self, handout: Handout) -> None:
        for seat in [seat for seat in self.seats if seat.wants_copy]:
            seat.explore(handout)
        self.regroup()

    def _on_recall(self) -> None:
        for seat in [seat for seat in self.seats if seat.copy or seat.wants_copy]:
            seat.follow(message="The teacher has called everyone back. y takes a new copy.")

    # From the seats.

    def arrive(self, seat: Seat) -> None:
        self.seats[seat] = None
        if self.self_paced:
            self.request_copy(seat)
        self.regroup()
        seat.paint()

    def depart(self, seat: Seat) -> None:
        self.seats.pop(seat, None)
        self.regroup()

    def request_copy(self, seat: Seat) -> None:
        if sum(bool(other.copy or other.wants_copy) for other in self.seats) >= self._most_copies:
            seat.message = f"All {self._most_copies} copies are in use. Try again soon."
            if self.self_paced:
                seat.send_away(seat.message)
        elif self._own_lab:
            seat.explore(self._own_lab)
        else:
            seat.wants_copy = True
            self.report_soon()

    def picture_for(self, terminal: Size) -> Picture | None:
        return self._pictures.get(self._sizes.get(terminal, (0, 0)))

    def regroup(self) -> None:
        """After anyone has come, gone or resized."""
        old, self._sizes = self._sizes, canvas_sizes({seat.size for seat in self.seats if not seat.copy})
        if old != self._sizes:
            self._pictures = {size: p for size, p in self._pictures.items() if size in self._sizes.values()}
            asyncio.get_running_loop().call_soon(self._paint_all)
        self.report_soon()

    def _paint_all(self) -> None:
        for seat in list(self.seats):
            seat.paint()

    def report_soon(self) -> None:
        """However busy the class, the teacher's process hears of it at most twenty times a second."""
        if not self._report_is_due:
            self._report_is_due = True
            asyncio.get_running_loop().call_later(0.05, self._report)

    def _report(self) -> None:
        self._report_is_due = False
        if not self._teacher.is_closing():
            exploring = sum(seat.copy is not None for seat in self.seats)
            answers = [seat.answer for seat in self.seats if seat.answer]
            wanted = any(seat.wants_copy for seat in self.seats)
            sizes = set(self._sizes.values())
            self._teacher.write(
                packed(
                    len(self.seats) - exploring,
                    exploring,
                    answers,
                    sizes,
                    sizes - set(self._pictures),
                    wanted,
                )
            )


def main() -> None:
    link, listener = (socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:])
    with suppress(ValueError):  # a seat takes up to three files, and the usual allowance is 1,024
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    settings = receive(link)
    try:
        key = asyncssh.read_private_key(host_key_path())
    except (OSError, ValueError) as error:
        link.sendall(
            packed("error", f"Cannot use the host key in tdlab's data folder: {error}. Mend or delete it.")
        )
        return
    gateway = Gateway(*settings)
    gc.freeze()
    try:
        asyncio.run(gateway.serve(link, listener, key))
    finally:
        gateway.fork_server.close()


if __name__ == "__main__":
    main()
