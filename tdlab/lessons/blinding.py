"""The teacher's secret, which stops students from finding a blind worksheet's key by trying seeds."""

import hmac
import os
import secrets
from pathlib import Path

from tdlab.errors import InputError
from tdlab.files import data_folder, reading

SECRET_BYTES = 32
OWNER_ONLY = 0o600


def secret_path() -> Path:
    return data_folder() / "worksheet_secret"


def create_secret() -> bool:
    """Create the secret, readable by its owner alone, unless it exists. Return whether it was created."""
    try:
        descriptor = os.open(secret_path(), os.O_WRONLY | os.O_CREAT | os.O_EXCL, OWNER_ONLY)
        with open(descriptor, "w") as file:
            file.write(secrets.token_hex(SECRET_BYTES) + "\n")
    except FileExistsError:
        return False
    except OSError as error:
        raise InputError(
            f"Cannot keep the secret for --blind in {error.filename}: {error.strerror}."
        ) from error
    return True


def read_secret() -> bytes:
    """Return the secret as hexadecimal digits, or raise InputError if its file is missing or damaged."""
    with reading(secret_path()):
        secret = secret_path().read_bytes().strip()
        if len(secret) != 2 * SECRET_BYTES:
            raise InputError(
                "It is damaged. Restore your copy, or delete it to get a new secret and new sheets."
            )
    return secret


def secret_number(secret: bytes, *parts: object) -> int:
    """Return a 256-bit number that depends on `parts`, and cannot be predicted without the secret."""
    message = "\n".join(map(str, parts)).encode(errors="backslashreplace")
    return int.from_bytes(hmac.digest(secret, message, "sha256"))
