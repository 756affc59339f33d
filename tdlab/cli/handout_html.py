"""The HTML of a lesson's handout. web_page.css keeps each answer out of sight, on screen and on paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tdlab.cli.web_page import Html, join, markup, web_page
from tdlab.lessons.typesetting import keep_equations_whole
from tdlab.tui.questions import Question

BLANK_LINES = re.compile(r"\n\s*\n")


class Picture(NamedTuple):
    svg: str
    alt_text: str


@dataclass
class HandoutPage:
    number: int
    text: str  # This has its numbers filled in.
    picture: Picture | None = None
    question: Question | None = None


def handout_html(title: str, pages: Sequence[HandoutPage]) -> str:
    """Return the whole document: the title, each page, and for a printed copy, a list of the answers."""
    parts = [markup(t"<h1>{title}</h1>")]
    printed_answers = []
    for page in pages:
        parts.append(_page_section(page))
        if page.question:
            answer = _answer_text(page.question)
            parts.append(_folded_answer(answer))
            printed_answers.append(markup(t"<li>Page {page.number}: {answer}</li>"))
    if printed_answers:
        answer_list = markup(t"<h2>Answers</h2>\n<ul>{join(printed_answers)}</ul>")
        parts.append(markup(t'<section class="answers print-only">{answer_list}</section>'))
    return web_page(title, join(parts))


def _page_section(page: HandoutPage) -> Html:
    """Return a page's heading, its text, the choices of any question, and its picture."""
    heading = f"Page {page.number}: a question" if page.question else f"Page {page.number}"
    parts = [markup(t"<h2>{heading}</h2>")]
    for paragraph in BLANK_LINES.split(page.text):
        parts.append(markup(t"<p>{keep_equations_whole(paragraph)}</p>"))
    if page.question and page.question.choices:
        choices = join(markup(t"<li>{choice}</li>") for choice in page.question.choices)
        parts.append(markup(t"<ol>{choices}</ol>"))
    if page.picture:
        svg = Html(page.picture.svg)
        parts.append(
            markup(t'<div class="picture" role="img" aria-label="{page.picture.alt_text}">{svg}</div>')
        )
    if page.question:
        parts.append(Html('<p class="print-only turn-over">Answer this before you read the next sheet.</p>'))

    css_classes = "page question" if page.question else "page"
    return markup(t'<section class="{css_classes}">\n{join(parts)}\n</section>')


def _folded_answer(answer: str) -> Html:
    """Return the answer, folded away. The stylesheet hides the next page too, until this is unfolded."""
    return markup(t"<details><summary>Show the answer and the next page</summary><p>{answer}</p></details>")


def _answer_text(question: Question) -> str:
    if question.choices:
        return f"Choice {question.answer:g}, {question.solution}"
    return question.solution or "There is no finite answer."
