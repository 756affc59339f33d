"""Students' labs, kept while the class lasts, in a nameless file so that they take no memory.

Anyone may type any name. So a name gives the right to start from a lab, and only the seat that left a lab can
ever replace it.
"""

import hashlib
import sqlite3
import time
from typing import NamedTuple

from tdlab.classroom import limits
from tdlab.classroom.messages import Handout

_TABLES = """
    PRAGMA page_size = 4096;
    PRAGMA cache_size = 64;
    CREATE TABLE materials (digest BLOB PRIMARY KEY, data BLOB);
    CREATE TABLE labs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name, seat, address, time, about, materials, work
    );
    CREATE INDEX by_name ON labs (name);
    CREATE INDEX by_seat ON labs (seat);
"""


class Owner(NamedTuple):
    name: str
    seat: int  # a number for each connection
    address: str


class Kept(NamedTuple):
    id: int
    about: str
    time: float


class Shelf:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._database.execute(f"PRAGMA max_page_count = {limits.SHELF_BYTES // 4096}")

    def keep(self, owner: Owner, about: str, handout: Handout, instead_of: int | None) -> int | None:
        """Returns its id. Raises sqlite3.Error when there is no room, and then nothing has changed."""
        digest = hashlib.sha256(handout.materials).digest()
        with self._database as database:
            database.execute("DELETE FROM labs WHERE id = ? AND seat = ?", (instead_of, owner.seat))
            database.execute("INSERT OR IGNORE INTO materials VALUES (?, ?)", (digest, handout.materials))
            added = database.execute(
                "INSERT INTO labs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (owner.name.casefold(), owner.seat, owner.address, time.time(), about, digest, handout.work),
            )
            database.execute(
                "DELETE FROM labs WHERE id IN "
                "(SELECT id FROM labs WHERE seat = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (owner.seat, limits.KEPT_LABS),
            )
        return added.lastrowid

    def labs_for(self, owner: Owner, skip: int, count: int) -> list[Kept]:
        """Under this name: this seat's first, then those from this address, and the newest first."""
        rows = self._database.execute(
            "SELECT id, about, time FROM labs WHERE name = ? "
            "ORDER BY seat = ? DESC, address = ? DESC, id DESC LIMIT ? OFFSET ?",
            (owner.name.casefold(), owner.seat, owner.address, count, skip),
        )
        return list(map(Kept._make, rows))

    def take(self, lab: int) -> Handout | None:
        """A copy of it. None if its own seat has replaced it since it was listed."""
        found = self._database.execute(
            "SELECT data, work FROM labs JOIN materials ON materials = digest WHERE id = ?", (lab,)
        ).fetchone()
        return Handout(*found) if found else None
