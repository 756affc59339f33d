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
from tdlab.classroom.copies import ForkServer
from tdlab.classroom.door import Door, host_key_path
from tdlab.classroom.lecture import RECORDED, Lecture
from tdlab.classroom.messages import Ready, Settings, ToGateway, ToTeacher, Trouble
from tdlab.classroom.seat import Seat
from tdlab.classroom.wire import messages, packed, receive

SWEEP = 50  # connections closed between collections of garbage


class Gateway:
    def __init__(self, door: Door, lecture: Lecture) -> None:
        self.door, self.lecture = door, lecture
        self.connections = self._closed = 0

    def connection_closed(self) -> None:
        """A closed connection is a cycle that holds large buffers, and Python counts only objects."""
        self.connections, self._closed = self.connections - 1, self._closed + 1
        if self._closed % SWEEP == 0:
            asyncio.get_running_loop().call_soon(gc.collect)


class Visitor(asyncssh.SSHServer):
    """One connection. All that is not granted here, forwarding included, asyncssh refuses."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        self._gateway.connections += 1

    def connection_lost(self, exc: Exception | None) -> None:
        self._gateway.connection_closed()

    def begin_auth(self, username: str) -> bool:
        self._connection.send_auth_banner(f"{RECORDED}\nThe password is the class's join code.\n")
        return True

    def password_auth_supported(self) -> bool:
        return True

    async def validate_password(self, username: str, password: str) -> bool:
        address = self._connection.get_extra_info("peername")[0]
        return await self._gateway.door.admits(address, password)

    def auth_completed(self) -> None:
        if self._gateway.connections > limits.SEATS + limits.WAITING_LOGINS:
            self._connection.close()

    def session_requested(self) -> Seat:
        return Seat(self._gateway.lecture)


async def serve(
    settings: Settings, forks: ForkServer, link: socket.socket, listener: socket.socket, key: asyncssh.SSHKey
) -> None:
    reader, teacher = await asyncio.open_connection(sock=link)

    def tell(message: ToTeacher) -> None:
        if not teacher.is_closing():
            teacher.write(packed(message))

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, teacher.close)
    gateway = Gateway(Door(settings.code), Lecture(settings, forks, tell))
    server = await asyncssh.listen(
        sock=listener,
        backlog=limits.WAITING_LOGINS,
        server_factory=lambda: Visitor(gateway),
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
        # OpenSSH would choose ChaCha20, which costs asyncssh several times as much. Every client has AES.
        encryption_algs="-chacha20-poly1305@openssh.com",
    )
    gc.freeze()
    tell(Ready(key.get_fingerprint()))
    async for message in messages(reader, ToGateway):
        gateway.lecture.obey(message)
    server.close()
    gateway.lecture.end()
    await asyncio.sleep(0.2 if gateway.connections else 0)  # for the farewells to arrive


def main() -> None:
    link, listener = (socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:])
    with suppress(ValueError):  # a seat takes up to three files, and the usual allowance is 1,024
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    settings = receive(link, Settings)
    try:
        key = asyncssh.read_private_key(host_key_path())
    except (OSError, ValueError) as error:
        why = f"Cannot use the host key in tdlab's data folder: {error}. Mend or delete it."
        link.sendall(packed(Trouble(why)))
        return
    forks = ForkServer(settings.methods)
    try:
        asyncio.run(serve(settings, forks, link, listener, key))
    finally:
        forks.close()


if __name__ == "__main__":
    main()
