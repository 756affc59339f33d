"""The SSH server. `host.py` runs this module in a process of its own."""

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
from tdlab.classroom.lecture import Lecture
from tdlab.classroom.login import LoginThrottle, ensure_host_key
from tdlab.classroom.messages import Problem, Ready, Settings, ToGateway, ToTeacher
from tdlab.classroom.ssh_session import StudentSSHSession
from tdlab.classroom.transport import encode_message, read_messages, receive_message

LOGIN_BANNER = (
    "Your answers to questions are recorded for the teacher, under the name that you join with.\n"
    "The password is the class's join code.\n"
)
DISCONNECTIONS_PER_COLLECTION = 50
FAREWELL_SECONDS = 0.2
# A student takes up to three file descriptors, and a process is usually allowed only 1,024.
MAX_OPEN_FILES = 4096


class Gateway:
    """The state that all SSH connections share."""

    def __init__(self, login_throttle: LoginThrottle, lecture: Lecture) -> None:
        self.login_throttle = login_throttle
        self.lecture = lecture
        self.open_connections = 0
        self._closed_connections = 0

    def connection_opened(self) -> None:
        self.open_connections += 1

    def connection_closed(self) -> None:
        """Count a closed connection, and collect garbage after every so many.

        A closed connection is a reference cycle that holds large buffers. Python schedules collections by the
        number of objects and not by their size, so it would free them too late.
        """
        self.open_connections -= 1
        self._closed_connections += 1
        if self._closed_connections % DISCONNECTIONS_PER_COLLECTION == 0:
            asyncio.get_running_loop().call_soon(gc.collect)


class StudentSSHServer(asyncssh.SSHServer):
    """Handles one SSH connection. asyncssh refuses whatever is not granted here, including forwarding."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        self._gateway.connection_opened()

    def connection_lost(self, exc: Exception | None) -> None:
        self._gateway.connection_closed()

    def begin_auth(self, username: str) -> bool:
        """Show the banner, and return True to require authentication whatever the name."""
        self._connection.send_auth_banner(LOGIN_BANNER)
        return True

    def password_auth_supported(self) -> bool:
        return True

    async def validate_password(self, username: str, password: str) -> bool:
        """Return whether the password is the class's join code."""
        address = self._connection.get_extra_info("peername")[0]
        return await self._gateway.login_throttle.check_code(address, password)

    def auth_completed(self) -> None:
        """Close a connection that has just logged in if too many are open."""
        if self._gateway.open_connections > limits.MAX_SEATS + limits.MAX_WAITING_LOGINS:
            self._connection.close()

    def session_requested(self) -> StudentSSHSession:
        return StudentSSHSession(self._gateway.lecture)


async def _start_ssh_server(
    gateway: Gateway, listener: socket.socket, host_key: asyncssh.SSHKey
) -> asyncssh.SSHAcceptor:
    """Accept SSH connections on the listening socket, with passwords only and one session each."""
    return await asyncssh.listen(
        sock=listener,
        backlog=limits.MAX_WAITING_LOGINS,
        server_factory=lambda: StudentSSHServer(gateway),
        server_host_keys=[host_key],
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
        max_startups=limits.MAX_WAITING_LOGINS,
        login_timeout=limits.LOGIN_TIMEOUT_SECONDS,
        keepalive_interval=20,
        keepalive_count_max=3,
        window=1 << 15,
        # OpenSSH would choose ChaCha20, which costs asyncssh several times as much. Every client has AES.
        encryption_algs="-chacha20-poly1305@openssh.com",
    )


async def serve(
    settings: Settings,
    fork_server: ForkServer,
    teacher_link: socket.socket,
    listener: socket.socket,
    host_key: asyncssh.SSHKey,
) -> None:
    """Run the class until the link to the teacher closes or SIGTERM arrives."""
    teacher_reader, teacher_writer = await asyncio.open_connection(sock=teacher_link)

    def send_to_teacher(message: ToTeacher) -> None:
        if not teacher_writer.is_closing():
            teacher_writer.write(encode_message(message))

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, teacher_writer.close)
    gateway = Gateway(LoginThrottle(settings.join_code), Lecture(settings, fork_server, send_to_teacher))
    server = await _start_ssh_server(gateway, listener, host_key)
    gc.freeze()  # Later collections need not scan what has been loaded so far.
    send_to_teacher(Ready(host_key.get_fingerprint()))

    async for message in read_messages(teacher_reader, ToGateway):
        gateway.lecture.handle_teacher_message(message)

    server.close()
    gateway.lecture.end()
    # Give the farewell messages time to reach the students.
    await asyncio.sleep(FAREWELL_SECONDS if gateway.open_connections else 0)


def main() -> None:
    """Run the gateway. Its arguments are the descriptors of the teacher's link and the listening socket."""
    teacher_link = socket.socket(fileno=int(sys.argv[1]))
    listener = socket.socket(fileno=int(sys.argv[2]))
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # The hard limit may be lower.
        resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_OPEN_FILES, hard_limit))

    settings = receive_message(teacher_link, Settings)
    try:
        host_key = asyncssh.read_private_key(ensure_host_key())
    except (OSError, ValueError) as error:
        problem = Problem(f"Cannot use the host key in tdlab's data folder: {error}. Repair or delete it.")
        teacher_link.sendall(encode_message(problem))
        return

    fork_server = ForkServer(settings.methods_to_compile_first)
    try:
        asyncio.run(serve(settings, fork_server, teacher_link, listener, host_key))
    finally:
        fork_server.close()


if __name__ == "__main__":
    main()
