"""Starting a class: the port, the gateway and the record."""

import errno
import ipaddress
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from tdlab.classroom.door import check_code, new_code
from tdlab.classroom.messages import Ready, Report, Settings, ToTeacher
from tdlab.classroom.record import record_path
from tdlab.classroom.wire import packed, receive, start_helper
from tdlab.classroom.work import handout_of
from tdlab.errors import InputError, quote
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.room import Room
from tdlab.tui.session import Session


def _listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((address, port), family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", 0) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use. Choose another, as in --port {port % 65535 + 1}."
            ) from error
        if isinstance(error, PermissionError):
            raise InputError(f"Port {port} needs root. Choose one above 1023 with --port.") from error
        raise InputError(
            f"Cannot listen on {quote(address)}: it is not an address of this machine."
        ) from error


class Class:
    """A running gateway. Use it in a `with` block, which ends the class."""

    def __init__(
        self,
        session: Session,
        palette: Palette,
        address: str,
        port: int,
        code: str | None,
        copies: int,
        self_paced: bool,
        record: str | None,
    ) -> None:
        if sys.platform == "win32":
            raise InputError(
                "Hosting needs Linux or macOS; on Windows, use WSL. Students can join from anything."
            )
        code = new_code() if code is None else check_code(code)
        with _listen(address, port) as listener:
            bound, port = listener.getsockname()[:2]
            self.record = record_path(record)
            self._gateway, self.link = start_helper("tdlab.classroom.gateway", listener.fileno())
        # These are compiled first. A method of the teacher's own is never compiled.
        methods = [spec.method.name for spec in session.lab.setup.specs if not spec.method.function]
        own_lab = handout_of(session) if self_paced else None
        self.link.sendall(packed(Settings(code, palette, copies, methods, os.fsencode(self.record), own_lab)))
        if not isinstance(ready := receive(self.link, ToTeacher), Ready):
            raise InputError(ready.why if ready else "The SSH server could not start.")
        where = ipaddress.ip_address(bound)
        name = socket.gethostname() if where.is_unspecified else bound
        self.room = Room(f"ssh -p {port} yourname@{name}", code, ready.fingerprint, where.is_loopback)

    def __enter__(self) -> Class:
        return self

    def __exit__(self, *_: object) -> None:
        self.link.close()
        self._gateway.terminate()
        try:
            self._gateway.wait(5)
        except subprocess.TimeoutExpired:
            self._gateway.kill()

    def serve_unattended(self, say: Callable[[str], None]) -> None:
        """Until ctrl+c or a signal."""
        for ending in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(ending) != signal.SIG_IGN:  # nohup
                signal.signal(ending, signal.default_int_handler)
        working = 0
        with suppress(KeyboardInterrupt):
            while message := receive(self.link, ToTeacher):
                if not isinstance(message, Report):
                    say(message.why)
                elif message.exploring != working:
                    working = message.exploring
                    say(f"{working} working")
            raise InputError("The SSH server has stopped.")
