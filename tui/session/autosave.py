"""Keeping unsaved work in the data folder: whatever no command line could bring back.

The autosave is shown the lab and the map after anything that may have changed them, so it need not know the
many ways of leaving them. It writes soon after each change, so a crash loses only a moment.
"""

import secrets
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from tdlab.envs.description import Description, Grid
from tdlab.envs.documents import check_toml_size
from tdlab.errors import InputError
from tdlab.lab import kept
from tdlab.lab.saving import command_line, lab_text
from tdlab.lab.setup import Setup
from tdlab.tui.draft import Draft
from tdlab.words import plural

DELAY = 0.4  # The seconds from a change to its writing, so that a run of keys does not wait for the disk.
MAX_REMEMBERED_AS_SAVED = 20


@dataclass(eq=False)
class UnsavedWork:
    """A lab at a step, or a map that is being edited."""

    source: Setup | Draft
    step: int = 0
    path: Path | None = None
    written_contents: Setup | Grid | None = None  # This is what was last written, or last failed to be.
    written_step: int | None = None  # This is None if the writing failed.

    @property
    def contents(self) -> Setup | Grid:
        return self.source.grid if isinstance(self.source, Draft) else self.source

    @property
    def has_changed(self) -> bool:
        """Whether it needs writing. Stepping on does not count: the step is written when the lab is left."""
        return self.written_contents != self.contents

    @property
    def name(self) -> str:
        return self.source.grid.name if isinstance(self.source, Draft) else self.source.world.name

    @property
    def about(self) -> str:
        """A description for the list of kept work, such as "cliff at step 20, with 3 driven moves"."""
        if isinstance(self.source, Draft):
            return f"{kept.EDITED_MAP} {self.name}"
        counts = {"driven move": len(self.source.moves), "change": len(self.source.changes)}
        extras = " and ".join(plural(count, thing) for thing, count in counts.items() if count)
        place = f"{self.name} at step {self.step:,}"
        return f"{place}, with {extras}" if extras else place

    def write(self, launch_id: str) -> None:
        """Write it unless its file is up to date. After a failure, it is tried again when it changes."""
        if not self.has_changed and self.written_step == self.step:
            return
        self.written_contents = self.contents
        self.written_step = None
        text = self.source.text if isinstance(self.source, Draft) else lab_text(self.source, self.step)
        check_toml_size(text)
        self.path = self.path or kept.new_path(self.name, launch_id)
        kept.keep(self.path, self.about, text)
        self.written_step = self.step


def _manual_edits(setup: Setup) -> set[object]:
    """Return a lab's driven moves and its changes from a step on, whatever values those changes set."""
    return {*setup.moves, *(change._replace(value=0) for change in setup.changes)}


def _continues(new: Setup, old: Setup) -> bool:
    """Return whether everything that was done by hand in the old lab is still in the new one."""
    has_same_source = new.world is old.world and new.recording is old.recording
    return has_same_source and _manual_edits(new) >= _manual_edits(old)


class Autosave:
    def __init__(self) -> None:
        self.work: list[UnsavedWork] = []  # This is all that has had to be kept since the app started.
        self.due: float | None = None  # This is the time at which `write` should be called.
        self._launch_id = secrets.token_hex(3)  # It is part of the name of each file.
        self._current: UnsavedWork | None = None  # This is the lab on the screen, if it needs keeping.
        self._saved_setups: deque[Setup] = deque(maxlen=MAX_REMEMBERED_AS_SAVED)
        self._saved_worlds: deque[Description] = deque(maxlen=MAX_REMEMBERED_AS_SAVED)

    def mark_saved(self, saved: Setup | Grid) -> None:
        """Note that a lab or map needs no keeping: it was just opened or saved, or a lesson set it up."""
        if isinstance(saved, Setup):
            self._saved_setups.append(saved)
            self._saved_worlds.append(saved.world.description)
            if self._current and self._continues_current(saved):
                self._discard(self._current)
        else:
            self._saved_worlds.append(saved)
        for work in [work for work in self.work if work.contents == saved]:
            self._discard(work)

    def observe(self, setup: Setup, step: int, draft: Draft | None) -> None:
        """Take note of the lab and the map as they now are, and schedule a write if one is needed."""
        previous = self._current
        self._current = self._work_for_lab(setup)
        if self._current:
            self._current.source = setup
            self._current.step = step
        if draft and draft.unsaved:
            self._find_or_add(draft)

        has_left_a_lab = previous is not None and previous is not self._current
        if self.due is None and (has_left_a_lab or any(work.has_changed for work in self.work)):
            self.due = perf_counter() + DELAY

    def write(self) -> None:
        """Write all that can be written, and then raise an InputError for the first failure, if any."""
        self.due = None
        failures = []
        for work in self.work:
            try:
                work.write(self._launch_id)
            except InputError as error:
                failures.append(f"Could not keep {work.about}. {error}")
        if failures:
            raise InputError(failures[0])

    def _work_for_lab(self, setup: Setup) -> UnsavedWork | None:
        """Return the entry under which to keep this lab, or None if it needs no keeping."""
        if self._current and self._current.source is setup:
            return self._current
        if not self._needs_keeping(setup):
            return None
        if self._continues_current(setup):
            return self._current
        return self._find_or_add(setup)

    def _needs_keeping(self, setup: Setup) -> bool:
        if setup in self._saved_setups:
            return False
        if setup.moves or setup.changes:
            return True
        return command_line(setup) is None and setup.world.description not in self._saved_worlds

    def _continues_current(self, setup: Setup) -> bool:
        current = self._current.source if self._current else None
        return isinstance(current, Setup) and _continues(setup, current)

    def _find_or_add(self, source: Setup | Draft) -> UnsavedWork:
        for work in self.work:
            if work.source == source:
                return work
        new_work = UnsavedWork(source)
        self.work.append(new_work)
        labs = [work for work in self.work if isinstance(work.source, Setup)]
        if len(labs) > kept.MAX_FILES:
            self.work.remove(labs[0])
        return new_work

    def _discard(self, work: UnsavedWork) -> None:
        self.work.remove(work)
        if self._current is work:
            self._current = None
        if work.path:
            kept.forget(work.path)
