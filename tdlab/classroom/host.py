"""Starts a class from the teacher's process: it opens the port, chooses the record and runs the gateway."""

import errno
import ipaddress
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from tdlab.classroom.login import check_join_code, new_join_code
from tdlab.classroom.messages import ClassStatus, Ready, Settings, ToTeacher
from tdlab.classroom.record import record_path
from tdlab.classroom.transport import encode_message, receive_message, start_process
from tdlab.classroom.work import handout_of
from tdlab.errors import InputError, quote
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Classroom

HIGHEST_PORT = 65535
GATEWAY_EXIT_SECONDS = 5


def _listen(address: str, port: int) -> socket.socket:
    """Return a listening socket, or raise an InputError that says why there can be none."""
    try:
        family, *_ = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server((address, port), family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            next_port = port % HIGHEST_PORT + 1
            message = f"Port {port} is already in use. Choose another, as in --port {next_port}."
        elif isinstance(error, PermissionError):
            message = f"Port {port} needs root. Choose one above 1023 with --port."
        else:
            message = f"Cannot listen on {quote(address)}: it is not an address of this machine."
        raise InputError(message) from error


def _built_in_method_names(session: Session) -> list[str]:
    """Return the names of the lab's methods, leaving out the teacher's own, which are never compiled."""
    return [spec.method.name for spec in session.lab.setup.specs if spec.method.is_built_in]


class HostedClass:
    """A running gateway. Use it in a `with` block, which ends the class on exit."""

    def __init__(
        self,
        session: Session,
        palette: Palette,
        address: str,
        port: int,
        join_code: str | None,
        max_copies: int,
        self_paced: bool,
        record: str | None,
    ) -> None:
        """Start the gateway and wait until it is listening.

        Without a join code, a random one is used. Without a `record` path, answers go to the data folder.
        """
        if sys.platform == "win32":
            raise InputError(
                "Hosting needs Linux or macOS; on Windows, use WSL. Students can join from anything."
            )
        join_code = new_join_code() if join_code is None else check_join_code(join_code)
        with _listen(address, port) as listener:
            bound_address, bound_port = listener.getsockname()[:2]
            self.record = record_path(record)
            self._gateway, self.link = start_process("tdlab.classroom.gateway", listener.fileno())

        settings = Settings(
            join_code=join_code,
            palette=palette,
            max_copies=max_copies,
            methods_to_compile_first=_built_in_method_names(session),
            record_path=os.fsencode(self.record),
            self_paced_handout=handout_of(session) if self_paced else None,
        )
        self.link.sendall(encode_message(settings))
        fingerprint = self._wait_for_fingerprint()

        bound_ip = ipaddress.ip_address(bound_address)
        host_name = socket.gethostname() if bound_ip.is_unspecified else bound_address
        ssh_command = f"ssh -p {bound_port} yourname@{host_name}"
        self.classroom = Classroom(ssh_command, join_code, fingerprint, bound_ip.is_loopback)

    def _wait_for_fingerprint(self) -> str:
        """Return the host key's fingerprint once the gateway is ready. Raise InputError if it fails."""
        reply = receive_message(self.link, ToTeacher)
        if isinstance(reply, Ready):
            return reply.fingerprint
        raise InputError(reply.text if reply else "The SSH server could not start.")

    def __enter__(self) -> HostedClass:
        return self

    def __exit__(self, *_: object) -> None:
        """Ask the gateway to end the class, and kill it if it takes too long."""
        self.link.close()
        self._gateway.terminate()
        try:
            self._gateway.wait(GATEWAY_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._gateway.kill()

    def serve_unattended(self, print_line: Callable[[str], None]) -> None:
        """Print problems, and the number of students at work, until ctrl+c, SIGTERM or SIGHUP arrives."""
        for signal_number in (signal.SIGTERM, signal.SIGHUP):
            # A signal that is ignored, as SIGHUP is under nohup, stays ignored.
            if signal.getsignal(signal_number) != signal.SIG_IGN:
                signal.signal(signal_number, signal.default_int_handler)
        students_working = 0
        with suppress(KeyboardInterrupt):
            while message := receive_message(self.link, ToTeacher):
                if not isinstance(message, ClassStatus):
                    print_line(message.text)
                elif message.exploring != students_working:
                    students_working = message.exploring
                    print_line(f"{students_working} working")
            raise InputError("The SSH server has stopped.")
