"""One rule: whatever no command line can bring back is kept in the data folder.

The keeper is shown the lab and the map after anything that may have changed them, and so needs to
know nothing of the ways in which they are left. It writes ahead, so a crash loses only a moment.
"""

import secrets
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

DELAY = 0.4  # seconds from a change to its writing, so that a run of keys is not held up by the disk


@dataclass(eq=False)
class Work:
    """A lab at a step, or a map being edited."""

    source: Setup | Draft
    step: int = 0
    path: Path | None = None
    written: object = None

    @property
    def recipe(self) -> Setup | Grid:
        return self.source.grid if isinstance(self.source, Draft) else self.source

    @property
    def name(self) -> str:
        return self.source.grid.name if isinstance(self.source, Draft) else self.source.world.name

    @property
    def about(self) -> str:
        if isinstance(setup := self.source, Draft):
            return f"{kept.EDITED_MAP} {self.name}"
        counts = ((len(setup.moves), "driven move"), (len(setup.changes), "change"))
        facts = " and ".join(plural(count, thing) for count, thing in counts if count)
        return f"{self.name} at step {self.step:,}" + (f", with {facts}" if facts else "")

    def write(self, launch: str) -> None:
        if self.written != (self.recipe, self.step):
            text = self.source.text if isinstance(self.source, Draft) else lab_text(self.source, self.step)
            check_toml_size(text)
            self.path = self.path or kept.new_path(self.name, launch)
            kept.keep(self.path, self.about, text)
            self.written = self.recipe, self.step


def _continues(new: Setup, old: Setup) -> bool:
    """Whether all that was staged in the old lab is still in the new one."""

    def staged(setup: Setup) -> set[object]:
        return {*setup.moves, *(change._replace(value=0) for change in setup.changes)}

    return new.world is old.world and new.recording is old.recording and staged(new) >= staged(old)


class Keeper:
    def __init__(self) -> None:
        self.work: list[Work] = []  # all that this run has had to keep
        self._launch = secrets.token_hex(3)  # marks this run's files
        self._in_hand: Work | None = None
        self._on_file: list[Setup] = []
        self._worlds_on_file: list[Description] = []
        self.due: float | None = None

    def on_file(self, saved: Setup | Grid) -> None:
        """This can be had again without the keeper: it was just opened or saved, or a lesson staged it."""
        if isinstance(saved, Setup):
            self._on_file = [*self._on_file[-19:], saved]
        self._worlds_on_file = [
            *self._worlds_on_file[-19:],
            saved.world.description if isinstance(saved, Setup) else saved,
        ]
        if self._in_hand and isinstance(saved, Setup) and self._is_continued_by(saved):
            self._drop(self._in_hand)
        for work in [work for work in self.work if work.recipe == saved]:
            self._drop(work)

    def watch(self, setup: Setup, step: int, draft: Draft | None) -> None:
        hand = self._in_hand
        if not (hand and hand.source is setup):
            precious = self._is_precious(setup)
            if not (precious and self._is_continued_by(setup)):
                hand = self._work_for(setup) if precious else None
        if hand:
            hand.source, hand.step = setup, step
        if draft and draft.unsaved:
            self._work_for(draft)
        left, self._in_hand = self._in_hand not in (None, hand), hand
        if self.due is None and (left or any(_has_changed(work) for work in self.work)):
            self.due = perf_counter() + DELAY

    def write(self) -> None:
        """All that can be written is, and then the first failure is raised."""
        self.due, failures = None, []
        for work in self.work:
            try:
                work.write(self._launch)
            except InputError as error:
                work.written = work.recipe, None  # it is tried again when it changes, and on leaving
                failures.append(f"Could not keep {work.about}. {error}")
        if failures:
            raise InputError(failures[0])

    def _is_precious(self, setup: Setup) -> bool:
        if setup in self._on_file:
            return False
        if setup.moves or setup.changes:
            return True
        return command_line(setup) is None and setup.world.description not in self._worlds_on_file

    def _is_continued_by(self, setup: Setup) -> bool:
        held = self._in_hand.source if self._in_hand else None
        return isinstance(held, Setup) and _continues(setup, held)

    def _work_for(self, source: Setup | Draft) -> Work:
        found = next((work for work in self.work if work.source == source), None)
        if found is None:
            found = Work(source)
            self.work.append(found)
            labs = [work for work in self.work if isinstance(work.source, Setup)]
            if len(labs) > kept.MAX_FILES:
                self.work.remove(labs[0])
        return found

    def _drop(self, work: Work) -> None:
        self.work.remove(work)
        self._in_hand = None if self._in_hand is work else self._in_hand
        if work.path:
            kept.forget(work.path)


def _has_changed(work: Work) -> bool:
    """Merely stepping on is not worth a write: the step is brought up to date when the lab is left."""
    return not (isinstance(work.written, tuple) and work.written[0] == work.recipe)
