"""Sending messages between tdlab's own processes: each is its length, then MessagePack of a known type."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import msgpack

_decoder = cache(msgpack.Decoder)


def packed(message: object) -> bytes:
    data = msgpack.encode(message)
    return len(data).to_bytes(4) + data


class Inbox:
    """Turns bytes, as they come, into messages of one union type. Anything else raises ValueError."""

    def __init__(self, kinds: Any, longest: int = 1 << 32) -> None:
        self._decoder, self._longest, self._held = _decoder(kinds), longest, bytearray()

    @property
    def missing(self) -> int:
        """The bytes still to come of the next length, or of the next message."""
        return 4 + (int.from_bytes(self._held[:4]) if len(self._held) >= 4 else 0) - len(self._held)

    def feed(self, data: bytes) -> list[Any]:
        self._held += data
        found = []
        while len(self._held) >= 4:
            length = int.from_bytes(self._held[:4])
            if length > self._longest:
                raise ValueError(f"A message of {length:,} bytes is too long.")
            if len(self._held) < 4 + length:
                break
            try:
                found.append(self._decoder.decode(self._held[4 : 4 + length]))
            except RecursionError as error:
                raise ValueError("A message is nested too deeply.") from error
            del self._held[: 4 + length]
        return found


def receive(link: socket.socket, kinds: Any) -> Any:
    """The next message, waiting for it; None if the other end has gone."""
    inbox = Inbox(kinds)
    with suppress(ConnectionError):
        while data := link.recv(min(inbox.missing, 1 << 20)):
            for message in inbox.feed(data):
                return message
    return None


async def messages(reader: asyncio.StreamReader, kinds: Any) -> AsyncIterator[Any]:
    inbox = Inbox(kinds)
    with suppress(ConnectionError):
        while data := await reader.read(1 << 20):
            for message in inbox.feed(data):
                yield message


def start_helper(module: str, *shared: int) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """A process of our own, and a link to it. It is in a group of its own, out of reach of ctrl+c."""
    ours, theirs = socket.socketpair()
    with theirs:
        descriptors = (theirs.fileno(), *shared)
        command = [sys.executable, "-P", "-m", module, *map(str, descriptors)]
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=descriptors, process_group=0
        )
    return process, ours
