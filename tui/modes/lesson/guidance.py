"""What the page of a lesson asks of the views that are drawn beside it."""

from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.session.mode import Guidance
lazy from tdlab.lessons.spotlight import Part, read_spot


def guidance_for(progress: Progress) -> Guidance:
    """Return the page's guidance. When the student wanders, dimming ends but hiding does not."""
    pages = progress.lesson.pages
    page = pages[progress.page]
    # The whole lesson decides the layout, so that the maps hold still from page to page.
    parts_discussed = {read_spot(name).part for each_page in pages for name in each_page.spotlight}
    return Guidance(
        spotlight=() if progress.has_wandered else tuple(map(read_spot, page.spotlight)),
        hides_sums="sums" in progress.hidden,
        hides_verdicts="verdicts" in progress.hidden,
        prefers_maps=Part.DIAGRAM not in parts_discussed,
        scripted_moves=_scripted_moves(progress),
    )


def _scripted_moves(progress: Progress) -> tuple[tuple[int, int], ...]:
    """Return the moves that the lesson has driven. Until a page has been set up, that is all of them."""
    stage = progress.stages.get(progress.page)
    return stage.setup.moves if stage else progress.session.lab.setup.moves
