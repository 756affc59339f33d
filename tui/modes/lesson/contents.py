"""The list of a lesson's pages, from which the user picks one to jump to."""

from tdlab.tui.asking import Choice
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.modes.lesson.progress import Progress
lazy from tdlab.lessons.facts import without_numbers

MAX_FIRST_WORDS_WIDTH = 60


def page_choices(progress: Progress) -> list[Choice]:
    """Return a choice for each page, whose value is the page's number, counting from 1.

    A page that follows a question may begin with the answer, so its words are left out until it is reached.
    """
    pages = progress.lesson.pages
    choices = []
    for index, page in enumerate(pages):
        follows_open_question = index > 0 and pages[index - 1].ask and index - 1 not in progress.solved
        if follows_open_question:
            words = f"(the answer to page {index})"
        else:
            words = clip(" ".join(without_numbers(page.text).split()), MAX_FIRST_WORDS_WIDTH)
        number = str(index + 1)
        choices.append(Choice(number, number, words))
    return choices
