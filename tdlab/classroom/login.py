"""Logging in to a class: the join code, the host key, and the throttle on guessing the code."""

import hmac
import os
import re
import secrets
from pathlib import Path

lazy import asyncssh

from tdlab.classroom import limits
from tdlab.classroom.token_bucket import TokenBucket
from tdlab.errors import InputError
from tdlab.files import data_folder

MAX_CODE_LENGTH = 32


def new_join_code() -> str:
    """Return eight random digits. Unlike letters, digits are easy to understand when read aloud."""
    return f"{secrets.randbelow(10_000):04}-{secrets.randbelow(10_000):04}"


def _normalise_code(code: str) -> bytes:
    """Return the form in which join codes are compared, which ignores case, spaces and dashes."""
    return re.sub(r"[\s-]", "", code).casefold().encode(errors="replace")


def check_join_code(code: str) -> str:
    """Return the code that the teacher chose, or raise InputError if it cannot be used."""
    if not _normalise_code(code) or len(code) > MAX_CODE_LENGTH or not code.isprintable():
        raise InputError(
            f"A join code needs from 1 to {MAX_CODE_LENGTH} printable characters, besides spaces and dashes."
        )
    return code


def ensure_host_key() -> Path:
    """Return the path of the SSH host key, creating it if there is none. Only its owner can read it."""
    path = data_folder() / "host_key"
    if not path.exists():
        temporary = path.with_name(f"host_key.{os.getpid()}")
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "wb") as file:
            file.write(asyncssh.generate_private_key("ssh-ed25519").export_private_key())
        temporary.replace(path)
    path.chmod(0o600)
    return path


class LoginThrottle:
    """Checks join codes. After many wrong ones, attempts wait their turn, but none is refused unchecked.

    A right code waits in the same queue as wrong ones, or else a quick reply would give it away. It spends no
    tokens, so a class that shares one address gets in after any number of typing mistakes.
    """

    def __init__(self, join_code: str) -> None:
        self._join_code = _normalise_code(join_code)
        self._overall_bucket = TokenBucket(limits.GUESS_BURST_OVERALL, limits.GUESSES_PER_SECOND_OVERALL)
        self._address_buckets: dict[str, TokenBucket] = {}

    async def check_code(self, address: str, code: str) -> bool:
        """Wait until the limits on guessing allow an attempt, then return whether `code` is right."""
        address_bucket = self._bucket_for(address)
        async with address_bucket.lock:
            await address_bucket.wait_for_token()
            async with self._overall_bucket.lock:
                await self._overall_bucket.wait_for_token()
                if hmac.compare_digest(_normalise_code(code), self._join_code):
                    return True
                address_bucket.spend(1)
                self._overall_bucket.spend(1)
                return False

    def _bucket_for(self, address: str) -> TokenBucket:
        """Return the bucket of an address. Buckets that are not in use are dropped, to bound the memory."""
        self._address_buckets = {
            other_address: bucket
            for other_address, bucket in self._address_buckets.items()
            if bucket.is_in_use
        }
        new_bucket = TokenBucket(limits.GUESS_BURST_PER_ADDRESS, limits.GUESSES_PER_SECOND_PER_ADDRESS)
        return self._address_buckets.setdefault(address, new_bucket)
