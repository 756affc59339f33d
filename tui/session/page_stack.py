"""The pages that are open. The simulator is at the bottom, and the top one is on the screen."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tdlab.tui.pages.page import Page


class PageStack:
    def __init__(self, first: Page) -> None:
        self._pages = [first]

    def __iter__(self) -> Iterator[Page]:
        return iter(self._pages)

    @property
    def first(self) -> Page:
        return self._pages[0]

    @property
    def top(self) -> Page:
        return self._pages[-1]

    @property
    def shows_first(self) -> bool:
        return len(self._pages) == 1

    def open(self, page: Page) -> None:
        self._pages.append(page)

    def close_top(self) -> None:
        """Go back to the page beneath. The first page is never closed."""
        if not self.shows_first:
            self._pages.pop().close()

    def return_to(self, page: Page) -> None:
        """Close every page above this one."""
        while self.top is not page:
            self.close_top()

    def return_to_first(self) -> None:
        self.return_to(self.first)

    def follow_setup(self) -> None:
        """Let each page catch up with a change of the lab's setup. A page may close itself as it does."""
        for page in list(self._pages):
            page.follow_setup()

    def toggle(self, page_class: type[Page]) -> None:
        """Open a page of this class, come back to it if it is covered, or close it if it is on top."""
        page = next((page for page in self._pages if type(page) is page_class), None)
        if page is None:
            self.open(page_class(self.first.session))
        elif page is self.top:
            self.close_top()
        else:
            self.return_to(page)
