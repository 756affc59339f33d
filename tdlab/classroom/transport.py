"""Connects tdlab's processes. Each message is sent as its length, then MessagePack of a known type."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import msgpack

HEADER_BYTES = 4
READ_BYTES = 1 << 20

_decoder_for = cache(msgpack.Decoder)


def encode_message(message: object) -> bytes:
    """Return the message as MessagePack, preceded by its length."""
    body = msgpack.encode(message)
    return len(body).to_bytes(HEADER_BYTES) + body


class MessageDecoder:
    """Turns a stream of bytes into messages of one type, which may be a union."""

    def __init__(self, message_type: Any, max_message_bytes: int = 1 << 32) -> None:
        self._decoder = _decoder_for(message_type)
        self._max_message_bytes = max_message_bytes
        self._buffer = bytearray()

    @property
    def bytes_needed(self) -> int:
        """The number of bytes that would complete the next header or, if that is complete, its message."""
        if len(self._buffer) < HEADER_BYTES:
            return HEADER_BYTES - len(self._buffer)
        body_length = int.from_bytes(self._buffer[:HEADER_BYTES])
        return HEADER_BYTES + body_length - len(self._buffer)

    def feed(self, data: bytes) -> list[Any]:
        """Add bytes to the buffer, and return the messages that they complete.

        Raise ValueError if a message is too long, malformed or of another type.
        """
        self._buffer += data
        messages = []
        while len(self._buffer) >= HEADER_BYTES:
            body_length = int.from_bytes(self._buffer[:HEADER_BYTES])
            if body_length > self._max_message_bytes:
                raise ValueError(f"A message of {body_length:,} bytes is too long.")
            end = HEADER_BYTES + body_length
            if len(self._buffer) < end:
                break
            try:
                messages.append(self._decoder.decode(self._buffer[HEADER_BYTES:end]))
            except RecursionError as error:
                raise ValueError("A message is nested too deeply.") from error
            del self._buffer[:end]
        return messages


def receive_message(link: socket.socket, message_type: Any) -> Any:
    """Wait for the next message and return it, or return None if the other end has closed.

    Nothing beyond that message is read, so later ones stay in the socket.
    """
    decoder = MessageDecoder(message_type)
    with suppress(ConnectionError):
        while data := link.recv(min(decoder.bytes_needed, READ_BYTES)):
            if messages := decoder.feed(data):
                return messages[0]
    return None


async def read_messages(reader: asyncio.StreamReader, message_type: Any) -> AsyncIterator[Any]:
    """Yield each message as it arrives, until the other end closes."""
    decoder = MessageDecoder(message_type)
    with suppress(ConnectionError):
        while data := await reader.read(READ_BYTES):
            for message in decoder.feed(data):
                yield message


def start_process(module: str, *shared_descriptors: int) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Run a module in a child process, and return the process and a socket that is connected to it.

    The child's arguments are the file descriptor of its end of the socket, then the shared descriptors. It
    has a process group of its own, so that ctrl+c in the terminal does not reach it.
    """
    parent_end, child_end = socket.socketpair()
    with child_end:
        descriptors = (child_end.fileno(), *shared_descriptors)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            process_group=0,
        )
    return process, parent_end
