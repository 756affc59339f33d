"""The one place that reaches into asyncssh. Its version is pinned for this file."""

import socket
import zlib
from functools import lru_cache
from typing import Any

from asyncssh import SSHServerChannel
from asyncssh.constants import MSG_IGNORE

from tdlab.classroom import limits


def held_bytes(channel: SSHServerChannel[bytes]) -> int:
    """Written to a guest and not yet sent. The public figure leaves out the connection's share."""
    connection: Any = channel.get_connection()
    waiting = connection._transport.get_write_buffer_size() if connection._transport else 0
    return int(channel.get_write_buffer_size() + connection._deferred_bytes + waiting)


class _SharedCompressor:
    """Each packet is compressed alone, so one frame is compressed once for the whole class."""

    @staticmethod
    @lru_cache(maxsize=32)
    def compress(payload: bytes) -> bytes:
        # The stream's header has gone already, and it is flushed after each packet: raw blocks continue it.
        deflate = zlib.compressobj(wbits=-15)
        return deflate.compress(payload) + deflate.flush(zlib.Z_SYNC_FLUSH)


def streamline(channel: SSHServerChannel[bytes]) -> None:
    """Cut what a frame costs, in time and in bytes, by dropping two precautions that cannot apply here.

    asyncssh sends an empty packet before each real one, for the sake of CBC ciphers; none is offered.
    It compresses without matching repeats, lest one channel's data reveal another's; here no match
    reaches outside its own packet.
    """
    connection: Any = channel.get_connection()
    send = connection._send_packet
    connection._send_packet = lambda kind, *rest: None if kind == MSG_IGNORE else send(kind, *rest)
    connection._compressor = _SharedCompressor()
    # So that a guest who stops reading is noticed before the system has queued megabytes.
    channel.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.HELD_BYTES)
