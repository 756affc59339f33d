"""The join code, the host key, and the throttle on guessing."""

import asyncio
import hmac
import os
import re
import secrets
from pathlib import Path
from time import monotonic

from tdlab.classroom import limits
from tdlab.errors import InputError
from tdlab.files import data_folder


def new_code() -> str:
    """Digits, since they are read aloud alike in every accent."""
    return f"{secrets.randbelow(10_000):04}-{secrets.randbelow(10_000):04}"


def _bare(code: str) -> bytes:
    return re.sub(r"[\s-]", "", code).casefold().encode(errors="replace")


def check_code(code: str) -> str:
    if not (_bare(code) and len(code) <= 32 and code.isprintable()):
        raise InputError("A join code needs from 1 to 32 printable characters, besides spaces and dashes.")
    return code


def host_key_path() -> Path:
    """The key's file. It is made once, readable by its owner alone."""
    import asyncssh

    path = data_folder() / "host_key"
    if not path.exists():
        draft = path.with_name(f"host_key.{os.getpid()}")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(asyncssh.generate_private_key("ssh-ed25519").export_private_key())
        draft.replace(path)
    path.chmod(0o600)
    return path


class Bucket:
    """An allowance that refills at a steady rate."""

    def __init__(self, size: float, rate: float) -> None:
        self.size, self.rate = size, rate
        self._level, self._when = size, monotonic()
        self.turn = asyncio.Lock()

    @property
    def level(self) -> float:
        now = monotonic()
        self._level, self._when = min(self.size, self._level + (now - self._when) * self.rate), now
        return self._level

    def spend(self, amount: float) -> None:
        self._level = self.level - amount

    async def wait_for_one(self) -> None:
        while self.level < 1:
            await asyncio.sleep((1 - self.level) / self.rate)


class Door:
    """Checks codes. After many wrong ones, tries wait their turn; none is ever turned away unchecked.

    A right code waits in the same queue as wrong ones, or its speed would give it away, but it uses
    up no allowance. So a class behind one address gets in past any number of typing mistakes.
    """

    def __init__(self, code: str) -> None:
        self._code = _bare(code)
        self._all = Bucket(limits.ALL_FREE_GUESSES, limits.ALL_GUESSES_A_SECOND)
        self._by_address: dict[str, Bucket] = {}

    async def admits(self, address: str, code: str) -> bool:
        self._by_address = {a: b for a, b in self._by_address.items() if b.level < b.size or b.turn.locked()}
        own = self._by_address.setdefault(address, Bucket(limits.FREE_GUESSES, limits.GUESSES_A_SECOND))
        async with own.turn:
            await own.wait_for_one()
            async with self._all.turn:
                await self._all.wait_for_one()
                if hmac.compare_digest(_bare(code), self._code):
                    return True
                own.spend(1)
                self._all.spend(1)
                return False
