"""Keeps students' labs until the class ends, in a temporary database file so that they take no memory.

Anyone may join under any name. So a name gives the right to start from a lab, but only the seat that left a
lab can replace it.
"""

import hashlib
import sqlite3
import time
from typing import NamedTuple

from tdlab.classroom import limits
from tdlab.classroom.messages import Handout

PAGE_BYTES = 4096

# Many labs share the same materials, so those are stored once, under their digest.
_SCHEMA = f"""
    PRAGMA page_size = {PAGE_BYTES};
    PRAGMA cache_size = 64;
    CREATE TABLE materials (digest BLOB PRIMARY KEY, data BLOB);
    CREATE TABLE labs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name, seat, address, kept_at, summary, materials_digest, work
    );
    CREATE INDEX by_name ON labs (name);
    CREATE INDEX by_seat ON labs (seat);
"""


class Identity(NamedTuple):
    """Who a student is. They choose the name themselves, but each connection has its own seat number."""

    name: str
    seat: int
    address: str


class KeptLab(NamedTuple):
    """A stored lab, as a menu lists it. `kept_at` is a Unix time."""

    id: int
    summary: str
    kept_at: float


class LabStore:
    def __init__(self) -> None:
        # An empty name gives a temporary file, which SQLite deletes.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._database.execute(f"PRAGMA max_page_count = {limits.MAX_LAB_STORE_BYTES // PAGE_BYTES}")

    def keep(self, owner: Identity, summary: str, handout: Handout, replaces: int | None) -> int | None:
        """Store a lab and return its id.

        The lab with the id `replaces` is deleted if the same seat left it, and so are that seat's oldest labs
        beyond the limit. If there is no room, sqlite3.Error is raised and nothing changes.
        """
        digest = hashlib.sha256(handout.materials).digest()
        row = (owner.name.casefold(), owner.seat, owner.address, time.time(), summary, digest, handout.work)
        with self._database as database:
            database.execute("DELETE FROM labs WHERE id = ? AND seat = ?", (replaces, owner.seat))
            database.execute("INSERT OR IGNORE INTO materials VALUES (?, ?)", (digest, handout.materials))
            inserted = database.execute("INSERT INTO labs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            database.execute(
                "DELETE FROM labs WHERE id IN "
                "(SELECT id FROM labs WHERE seat = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (owner.seat, limits.MAX_KEPT_LABS_PER_SEAT),
            )
        return inserted.lastrowid

    def labs_for(self, student: Identity, offset: int, count: int) -> list[KeptLab]:
        """List up to `count` of the labs kept under a student's name, skipping the first `offset`.

        Labs from the same seat come first, then those from the same address. In each, the newest is first.
        """
        rows = self._database.execute(
            "SELECT id, summary, kept_at FROM labs WHERE name = ? "
            "ORDER BY seat = ? DESC, address = ? DESC, id DESC LIMIT ? OFFSET ?",
            (student.name.casefold(), student.seat, student.address, count, offset),
        )
        return [KeptLab(*row) for row in rows]

    def load(self, lab_id: int) -> Handout | None:
        """Return a stored lab, or None if its seat has replaced it since it was listed."""
        row = self._database.execute(
            "SELECT data, work FROM labs JOIN materials ON materials_digest = digest WHERE id = ?", (lab_id,)
        ).fetchone()
        return Handout(*row) if row else None
