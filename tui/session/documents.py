"""What the session remembers about the user's files."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tdlab.learning.method import Method
from tdlab.tui.draft import Draft

if TYPE_CHECKING:
    from tdlab.lessons.script import Lesson

type FileStamp = tuple[int, int]  # A file's time of modification, and its size.


class Bookmark(NamedTuple):
    """The page at which the user left a lesson."""

    lesson: Lesson
    page: int


class Documents:
    def __init__(self) -> None:
        self.lab_path: Path | None = None  # The lab was last saved here.
        self.lesson_path: Path | None = None  # A screen was last added to this lesson.
        self.bookmark: Bookmark | None = None
        self.draft: Draft | None = None  # This is the map in the editor, which outlasts the editor's page.
        self._method_stamps: dict[Method, FileStamp] = {}

    def set_lab_path(self, path: Path | None) -> None:
        self.lab_path = path

    def set_lesson_path(self, path: Path) -> None:
        self.lesson_path = path

    def set_bookmark(self, bookmark: Bookmark | None) -> None:
        self.bookmark = bookmark

    def start_draft(self, draft: Draft) -> None:
        self.draft = draft

    def has_been_edited(self, method: Method, stamp: FileStamp) -> bool:
        """Return whether the file of this version of a user's method has changed since it was first seen."""
        return self._method_stamps.setdefault(method, stamp) != stamp

    def record_stamp(self, method: Method, stamp: FileStamp) -> None:
        self._method_stamps[method] = stamp
