"""Students for tests and benchmarks: SSH clients on loopback, each with an emulated screen."""

import asyncio
import re
import time

import asyncssh
from emulator import Glass, key_bytes

CODE = "1234-5678"


def connect(port, password=CODE, name="anyone", **options):
    """Connect to a class on this machine, ignoring the user's own SSH keys and configuration."""
    return asyncssh.connect(
        "127.0.0.1",
        port,
        username=name,
        password=password,
        known_hosts=None,
        client_keys=None,
        config=None,
        **options,
    )


class Guest(Glass, asyncssh.SSHClientSession):
    """An SSH session whose output is drawn on an emulated terminal."""

    closed = False

    @classmethod
    async def join(cls, port, size=(80, 24), term="xterm-256color", env=None, **options):
        """Return a guest who has logged in with a terminal of `size`, which is (columns, rows)."""
        guest = cls(*size)
        guest.connection = await connect(port, **options)
        guest.channel, _ = await guest.connection.create_session(
            lambda: guest, term_type=term, term_size=size, encoding=None, env=env or {}
        )
        return guest

    def data_received(self, data, datatype):
        self.feed(data)

    def connection_lost(self, exc):
        self.closed = True

    def type(self, *keys):
        """Send keys, each given as a character or by a name such as "enter"."""
        self.channel.write(b"".join(key_bytes(key) for key in keys))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.channel.change_terminal_size(columns, rows)

    async def expect(self, pattern, timeout_seconds=40):
        """Wait until the screen's text matches a regular expression, and return the match."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            if match := re.search(pattern, self.text):
                return match
            assert time.monotonic() < deadline, f"never saw {pattern!r} in:\n{self.text}"
            await asyncio.sleep(0.02)
