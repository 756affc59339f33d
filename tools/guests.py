"""Students for tests and benchmarks: SSH clients on loopback, each with an emulated screen."""

import asyncio
import re
import time

import asyncssh
from emulator import Glass, key_bytes

CODE = "1234-5678"


def connect(port, password=CODE, name="anyone", **options):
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
    closed = False

    @classmethod
    async def join(cls, port, size=(80, 24), term="xterm-256color", env=None, **options):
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
        self.channel.write(b"".join(map(key_bytes, keys)))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.channel.change_terminal_size(columns, rows)

    async def expect(self, pattern, limit=40):
        deadline = time.monotonic() + limit
        while not (found := re.search(pattern, self.text)):
            assert time.monotonic() < deadline, f"never saw {pattern!r} in:\n{self.text}"
            await asyncio.sleep(0.02)
        return found
